"""A table's compiled counts, with the sample that the strategy "diverse" keeps. The caller holds the lock."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._base import batches, forgetting
from .._base.diverse import POOL
from .._base.state_checks import State
from .._kernels.base import is_missing
from .._kernels.tabular import Column, TableStream
from ..ranking import Entry, Ranking
from . import state as saved
from .batch import Cells, LabelledFrame, UnreadableColumn
from .diverse import DiverseColumns
from .frames import Coded
from .settings import Settings, rules_of

# Whole columns are counted into a copy of the table. Copying takes as long as this many cells do in turn...
_CELLS_A_FEATURE = 2500
_CELLS_A_KEY = 8  # ...and this many more for each name and value held
_MAX_LABELS = 256  # in a whole column, where each takes a count in every bucket


class TableCounts:
    def __init__(self, settings: Settings) -> None:
        clock = forgetting.clock(settings["window"], settings["half_life"])
        self.stream = TableStream(rules=rules_of(settings), clock=clock)
        self._new_sample = functools.partial(
            DiverseColumns,
            numeric_target=settings["target"] == "number",
            size=settings["max_samples"],
            **{name: settings[name] for name in ("seed", "window", "half_life")},
        )
        self._sample = self._new_sample() if settings["strategy"] == "diverse" else None

    def learn(
        self,
        row: dict[Any, Any],
        y: Any,
        weight: float,
        time: float | None,
        categories: frozenset[Any] | None,
    ) -> None:
        """A row of a batch comes with the batch's `categories`, and any other with `None`."""
        self.stream.learn(row, y, weight, time or 0, categories)
        if self._sample is not None:
            self._sample.offer(weight, time, lambda: (y, self._sampled(row)))

    def learn_frame(self, batch: LabelledFrame) -> bool:
        """False, with nothing learned, if a column is so odd that its rows must be read one by one."""
        by_column = self._suits_whole_columns(batch)
        if by_column and self._sample is None and self._learn_columns(batch, batch.columns()):
            return True  # with only one column in memory at a time
        try:
            columns = dict(batch.columns())
        except UnreadableColumn:
            raise
        except (TypeError, ValueError):
            return False
        if by_column and self._sample is not None and self._learn_columns(batch, columns.items()):
            self._offer(batch, columns, batch.frame.n_rows)
        else:
            self._learn_rows(batch, columns)
        return True

    def _suits_whole_columns(self, batch: LabelledFrame) -> bool:
        stream, width = self.stream, len(batch.frame.names)
        n_labels = len(batch.labels.values) if isinstance(batch.labels, Coded) else 0
        if stream.rules.windowed or stream.rules.decays or max(n_labels, stream.n_labels) > _MAX_LABELS:
            return False
        effort = _CELLS_A_FEATURE * max(width, stream.n_features) + _CELLS_A_KEY * stream.n_keys
        return batch.frame.n_rows * width > effort

    def _learn_columns(self, batch: LabelledFrame, columns: Iterable[tuple[Hashable, Cells]]) -> bool:
        """If this fails, the rows in turn find which is at fault, and those before it stay learned."""
        counts = batch.is_labelled if batch.weights is None else batch.is_labelled & (batch.weights > 0)
        rows = slice(None) if counts.all() else np.flatnonzero(counts)
        y, keys = batch.labels if isinstance(batch.labels, Coded) else (batch.labels, None)
        try:
            draft = self.stream.draft(y[rows], keys, None if batch.weights is None else batch.weights[rows])
            for name, cells in columns:
                if isinstance(cells, Coded):
                    draft.add_codes(name, cells.codes[rows], cells.values)
                else:
                    draft.add_numbers(name, cells[rows])
            self.stream.adopt(draft)
        except (TypeError, ValueError):
            return False
        return True

    def _learn_rows(self, batch: LabelledFrame, columns: dict[Hashable, Cells]) -> None:
        n, before = batch.frame.n_rows, self.stream.n_calls
        readers = [
            Column(name, *(cells if isinstance(cells, Coded) else (cells, None)))
            for name, cells in columns.items()
        ]
        weights = np.ones(n) if batch.weights is None else batch.weights
        times = np.zeros(n) if batch.times is None else batch.times
        categories = frozenset(name for name, cells in columns.items() if isinstance(cells, Coded))
        try:
            self.stream.learn_rows(readers, batch.label_list(), weights, times, categories)
        except Exception as error:
            batches.locate(error, self.stream.n_calls - before)
            raise
        finally:
            self._offer(batch, columns, self.stream.n_calls - before)

    def _offer(self, batch: LabelledFrame, columns: dict[Hashable, Cells], n_learned: int) -> None:
        if self._sample is None:
            return
        rows, labels = np.flatnonzero(batch.is_labelled[:n_learned]), batch.label_list()
        weights = np.ones(len(rows)) if batch.weights is None else batch.weights[rows]
        times = None if batch.times is None else batch.times[rows]
        self._sample.offer_many(weights, times, lambda i: (labels[rows[i]], _row_of(columns, rows[i])))

    def _sampled(self, row: Mapping[Any, Any]) -> dict[Any, Any]:
        kinds = self.stream.kinds(row)
        present = ((name, value) for name, value in row.items() if name in kinds and not is_missing(value))
        return {name: float(value) if kinds[name] else _category(value) for name, value in present}

    def advance(self, time: float) -> None:
        self.stream.advance(time)
        if self._sample is not None:
            self._sample.advance(time)

    def top(self, k: int) -> Ranking | None:
        """`None` until there are two labels."""
        entries = self.stream.top(k if self._sample is None else POOL, Entry)
        if entries is None:
            return None
        return Ranking(entries) if self._sample is None else self._sample.pick(dict(entries), k)

    def snapshot(self) -> State:
        """In the kernel's form, which `absorb` takes."""
        state = self.stream.snapshot()
        return state if self._sample is None else state | {"sample": self._sample.snapshot()}

    def restore(self, state: State) -> None:
        """From the form that a file holds."""
        self.stream.absorb(saved.unpacked(state, self.stream.rules, self.stream.clock), loading=True)
        if self._sample is not None:
            self._sample.restore(state["sample"])

    def absorb(self, state: State) -> None:
        """Add another table's snapshot."""
        theirs = None
        if self._sample is not None:
            theirs = self._new_sample()
            theirs.restore(state["sample"])
        self.stream.absorb(state)
        if self._sample is not None and theirs is not None:
            self._sample.merge(theirs)


def _category(value: Any) -> Any:
    """The sample takes any float for a number, so a category that may be or equal one goes in a tuple."""
    return value if isinstance(value, str) else (value,)


def _row_of(columns: dict[Hashable, Cells], row: int) -> dict[Hashable, Any]:
    found = {}
    for name, cells in columns.items():
        if isinstance(cells, Coded):
            if cells.codes[row] >= 0:
                found[name] = _category(cells.values[cells.codes[row]])
        elif (number := cells.item(row)) == number:
            found[name] = number
    return found
