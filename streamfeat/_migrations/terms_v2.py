"""A `TermSelector` of format 2 kept no sums of its weights, which evidence needs."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.state_checks import State, checked_array


def state(old: State, settings: dict[str, Any]) -> State:
    """Each unit of weight is taken for one document. A window has its documents, and so their weights."""
    if "documents" in old:
        return old
    weights = checked_array(old["labels"], "count", np.float64, None, 0, 1e151)
    cells = checked_array(old["pairs"], "count", np.float64, None, 0, 1e151)
    labels = checked_array(old["pairs"], "right", np.uint32, len(cells), 0, len(weights) - 1)
    rows = np.append(weights, old["n"])
    terms = np.append(np.bincount(labels, cells, len(weights)), cells.sum())
    return old | {"label_sums": np.column_stack([rows, rows, np.zeros(len(rows)), terms]).ravel()}
