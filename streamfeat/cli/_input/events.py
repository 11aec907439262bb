"""What a run gets from its input. The rows of a run are numbered from 1, the bad ones too."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.traits import Traits
from ..._records import Events, columns
from .._read.batch import RawBatch
from .._read.positions import Positions


class Origin:
    """The batch that some events came from, whose rows follow the run's first `before`."""

    def __init__(self, batch: RawBatch, before: int, *, is_live: bool) -> None:
        lines, bad = _array(batch.lines), _array([row.line for row in batch.bad])
        self.batch, self.is_live, self.last = batch, is_live, before + len(lines) + len(bad)
        self._first, self._lines = before + 1, np.sort(np.append(lines, bad), kind="stable")
        self.rows = self._first + np.arange(len(lines)) + np.searchsorted(bad, lines)
        self.bad_rows = self._first + np.arange(len(bad)) + np.searchsorted(lines, bad, "right")

    def line(self, row: int) -> int:
        return int(self._lines[row - self._first])

    def place(self, row: int) -> str:
        return self.batch.place(self.line(row))

    def mark(self, positions: Positions, row: int) -> None:
        """Take note that the batch is done with up to this row."""
        if row == self.last:
            positions.advance(self.batch)
        elif row >= self._first:
            positions.advance(self.batch, self.line(row))

    def record(self, row: int) -> dict[str, Any]:
        """The row as it stood in the input, if the reader has kept it."""
        records = self.batch.records
        return {} if records is None else records[int(self.rows.searchsorted(row))]


def _array(lines: Sequence[int]) -> NDArray[np.int64]:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.array(lines, np.int64)


class Reached(NamedTuple):
    """No row up to this one is still to come."""

    origin: Origin
    row: int


Item = Events | Reached | None  # `None` says that a live input is quiet


class Event(NamedTuple):
    """One document that has been learned."""

    x: Any  # as `learn_one` takes it
    key: Hashable
    fields: dict[str, Any]  # its record

    @classmethod
    def each_of(cls, events: Events, traits: Traits) -> Iterator[Event]:
        keys = events.keys or [None] * len(events)
        records = map(events.origin.record, events.rows.tolist())
        return map(cls, columns.values(events.shaped(traits)), keys, records)
