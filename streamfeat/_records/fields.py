"""Which fields of a record make an event, and how each is read."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import checks, dotted
from .._base.contract import Estimator
from .._base.times import Times
from . import columns
from .events import Events, Reject

_REST = object()  # names the column of all that a record holds beside its named fields
_STAMP = object()  # and that of the times which come beside the records


class Draft:
    """Columns on their way to being events. A row that is bad in one of them leaves them all."""

    def __init__(self, named: Mapping[Any, Any], rest: Any, rows: Sequence[int] | NDArray[Any]) -> None:
        self.events = Events(np.asarray(rows, np.int64), {**named, _REST: rest})
        self.faults: list[tuple[int, Exception]] = []

    def __getitem__(self, name: Hashable) -> Any:
        return self.events.X[name]

    @property
    def names(self) -> list[Any]:
        return [name for name in self.events.X if name is not _REST]

    @property
    def rest(self) -> Any:
        return self[_REST]

    def each(self, read: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
        """What `read` makes of each row's value. The rows for which it raises are dropped."""
        results, errors = [], {}
        for i, value in enumerate(values):
            try:
                results.append(read(value))
            except (ValueError, TypeError) as error:
                errors[i] = error.with_traceback(None)
        self.drop(errors)
        return results

    def drop(self, errors: Mapping[int, Exception]) -> NDArray[np.bool_]:
        """Take out the bad rows at these positions, and return a mask of the others."""
        is_sound = np.ones(len(self.events), bool)
        is_sound[list(errors)] = False
        self.faults += [(int(self.events.rows[i]), error) for i, error in errors.items()]
        self.keep(is_sound)
        return is_sound

    def keep(self, mask: NDArray[np.bool_]) -> None:
        if not mask.all():
            self.events = self.events[mask]


class Fields:
    """Reads records whose values are typed already. The command extends it to read the text of files.

    The estimator's `on` and `by` name the text and the key. Without `on`, it learns the rest of the record.
    A list for `time` names fields to join, such as a date and a time of day.

    """

    def __init__(
        self,
        estimator: Estimator,
        label: Hashable = None,
        time: Hashable | list[Hashable] = None,
        weight: Hashable = None,
    ) -> None:
        self.traits = traits = estimator._traits
        self.label, self.time, self.weight = label, time, weight
        self.own = _given(traits.on, traits.by)  # the fields that the estimator looks up itself
        self._time_parts = time if isinstance(time, list) else _given(time)
        self.names = _given(*self.own, label, *self._time_parts, weight)
        self.times = Times(in_order=False)
        self._is_timed = traits.needs_time

    def of_records(
        self, records: Iterable[Any], rows: Sequence[int], reject: Reject, t: Sequence[Any] | None = None
    ) -> Events:
        """The events of dicts, or of bare documents where no field is named. `t` serves if `time` is not."""
        draft = Draft({_STAMP: None if t is None else list(t)}, list(records), rows)
        if self.names:
            named = self._named_columns(draft)
            draft.events.X |= named
        if self.names and self.traits.on is None:
            draft.events.X[_REST] = draft.each(self._rest, draft.rest)
        return self._finished(draft, reject)

    def of_columns(
        self,
        named: Mapping[Any, Any],
        rows: Sequence[int] | NDArray[Any],
        reject: Reject,
        rest: Any = None,
        origin: Any = None,
    ) -> Events:
        """The events of a column for each of `names`. Without `on`, `rest` is a table of the others."""
        draft = Draft(named, rest, rows)
        draft.events.origin = origin
        return self._finished(draft, reject)

    def _finished(self, draft: Draft, reject: Reject) -> Events:
        """Each step sees only the rows that passed those before it, as it would a row at a time."""
        # A step may replace `draft.events`, and Python evaluates the right side first.
        if self.label is not None:
            draft.events.y = self._labels(draft)
        if self._is_timed:
            draft.events.t = self._times(draft)
        if self.traits.by is not None:
            draft.events.keys = self._keys(draft)
        if self.weight is not None:
            draft.events.w = self._weights(draft)
        draft.events.X = self._documents(draft)
        for row, error in sorted(draft.faults, key=lambda fault: fault[0]):
            reject(row, error)
        return draft.events

    def _labels(self, draft: Draft) -> list[Any]:
        return columns.values(draft[self.label])

    def _times(self, draft: Draft) -> NDArray[np.float64]:
        column, *others = (draft[name] for name in self._time_parts or [_STAMP])
        if column is None:
            column = [None] * len(draft.events)
        elif others:
            column = list(map(_joined_time, *map(columns.values, (column, *others))))
        elif hasattr(column, "iloc"):
            column = column.to_numpy("M8[us]" if column.dtype.kind == "M" else None)
        seconds, errors = self.times.column(column)
        return seconds[draft.drop(errors)]

    def _keys(self, draft: Draft) -> list[Hashable]:
        return columns.values(draft[self.traits.by])

    def _weights(self, draft: Draft) -> NDArray[np.float64]:
        weights = draft.each(lambda value: checks.amount("w", value), columns.values(draft[self.weight]))
        return np.array(weights, float)

    def _documents(self, draft: Draft) -> Any:
        return draft.rest if self.traits.on is None else draft[self.traits.on]

    def _named_columns(self, draft: Draft) -> dict[Hashable, list[Any]]:
        if {dict}.issuperset(map(type, draft.rest)):
            with contextlib.suppress(KeyError):  # a name is dotted, or a record lacks it
                return {name: list(map(itemgetter(name), draft.rest)) for name in self.names}
        found = draft.each(self._named, draft.rest)
        return {name: [cells[i] for cells in found] for i, name in enumerate(self.names)}

    def _named(self, record: Any) -> list[Any]:
        if type(record) is not dict and not isinstance(record, Mapping):
            raise TypeError(f"a record must be a dict with the fields {self.names}, got {record!r:.60}")
        cells = [dotted.find(record, name) for name in self.names]
        for name, cell in zip(self.names, cells, strict=True):
            if cell is dotted.ABSENT:
                raise ValueError(f"the record has no field {name!r}; it has {list(record)!r:.200}")
        return cells

    def _rest(self, record: Mapping[Any, Any]) -> dict[Any, Any]:
        """The record, flattened, without the fields that are named."""
        rest = dict(record)
        for name in self.names:
            rest.pop(name, None)
        if dotted.SCALARS.issuperset(map(type, rest.values())):
            return rest
        return {name: value for name, value in dotted.flattened(rest).items() if name not in self.names}


def _joined_time(*parts: Any) -> str | None:
    return None if any(part is None or part == "" for part in parts) else " ".join(map(str, parts))


def _given(*names: Hashable) -> list[Hashable]:
    return [name for name in dict.fromkeys(names) if name is not None]
