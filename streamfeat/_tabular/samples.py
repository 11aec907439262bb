"""The samples of a number and a label that a neighbour estimate is made from."""

from __future__ import annotations

import decimal
import math
import numbers
import sys
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import checks
from .._base.state_checks import checked_array, require
from .._base.stateful import State
from .neighbors import Neighborhoods
from .tally import pack_column, unpack_column

NUMBERS = (float, int, np.bool_, decimal.Decimal, numbers.Real)

_MASK = 2**64 - 1
_JITTER_BITS = 66  # two more than a jitter has, so that jitter only ever decides between equal distances


def finite(what: str, value: Any) -> float:
    """A number of any type as a float."""
    if not isinstance(value, NUMBERS):
        raise TypeError(f"{what} must be a number, got {value!r:.60}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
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


def _draw(seed: int, n: int) -> int:
    """The n-th output of SplitMix64. No two are equal, and there is no generator state to save."""
    z = (seed + (n + 1) * 0x9E3779B97F4A7C15) & _MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & _MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & _MASK
    return z ^ z >> 31


class Samples:
    """Samples by serial number: a uniform reservoir of `capacity`, or without one all until removed.

    Changes reach the neighbourhoods only when an estimate is asked for, so a stream that nobody queries
    pays nothing for them.

    """

    def __init__(self, n_neighbors: int, capacity: int | None, seed: int) -> None:
        self.held: dict[int, tuple[float, Hashable]] = {}
        self.seen = 0
        self._k, self._capacity = n_neighbors, capacity
        self._jitter_seed, self._slot_seed = _draw(seed, 0), _draw(seed, 1)
        self._slots: list[int] = []  # the reservoir's serial numbers
        self._index: Neighborhoods | None = None
        self._bits = 0  # each value in the index is a multiple of 2**-bits
        self._changes: list[tuple[bool, int, float, Hashable]] = []  # that the index has yet to see
        self._estimate: float | None = None

    def add(self, value: float, label: Hashable) -> int:
        """Offer a sample, and return its serial number."""
        serial = self.seen
        self.seen += 1
        if self._capacity is not None:
            if serial < self._capacity:
                self._slots.append(serial)
            elif (slot := _draw(self._slot_seed, serial) % self.seen) < self._capacity:  # Vitter's R
                self.remove(self._slots[slot])
                self._slots[slot] = serial
            else:
                return serial
        self.held[serial] = value, label
        self._note(True, serial, value, label)
        return serial

    def remove(self, serial: int) -> None:
        self._note(False, serial, *self.held.pop(serial))

    def estimate(self) -> float:
        """Ross's estimate, clipped to [0, H(label)]."""
        if self._estimate is None:
            index, n = self._current_index(), len(self.held)
            points = index.points
            if not points or points[0] >> _JITTER_BITS == points[-1] >> _JITTER_BITS:
                self._estimate = 0.0  # all that is left to measure is the jitter
            else:
                entropy = math.fsum(size * math.log(n / size) for size in index.sizes())
                entropy += (n - len(points)) * math.log(n)
                self._estimate = min(max(0.0, index.estimate()), entropy / n)
        return self._estimate

    def _note(self, added: bool, serial: int, value: float, label: Hashable) -> None:
        self._estimate = None
        if self._index is not None:
            self._changes.append((added, serial, value, label))
            # Past this many changes, building anew is quicker than making them.
            if len(self._changes) > 8 + len(self.held) // 8 or _binary_places(value) > self._bits:
                self._index, self._changes = None, []

    def _current_index(self) -> Neighborhoods:
        # Taken out meanwhile, so that an interrupted query leaves no half-changed index behind.
        index, changes, self._index, self._changes = self._index, self._changes, None, []
        if index is None:
            # The spare bits make a value that is too fine for the index rare.
            self._bits = 24 + max((_binary_places(value) for value, _ in self.held.values()), default=0)
            points = ((self._point(serial, value), label) for serial, (value, label) in self.held.items())
            index = Neighborhoods(self._k, points)
        else:
            for added, serial, value, label in changes:
                (index.add if added else index.remove)(self._point(serial, value), label)
        self._index = index
        return index

    def _point(self, serial: int, value: float) -> int:
        """The value as an exact integer, with the sample's jitter below its last bit."""
        numerator, denominator = value.as_integer_ratio()
        shift = self._bits + _JITTER_BITS + 1 - denominator.bit_length()
        return (numerator << shift) + _draw(self._jitter_seed, serial)

    def snapshot(self, order: list[int] | None = None) -> State:
        """The samples by their slots in the reservoir or, if there is none, in the `order` given."""
        serials = self._slots if order is None else order
        return {
            "seen": self.seen,
            "serials": np.array(serials, np.int64),
            "values": np.array([self.held[serial][0] for serial in serials], np.float64),
            "labels": pack_column(self.held[serial][1] for serial in serials),
        }

    def restore(self, state: State) -> None:
        self.seen = seen = state["seen"]
        require(type(seen) is int and 0 <= seen < 2**62, "the number of samples seen is not a count")
        size = None if self._capacity is None else min(seen, self._capacity)
        serials = checked_array(state, "serials", np.int64, size, 0, seen - 1).tolist()
        most = sys.float_info.max
        values = checked_array(state, "values", np.float64, len(serials), -most, most).tolist()
        labels = unpack_column(state["labels"], len(serials))
        self.held = dict(zip(serials, zip(values, labels, strict=True), strict=True))
        require(len(self.held) == len(serials), "the serial numbers are not distinct")
        self._slots = [] if self._capacity is None else serials


def _binary_places(value: float) -> int:
    return value.as_integer_ratio()[1].bit_length() - 1
