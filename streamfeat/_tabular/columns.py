"""A table's compiled counts, with the sample that the strategy "diverse" keeps. The caller holds the lock."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._base import batches, forgetting
from .._base.diverse import POOL
from .._base.errors import SettingWarning
from .._base.state_checks import State
from .._kernels.base import is_missing
from .._kernels.tabular import MAX_VALUES, Column, TableStream
from ..ranking import Ranking, _Entry
from . import state as saved
from .batch import Batch, Cells
from .diverse import DiverseColumns
from .frames import Coded
from .settings import Settings, rules_of
from .summary import Summary

# A summary is added by building the table anew. That takes as long as this many cells do in turn...
_CELLS_A_FEATURE = 2500
_CELLS_A_KEY = 8  # ...and this many more for each name and value held


class Columns:
    def __init__(self, settings: Settings) -> None:
        clock = forgetting.clock(settings["window"], settings["half_life"])
        self.stream = TableStream(rules=rules_of(settings), clock=clock, warn=_warn_of_identifier)
        self._new_sample = functools.partial(
            DiverseColumns,
            numeric_target=settings["target"] == "number",
            size=settings["max_samples"],
            **{name: settings[name] for name in ("seed", "window", "half_life")},
        )
        self._sample = self._new_sample() if settings["strategy"] == "diverse" else None

    def learn(self, row: dict[Any, Any], label: Any, weight: float, time: float | None) -> None:
        self.stream.learn(row, label, weight, time or 0)
        if self._sample is not None:
            self._sample.offer(weight, time, lambda: (label, self._sampled(row)))

    def learn_batch(self, batch: Batch) -> bool:
        """False, with nothing learned, if a column is so odd that its rows must be read one by one."""
        is_worth_summing = self._is_worth_summing(batch)
        if is_worth_summing and self._sample is None and self._learn_summary(batch, batch.columns()):
            return True  # with only one column in memory at a time
        try:
            columns = dict(batch.columns())
        except (TypeError, ValueError):
            return False
        if is_worth_summing and self._sample is not None and self._learn_summary(batch, columns.items()):
            self._offer(batch, columns, batch.frame.n_rows)
        else:
            self._learn_rows(batch, columns)
        return True

    def _is_worth_summing(self, batch: Batch) -> bool:
        stream, width = self.stream, len(batch.frame.names)
        effort = _CELLS_A_FEATURE * max(width, stream.n_features) + _CELLS_A_KEY * stream.n_keys
        return not (stream.clock.window or stream.clock.half_life) and batch.frame.n_rows * width > effort

    def _learn_summary(self, batch: Batch, columns: Iterable[tuple[Hashable, Cells]]) -> bool:
        """If this fails, the rows in turn find which is at fault, and those before it stay learned."""
        try:
            self.stream.absorb(Summary(batch, self.stream.rules).snapshot(columns))
        except (TypeError, ValueError):
            return False
        return True

    def _learn_rows(self, batch: Batch, columns: dict[Hashable, Cells]) -> None:
        n, before = batch.frame.n_rows, self.stream.n_calls
        readers = [
            Column(name, *(cells if isinstance(cells, Coded) else (cells, None)))
            for name, cells in columns.items()
        ]
        weights = np.ones(n) if batch.weights is None else batch.weights
        times = np.zeros(n) if batch.times is None else batch.times
        try:
            self.stream.learn_rows(readers, batch.label_list(), weights, times)
        except Exception as error:
            batches.locate(error, self.stream.n_calls - before)
            raise
        finally:
            self._offer(batch, columns, self.stream.n_calls - before)

    def _offer(self, batch: Batch, columns: dict[Hashable, Cells], n_learned: int) -> None:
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
        entries = self.stream.top(k if self._sample is None else POOL, _Entry)
        if entries is None:
            return None
        return Ranking(entries) if self._sample is None else self._sample.pick(dict(entries), k)

    def snapshot(self) -> State:
        state = saved.with_keys(self.stream.snapshot())
        return state if self._sample is None else state | {"sample": self._sample.snapshot()}

    def restore(self, state: State) -> None:
        saved.check(state, self.stream.rules, self.stream.clock)
        self.stream.absorb(state, loading=True)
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


def _warn_of_identifier(name: Hashable) -> None:
    warning = SettingWarning(
        "feature {!r} looks like an identifier, so it is left out while over half of its values, or over "
        "{:,}, are distinct; name it in `{discrete}` to keep it",
        name,
        int(MAX_VALUES),
    )
    # A row, a frame and a merge come by paths of different depth, and each is the caller's line.
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("streamfeat."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
