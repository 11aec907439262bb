"""A table's features in time: learning, the window, merging and state. The caller holds the lock."""

from __future__ import annotations

import heapq
import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._base import forgetting
from .._base.state_checks import checked_array, require
from .._base.stateful import State
from .._file_format import Keys
from .._kernels.document import is_missing
from .._kernels.table import MAX_LABELS
from .features import Counted, Feature, Numeric
from .samples import NUMBERS, Samples, finite
from .tally import UNIT, Tally, exact, hashable, pack_column, presence_info, unpack_column


class _Row(NamedTuple):
    time: float
    arrival: int  # orders rows of equal time
    label: Any
    weight: int
    cells: list[tuple[Feature, Any]]  # each feature of the row, with what its `add` returned


class Columns:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        clock = forgetting.clock(settings["window"], None)
        self._length, self.clock = clock.window, clock.read
        self._named = frozenset(settings["discrete"] if isinstance(settings["discrete"], tuple) else ())
        self.features: dict[Hashable, Feature] = {}
        self.labels = Tally()
        self.n_late = 0
        self._now = 0.0 if self.clock is None else -math.inf
        self._window: list[_Row] = []  # a heap
        self._arrivals = self._peak = 0

    def learn(self, x: Mapping[Any, Any], label: Hashable, weight: int, time: float | None) -> list[Feature]:
        """Take a row, whole or not at all, and return its features."""
        values = [self._read(name, value) for name, value in x.items() if not is_missing(value)]
        if time is None:
            time = self._now + 1 if self._length else 0
        elif time <= self._now - self._length:
            self.n_late += 1
            return []
        if weight:
            if label not in self.labels.weights:
                _check_labels(len(self.labels.weights) + 1)
            self.labels.add(label, weight)
            cells = []
            for feature, value in values:
                self.features[feature.name] = feature
                cells.append((feature, feature.add(value, label, weight)))
            if self._length:
                self._hold(time, label, weight, cells)
        self.advance(time)
        return [self.features[feature.name] for feature, _ in values if feature.name in self.features]

    def _read(self, name: Hashable, value: Any) -> tuple[Feature, Any]:
        """The feature, which may be new and not yet held, and the value in the form that it takes."""
        feature = self.features.get(name)
        if feature is None:
            is_number = isinstance(value, NUMBERS) and not isinstance(value, bool | np.bool_)
            feature = self._new(name, is_number and not self._declares(name))
        if isinstance(feature, Counted):
            return feature, value if type(value) is str else hashable(f"feature {name!r}", value)
        if type(value) is float and math.isfinite(value):
            return feature, value
        if not isinstance(value, NUMBERS):
            raise TypeError(
                f"feature {name!r} has held numbers, but got {value!r:.60}; pass None for a missing value, "
                "or name the feature in `discrete` to count its values as categories"
            )
        return feature, finite(f"feature {name!r}", value)

    def _declares(self, name: Hashable) -> bool:
        return self._settings["discrete"] is True or name in self._named

    def _new(self, name: Hashable, numeric: bool) -> Feature:
        if not numeric:
            return Counted(name, self._declares(name), bool(self._length))
        capacity = None if self._length else self._settings["max_samples"]
        return Numeric(name, Samples(self._settings["n_neighbors"], capacity, self._settings["seed"]))

    def _hold(self, time: float, label: Hashable, weight: int, cells: list[tuple[Feature, Any]]) -> None:
        heapq.heappush(self._window, _Row(time, self._arrivals, label, weight, cells))
        self._arrivals += 1
        self._peak = max(self._peak, len(self._window))

    def advance(self, time: float) -> None:
        self._now = max(self._now, time)
        while self._window and self._window[0].time <= self._now - self._length:
            row = heapq.heappop(self._window)
            self.labels.add(row.label, -row.weight)
            for feature, ticket in row.cells:
                feature.remove(ticket, row.label, row.weight)
                if not feature.labels.total:
                    del self.features[feature.name]
        if self._peak > 4 * len(self._window) + 256:  # a dict keeps its room when its entries leave
            compact = Columns(self._settings)
            compact.restore(self.snapshot())
            vars(self).update(vars(compact))

    def score(self, feature: Feature) -> float:
        """MI(present; label) + share present × MI(value; label | present)."""
        share = feature.labels.total / self.labels.total
        score = presence_info(feature.labels, self.labels) + share * feature.mutual_info()
        return min(score, self.labels.entropy())

    def absorb(self, other: Columns) -> None:
        """Add a copy that nobody else holds, which is used up."""
        for feature in (*self.features.values(), *other.features.values()):
            if isinstance(feature, Numeric):
                raise ValueError(
                    f"cannot merge: feature {feature.name!r} is scored by neighbours, whose samples do not "
                    "add up; only counted features merge (see `discrete`)"
                )
        now = max(self._now, other._now)
        rows = (*self._window, *other._window)
        staying = {row.label for row in rows if row.time > now - self._length}
        _check_labels(len(staying if self._length else self.labels.weights | other.labels.weights))
        for label, weight in other.labels.weights.items():
            self.labels.add(label, weight)
        for name, theirs in other.features.items():
            ours = self.features.setdefault(name, theirs)
            if ours is not theirs and isinstance(ours, Counted) and isinstance(theirs, Counted):
                ours.absorb(theirs)
        for row in sorted(other._window):
            cells = [(self.features[feature.name], value) for feature, value in row.cells]
            self._hold(row.time, row.label, row.weight, cells)
        self.n_late += other.n_late
        self.advance(now)

    def snapshot(self) -> State:
        state: State = {"now": self._now, "n_late": self.n_late, "names": Keys(self.features)}
        if not self._length:
            features = [{"kind": f.kind, **f.snapshot(None)} for f in self.features.values()]
            return state | {"labels": self.labels.snapshot(), "features": features}
        rows = sorted(self._window)
        found: dict[Feature, tuple[list[int], list[Any]]] = {f: ([], []) for f in self.features.values()}
        for position, row in enumerate(rows):
            for feature, ticket in row.cells:
                found[feature][0].append(position)
                found[feature][1].append(ticket)
        return state | {
            "rows": {
                "time": np.array([row.time for row in rows], np.float64),
                "weight": np.array([row.weight / UNIT for row in rows], np.float64),
                "label": pack_column(row.label for row in rows),
            },
            "features": [
                {"kind": feature.kind, "rows": np.array(positions, np.uint32), **feature.snapshot(tickets)}
                for feature, (positions, tickets) in found.items()
            ],
        }

    def restore(self, state: State) -> None:
        now, n_late, names = state["now"], state["n_late"], state["names"]
        latest = 1e18 if self.clock else 2**53 if self._length else 0
        require(type(now) is float and self._now <= now <= latest, "the time is out of range")
        require(type(n_late) is int and 0 <= n_late <= (2**63 if self.clock else 0), "n_late is wrong")
        require(isinstance(names, list) and len(set(names)) == len(names), "the names are not distinct")
        require(len(names) == len(state["features"]), "names and features differ in number")
        self._now, self.n_late = now, n_late
        if self._length:
            self._restore_rows(state["rows"])
        else:
            self.labels.restore(state["labels"])
        _check_labels(len(self.labels.weights))
        for name, part in zip(names, state["features"], strict=True):
            feature = self._new(name, part["kind"] == Numeric.kind and not self._declares(name))
            require(feature.kind == part["kind"], f"feature {name!r} is of the wrong kind")
            self.features[name] = feature
            self._restore_feature(feature, part)

    def _restore_rows(self, part: State) -> None:
        earliest = math.nextafter(self._now - self._length, math.inf)
        times = checked_array(part, "time", np.float64, None, earliest, self._now)
        require(np.all(np.diff(times) >= (0 if self.clock else 1)), "the rows are out of order")
        weights = checked_array(part, "weight", np.float64, len(times), 1e-100, 1e100).tolist()
        labels = unpack_column(part["label"], len(times))
        for time, label, weight in zip(times.tolist(), labels, map(exact, weights), strict=True):
            self.labels.add(label, weight)
            self._hold(time, label, weight, [])  # in order, so each row keeps its position in the heap

    def _restore_feature(self, feature: Feature, part: State) -> None:
        if not self._length:
            feature.restore(part, None)
            totals, weights = self.labels.weights, feature.labels.weights
            fits = all(weight <= totals.get(label, 0) for label, weight in weights.items())
            require(fits, f"feature {feature.name!r} outweighs a label")
            return
        positions = checked_array(part, "rows", np.uint32, None, 0, len(self._window) - 1)
        require(len(positions) and np.all(positions[1:] > positions[:-1]), "a feature's rows are wrong")
        rows = [self._window[position] for position in positions.tolist()]
        tickets = feature.restore(part, [(row.label, row.weight) for row in rows])
        for row, ticket in zip(rows, tickets, strict=True):
            row.cells.append((feature, ticket))


def _check_labels(n: int) -> None:
    if n > MAX_LABELS:
        raise ValueError(
            f"there would be more than {MAX_LABELS:,} labels; labels are categories, so put a numeric "
            "target into bins"
        )
