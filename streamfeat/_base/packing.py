"""Long sequences of terms, labels or values in saved state."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._file_format import Keys
from .state_checks import State, checked_array, require


def pack_column(keys: Iterable[Hashable]) -> State:
    """A sequence of keys, with each distinct one stored once."""
    ids: dict[Hashable, int] = {}
    column = np.array([ids.setdefault(key, len(ids)) for key in keys], np.uint32)
    return {"keys": Keys(ids), "ids": column}


def unpack_column(state: State, size: int | None) -> list[Any]:
    keys = distinct(state["keys"])
    return [keys[i] for i in checked_array(state, "ids", np.uint32, size, 0, len(keys) - 1).tolist()]


def distinct(keys: Any) -> list[Any]:
    require(isinstance(keys, list) and len(set(keys)) == len(keys), "the keys are not distinct")
    return list(keys)
