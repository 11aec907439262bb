"""Weighted counts of categories, with their entropy and mutual information in O(1).

Weights are held as integers, in a unit so fine that no weight is rounded. So taking a weight away leaves
nothing behind, and every result depends only on what is held, not on the order in which it came.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable
from typing import Any

import numpy as np

from .._base.state_checks import checked_array, require
from .._base.stateful import State
from .._file_format import Keys

_BITS = 385  # the least weight, 1e-100, is a multiple of 2**-385
UNIT = 2.0**_BITS
_NOISE = 1e-13  # what rounding can leave of a difference of entropies that is really 0


def exact(weight: float) -> int:
    return int(weight * UNIT)


def hashable(what: str, key: Any) -> Hashable:
    try:
        hash(key)
    except TypeError:
        raise TypeError(f"{what} must be hashable, got {key!r:.60}") from None
    return key  # type: ignore[no-any-return]


def _x_log_x(weight: int) -> int:
    x = float(weight)
    return int(x * math.log(x / UNIT)) if weight else 0


class Tally:
    """The weight of each key. A key whose weight returns to 0 is let go."""

    __slots__ = ("_sum", "total", "weights")

    def __init__(self) -> None:
        self.weights: dict[Any, int] = {}
        self.total = 0
        self._sum = 0  # of weight × ln(weight)

    def add(self, key: Hashable, weight: int) -> None:
        """Add a weight, or take one away if it is negative."""
        old = self.weights.get(key, 0)
        if new := old + weight:
            self.weights[key] = new
        else:
            del self.weights[key]
        self.total += weight
        self._sum += _x_log_x(new) - _x_log_x(old)

    def entropy(self) -> float:
        return max(0.0, (_x_log_x(self.total) - self._sum) / self.total) if self.total else 0.0

    def snapshot(self) -> State:
        return {"keys": Keys(self.weights), "weights": pack_weights(self.weights.values())}

    def restore(self, state: State) -> None:
        keys = _distinct(state["keys"])
        for key, weight in zip(keys, unpack_weights(state["weights"], len(keys)), strict=True):
            self.add(key, weight)


class Table:
    """The joint weights of values and labels."""

    __slots__ = ("cells", "labels", "values")

    def __init__(self) -> None:
        self.cells, self.values, self.labels = Tally(), Tally(), Tally()

    def add(self, value: Hashable, label: Hashable, weight: int) -> None:
        self.cells.add((value, label), weight)
        self.values.add(value, weight)
        self.labels.add(label, weight)

    def absorb(self, other: Table) -> None:
        for (value, label), weight in list(other.cells.weights.items()):
            self.add(value, label, weight)

    def mutual_info(self) -> float:
        """H(value) + H(label) − H(value, label)."""
        values, labels = self.values.entropy(), self.labels.entropy()
        shared = values + labels - self.cells.entropy()
        return min(shared, values, labels) if shared > _NOISE else 0.0

    def snapshot(self) -> State:
        cells = self.cells.weights
        return {
            "values": pack_column(value for value, _ in cells),
            "labels": pack_column(label for _, label in cells),
            "weights": pack_weights(cells.values()),
        }

    def restore(self, state: State) -> None:
        values = unpack_column(state["values"], None)
        labels = unpack_column(state["labels"], len(values))
        for cell in zip(values, labels, unpack_weights(state["weights"], len(values)), strict=True):
            self.add(*cell)
        require(len(self.cells.weights) == len(values), "the cells are not distinct")


def presence_info(present: Tally, everywhere: Tally) -> float:
    """MI(present; label), from the labels of the rows that have a feature and of all rows.

    It takes O(the labels in `present`).

    """
    n, absent = everywhere.total, everywhere.total - present.total
    if not absent:
        return 0.0
    cells, others = [], n  # each cell's weight, with its two margins
    for label, weight in present.weights.items():
        total = everywhere.weights[label]
        cells += [(weight, present.total, total), (total - weight, absent, total)]
        others -= total
    cells.append((others, absent, others))  # labels that never have the feature count as one
    return max(0.0, math.fsum(c / n * math.log(c * n / (row * column)) for c, row, column in cells if c))


def pack_column(keys: Iterable[Hashable]) -> State:
    """A sequence of keys, with each distinct one stored once."""
    ids: dict[Hashable, int] = {}
    column = np.array([ids.setdefault(key, len(ids)) for key in keys], np.uint32)
    return {"keys": Keys(ids), "ids": column}


def unpack_column(state: State, size: int | None) -> list[Any]:
    keys = _distinct(state["keys"])
    return [keys[i] for i in checked_array(state, "ids", np.uint32, size, 0, len(keys) - 1).tolist()]


def _distinct(keys: Any) -> list[Any]:
    require(isinstance(keys, list) and len(set(keys)) == len(keys), "the keys are not distinct")
    return list(keys)


def pack_weights(weights: Collection[int]) -> State:
    """Each weight as a multiple of one power of two, so that whole counts stay small numbers."""
    shift = min([_BITS, *((weight & -weight).bit_length() - 1 for weight in weights)])
    return {"exponent": shift - _BITS, "multiples": [weight >> shift for weight in weights]}


def unpack_weights(state: State, size: int) -> list[int]:
    exponent, multiples = state["exponent"], state["multiples"]
    require(type(exponent) is int and -_BITS <= exponent <= 0, "the weights' exponent is out of range")
    require(isinstance(multiples, list) and len(multiples) == size, "weights and keys differ in number")
    require(all(type(multiple) is int for multiple in multiples), "a weight is not a whole multiple")
    weights = [multiple << (exponent + _BITS) for multiple in multiples]
    require(all(0 < weight < 1e150 * UNIT for weight in weights), "a weight is out of range")
    return weights
