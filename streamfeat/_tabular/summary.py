"""A batch as the snapshot of a table that has learned it alone, counted a column at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.state_checks import State
from .._kernels import tabular
from .._kernels.tabular import SHORT, TARGET_BUCKETS, Rules
from .batch import Batch, Cells
from .frames import Coded

MAX_LABELS = 256  # each takes a count in every bucket

_NO_CELLS: State = {name: np.empty(0, np.uint32) for name in ("lines", "labels", "rows")}
_NO_CELLS |= {name: np.empty(0) for name in ("weights", "lows")}


class Summary:
    """For a table that does not forget. A value that is out of place raises `TypeError` or `ValueError`."""

    def __init__(self, batch: Batch, rules: Rules) -> None:
        self._batch, self._rules = batch, rules
        counts = batch.is_labelled if batch.weights is None else batch.is_labelled & (batch.weights > 0)
        self._rows = slice(None) if counts.all() else np.flatnonzero(counts)
        self._weights = None if batch.weights is None else batch.weights[self._rows]

    def snapshot(self, columns: Iterable[tuple[Hashable, Cells]]) -> State:
        labels = self._label_part(self._batch.labels)
        parts = {name: part for name, cells in columns if (part := self._feature(cells))}
        state = {"now": 0.0, "landmark": 0.0, "n_late": 0}
        return state | {"labels": labels, "names": list(parts), "features": list(parts.values())}

    def _label_part(self, labels: Cells) -> State:
        """This also gives each row its label's place."""
        part: State
        if isinstance(labels, Coded):
            self._labels, keys = _used(labels.codes[self._rows], labels.values)
            self._n_labels, part = len(keys), {"keys": keys}
        else:
            targets = labels[self._rows]
            shift, buckets, _, _ = tabular.histogram(
                targets, np.zeros(len(targets), np.int32), None, 1, TARGET_BUCKETS
            )
            buckets.sort()
            self._labels = np.searchsorted(buckets, tabular.positions(targets), "right").astype(np.int32) - 1
            self._n_labels = n = len(buckets)
            part = {"buckets": buckets.view(np.int64), "eras": np.zeros(n), "shifts": np.full(n, shift)}
        if not 0 < self._n_labels <= MAX_LABELS:
            raise ValueError("the labels are too many for a column at a time, or there is none")
        totals = self._cells(np.zeros_like(self._labels), 1)
        weights = self._weights
        square = len(self._labels) if weights is None else math.fsum(weights * np.minimum(weights, 1))
        return part | {
            "weights": totals["weights"],
            "lows": totals["lows"],
            "square": np.array([square, 0.0]),
        }

    def _feature(self, cells: Cells) -> State | None:
        if not isinstance(cells, Coded):
            return self._numeric(cells[self._rows])
        part = self._cells(cells.codes[self._rows], len(cells.values))
        lines, values = _used(part["lines"].view(np.int32), cells.values)
        if not (n_rows := int(part["rows"].sum())):
            return None
        counts = {
            "n_rows": n_rows,
            "seen": n_rows,
            "values": values,
            "cells": part | {"lines": lines.view(np.uint32)},
        }
        return {"kind": "counted", "reported": False, "dropped": False} | counts

    def _numeric(self, numbers: NDArray[np.float64]) -> State | None:
        shift, buckets, weights, n_rows = tabular.histogram(
            numbers, self._labels, self._weights, self._n_labels, self._rules.most_buckets
        )
        if not n_rows:
            return None
        histogram = {"era": 0.0, "shift": shift, "buckets": buckets, "weights": weights.T.ravel()}
        histogram |= {"labels": np.arange(self._n_labels), "cells": _NO_CELLS}
        part: State = {"kind": "numeric", "n_rows": n_rows, "histograms": [histogram]}
        if self._rules.neighbors and (n_rows <= SHORT or not self._rules.bins):
            present = ~np.isnan(numbers)
            cells = self._cells(present.astype(np.int32) - 1, 1)
            part["samples"] = {"values": numbers[present], "labels": self._labels[present], "cells": cells}
        return part

    def _cells(self, codes: NDArray[np.int32], n_codes: int) -> State:
        cells: State
        if n_codes * self._n_labels <= 4 * len(codes) + 4096:
            rows, weights, lows = tabular.cells(codes, self._labels, self._weights, n_codes, self._n_labels)
            held = rows.nonzero()
            cells = {"lines": held[0], "labels": held[1], "rows": np.minimum(rows[held], 2**32 - 1)}
            cells |= {"weights": weights[held], "lows": lows[held]}
        else:  # most cells would be empty, so each row is listed as one
            present = np.flatnonzero(codes >= 0)
            ones = np.ones(len(present))
            cells = {"lines": codes[present], "labels": self._labels[present], "rows": ones, "lows": 0 * ones}
            cells["weights"] = ones if self._weights is None else self._weights[present]
        return cells | {name: cells[name].astype(np.uint32) for name in ("lines", "labels", "rows")}


def _used(codes: NDArray[np.int32], values: list[Any]) -> tuple[NDArray[np.int32], list[Any]]:
    """Without the values that no code names."""
    is_used = np.zeros(len(values), bool)
    is_used[codes] = True
    if is_used.all():
        return codes, values
    return (np.cumsum(is_used, dtype=np.int32) - 1)[codes], [values[i] for i in np.flatnonzero(is_used)]
