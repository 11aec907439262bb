"""What a `FeatureSelector` holds for one feature: counts of its categories, or samples of its numbers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from .._base.state_checks import require
from .._base.stateful import State
from .samples import Samples
from .tally import Table, Tally, pack_column, unpack_column

MAX_VALUES = 10_000
_TRIAL_ROWS = 100
_FEW_VALUES = 10  # a window may hold so few rows that over half of any feature's values are distinct


class Counted:
    """Categories. Unless the user has said that they are, the feature may turn out to be an identifier."""

    kind = "counted"

    def __init__(self, name: Hashable, declared: bool, windowed: bool) -> None:
        self.name, self.table = name, Table()
        self._declared, self._windowed = declared, windowed
        self._rows = self._seen = 0  # rows held, and rows ever
        self._dropped = self._reported = False

    @property
    def labels(self) -> Tally:
        return self.table.labels

    @property
    def is_identifier(self) -> bool:
        distinct = len(self.table.values.weights)
        if self._declared or distinct <= _FEW_VALUES:
            return self._dropped
        return distinct > MAX_VALUES or (self._seen >= _TRIAL_ROWS and 2 * distinct > self._rows)

    def newly_identifier(self) -> bool:
        """True once: the first time that it is asked of an identifier."""
        if self._reported or not self.is_identifier:
            return False
        self._reported = True
        return True

    def add(self, value: Any, label: Hashable, weight: int) -> Any:
        """Count a row, and return what `remove` needs to find it."""
        self._rows += 1
        self._seen += 1
        if not self._dropped:
            self.table.add(value, label, weight)
            self._limit()
        return value

    def remove(self, value: Any, label: Hashable, weight: int) -> None:
        self._rows -= 1
        self.table.add(value, label, -weight)

    def absorb(self, other: Counted) -> None:
        self._rows += other._rows
        self._seen += other._seen
        self._reported |= other._reported
        self._dropped |= other._dropped
        self.table.absorb(other.table)
        self._limit()

    def _limit(self) -> None:
        """Free an identifier's counts for good. A window bounds them already, and must take them back."""
        if len(self.table.values.weights) > MAX_VALUES and not (self._declared or self._windowed):
            self._dropped = True
        if self._dropped:
            self.table = Table()

    def mutual_info(self) -> float:
        return self.table.mutual_info()

    def snapshot(self, tickets: list[Any] | None) -> State:
        """`tickets` are what `add` returned for the rows in a window, or `None` if there is no window."""
        state: State = {"seen": self._seen, "reported": self._reported}
        if tickets is None:
            return state | {"dropped": self._dropped, "table": self.table.snapshot()}
        return state | {"values": pack_column(tickets)}

    def restore(self, state: State, rows: list[tuple[Hashable, int]] | None) -> list[Any]:
        """`rows` are the labels and weights of a window's rows that have the feature. Returns tickets."""
        seen, self._reported, values = state["seen"], state["reported"], []
        if rows is None:
            self._dropped, self._rows = state["dropped"], seen
            self.table.restore(state["table"])
            require(self._dropped is (not self.labels.total), "a feature's counts are missing")
            require(not (self._dropped and self._declared), "a discrete feature is dropped")
        else:
            values = unpack_column(state["values"], len(rows))
            for value, row in zip(values, rows, strict=True):
                self.add(value, *row)
        least = max(1, len(values), len(self.table.cells.weights))
        require(type(seen) is int and least <= seen < 2**62, "a feature's number of rows is wrong")
        require(type(self._reported) is bool, "'reported' is not a flag")
        self._seen = seen
        return values


class Numeric:
    """Numbers, with the same methods as `Counted`."""

    kind = "numeric"
    is_identifier = False

    def __init__(self, name: Hashable, samples: Samples) -> None:
        self.name, self.labels, self._samples = name, Tally(), samples

    def newly_identifier(self) -> bool:
        return False

    def add(self, value: float, label: Hashable, weight: int) -> int:
        self.labels.add(label, weight)
        return self._samples.add(value, label)

    def remove(self, serial: int, label: Hashable, weight: int) -> None:
        self.labels.add(label, -weight)
        self._samples.remove(serial)

    def mutual_info(self) -> float:
        # The samples are unweighted and may be a subset, so their labels' entropy can be the higher one.
        return min(self._samples.estimate(), self.labels.entropy())

    def snapshot(self, tickets: list[Any] | None) -> State:
        if tickets is None:
            return {"samples": self._samples.snapshot(), "labels": self.labels.snapshot()}
        return {"samples": self._samples.snapshot(tickets)}

    def restore(self, state: State, rows: list[tuple[Hashable, int]] | None) -> list[Any]:
        self._samples.restore(state["samples"])
        sampled = [label for _, label in self._samples.held.values()]
        if rows is None:
            self.labels.restore(state["labels"])
            require(sampled and self.labels.weights.keys() >= set(sampled), "a sample's label has no weight")
        else:
            require(sampled == [label for label, _ in rows], "a feature's samples do not match its rows")
            for row in rows:
                self.labels.add(*row)
        return list(self._samples.held)


Feature = Counted | Numeric
