"""The samples of a number and a label that a neighbour estimate is made from."""

from __future__ import annotations

import decimal
import math
import numbers
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import checks
from .._base.packing import pack_column, unpack_column
from .._base.state_checks import checked_array, require
from .._base.stateful import State

NUMBERS = (float, int, np.bool_, decimal.Decimal, numbers.Real)

_MASK = 2**64 - 1


def is_number(value: Any) -> bool:
    """Whether a feature that begins with this value is numeric, unless it is declared discrete."""
    return isinstance(value, NUMBERS) and not isinstance(value, bool | np.bool_)


def hashable(what: str, key: Any) -> Hashable:
    try:
        hash(key)
    except TypeError:
        raise TypeError(f"{what} must be hashable, got {key!r:.60}") from None
    return key  # type: ignore[no-any-return]


def finite(what: str, value: Any) -> float:
    """A number of any type as a float."""
    if not isinstance(value, NUMBERS):
        raise TypeError(f"{what} must be a number, got {value!r:.60}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    except TypeError:  # numpy counts its spans of time among the integers
        raise TypeError(f"{what} must be a number, got {value!r:.60}") from None
    if not math.isfinite(number):
        raise ValueError(f"{what} must be finite as a float, got {number}; clip it, or pass None if missing")
    return number


def check_options(n_neighbors: Any, max_samples: Any, seed: Any) -> tuple[int, int, int]:
    return (
        checks.integer("n_neighbors", n_neighbors, 1),
        checks.integer("max_samples", max_samples, 2),
        checks.integer("seed", seed, 0, _MASK),
    )


def pack(seen: int, serials: NDArray[np.int64], values: NDArray[np.float64], labels: Iterable[Any]) -> State:
    return {"seen": seen, "serials": serials, "values": values, "labels": pack_column(labels)}


def unpack(state: State) -> tuple[int, NDArray[np.int64], NDArray[np.float64], list[Any]]:
    """What `pack` was given. The kernel checks that the parts agree."""
    require(type(state["seen"]) is int, "the number of samples seen is not a count")
    serials = checked_array(state, "serials", np.int64, None, 0, math.inf)
    values = checked_array(state, "values", np.float64, len(serials), -math.inf, math.inf)
    return state["seen"], serials, values, unpack_column(state["labels"], len(serials))
