"""A table's rows as features."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ..._records import columns
from ..._records.fields import Draft
from .._read.batch import RawBatch
from . import drafts
from .cells import Cells

_SHORTEST, _GROWTH, _LONGEST = 16, 64, 1 << 20  # rows


class Features:
    """`target` names the label, if that is a number. It is then read as one more of its row's cells."""

    def __init__(self, cells: Cells, target: str | None) -> None:
        self._cells = cells
        self._target = None if target is None else cells.target(target)
        self._stretch = _SHORTEST

    def stretches(self, batch: RawBatch) -> Iterator[slice]:
        """The parts of a batch to read in turn.

        A stretch that settles how a column is read, or holds a bad cell, goes row by row. So stretches
        start short, and grow while they can be read a column at once.

        """
        self._cells.declare(batch.categories)
        start, has_arrays = 0, any(map(columns.is_arrow, batch.columns.values()))
        while start < len(batch):
            yield slice(start, start := start + (self._stretch if has_arrays else len(batch)))

    def read(self, draft: Draft) -> Any:
        """An Arrow table, or else a dict for each row."""
        names = [name for name in draft.names if self._cells.column(name)]
        if draft.rest is None and names and all(columns.is_arrow(draft[name]) for name in names):
            with contextlib.suppress(ValueError):
                table = self._at_once(draft, names)
                self._stretch = min(self._stretch * _GROWTH, _LONGEST)
                return table
            self._stretch = max(self._stretch // _GROWTH, _SHORTEST)
        return self._row_by_row(draft, names)

    def _at_once(self, draft: Draft, names: list[str]) -> Any:
        from . import arrays

        y, delimiter = draft.events.y, draft.events.origin.batch.delimiter
        if self._target is not None:
            y = arrays.numbers(self._cells, self._target, draft[self._target.name], delimiter)
        table = arrays.features(self._cells, {name: draft[name] for name in names}, delimiter)
        draft.events.y = y
        return table

    def _row_by_row(self, draft: Draft, names: list[str]) -> list[dict[str, Any]]:
        delimiter, labels = draft.events.origin.batch.delimiter, []

        def read(row: tuple[Any, dict[str, Any]]) -> dict[str, Any]:
            label = row[0] if self._target is None else self._cells.value(self._target, row[0], delimiter)
            features = self._cells.read(row[1], delimiter)
            labels.append(label)
            return features

        rows = draft.each(read, zip(draft.events.y or [], drafts.records(draft, names), strict=True))
        draft.events.y = labels
        return rows
