"""What the cells of a file mean to an estimator: its text or features, label, time, key and weight."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.contract import Estimator, members
from ..._base.dotted import ABSENT
from ..._base.times import Times
from ..._kernels.tokenize import field_terms
from ..._records import Events, Fields, Reject, columns
from ..._records.fields import Draft
from .._messages import listed, note, quoted
from .._read.names import Wanted, keys_of
from . import texts
from .cells import Cells
from .events import Origin
from .labels import Labels
from .settings import InputSettings, numbered
from .tally import Tally

# A table's first rows settle how its cells are read, and a stretch that settles anything or holds a bad cell
# is read row by row. So stretches start short, and grow while they can be read a column at once.
_SHORTEST, _GROWTH = 16, 64


class Interpreter(Fields):
    """It serves all the inputs of a run, and carries on from what a resumed estimator has learned."""

    def __init__(self, settings: InputSettings, estimator: Estimator, tally: Tally) -> None:
        super().__init__(estimator, settings.label, list(settings.time), settings.weight)
        self._settings, self._tally, self._is_timed = settings, tally, bool(settings.time)
        traits, named = self.traits, settings.named()
        models = [estimator] if traits.alerts else members(estimator)
        has_labels = traits.needs_label and traits.target != "number"
        self.labels = Labels(label for model in models if has_labels for label in model.labels)
        self.keys = Labels([] if traits.by is None else estimator.keys(), "key")
        self.times = Times(settings.time_format, after=estimator._now())
        self._is_table = traits.takes == "rows"
        own = models[0]._settings()
        self._takes_fields = own.get("analyzer") == "fields"
        takes_all = self._is_table or (self._takes_fields and not (settings.text or settings.fields))
        self._text = settings.text or (() if takes_all or settings.fields else ("text",))
        self._terms_of = texts.tokenizer(own) if settings.fields and self._text else None
        discrete = own.get("discrete", ())
        self._cells = Cells(
            discrete=discrete,
            known={name: kind for model in models if self._is_table for name, kind in model._kinds().items()},
            ignored=[*settings.ignore, *named.values()] if takes_all else [],
            missing=settings.missing,
            mark=settings.decimal,
        )
        self._target = self._cells.target(settings.label or "") if traits.target == "number" else None
        names = dict(numbered("--text", self._text)) | named
        # These are looked for like the label, so that a misspelled one is an error.
        names |= numbered("--ignore", settings.ignore)
        names |= numbered("--discrete", discrete if isinstance(discrete, tuple) else ())
        self.wanted = Wanted(names, bool(named) or takes_all, others=takes_all, own=settings.keeps_records)
        self._stretch = _SHORTEST

    def events(self, origin: Origin, reject: Reject) -> Iterator[Events]:
        batch, start = origin.batch, 0
        self._cells.declare(batch.categories)
        own = batch.columns
        if self._cells.has_sentinels:
            own = {name: _as_written(column) for name, column in own.items()}
        while start < len(batch):
            part = slice(start, start := start + self._stretch if self._is_table else len(batch))
            named, rest = columns.selected(own, part), columns.selected(batch.others, part)
            yield self.of_columns(named, origin.rows[part], reject, rest, origin)

    def report(self) -> None:
        self.labels.report()
        # NA may be a region, and the 0 of `--missing 0` a class, so such a label is only reported.
        gaps = {r"\n", *self._cells.missing}
        words = (
            label for label in self.labels if isinstance(label, str) and not label.lstrip("-").isdecimal()
        )
        if (gap := next((label for label in words if label.lower() in gaps), None)) is not None:
            note(f"{quoted(gap)} is counted as a label; a row is skipped only if its label is empty")
        self.keys.report()
        self._cells.report()

    def _labels(self, draft: Draft) -> list[Any]:
        """Rows without a label are left out. A number is read later, as one more of its row's cells."""
        labels = _each_distinct(draft, self._label, draft[self.label])
        if None in labels:
            self._tally.unlabelled += labels.count(None)
            draft.keep(np.array([label is not None for label in labels]))
            return [label for label in labels if label is not None]
        return labels

    def _label(self, value: Any) -> Any:
        if value is ABSENT:
            return None
        if self._target is not None:
            return None if self._cells.is_gap(value) else value
        if self.traits.target == "categories":
            return self.labels.read_several(value, self._settings.multilabel)
        return self.labels.read(value)

    def _times(self, draft: Draft) -> NDArray[np.float64]:
        _require(draft, self._settings.time)
        return super()._times(draft)

    def _keys(self, draft: Draft) -> list[Hashable]:
        names = self._settings.by
        _require(draft, names)
        if len(names) == 1:
            return _each_distinct(draft, lambda value: self.keys.read_key(names, [value]), draft[names[0]])
        return draft.each(lambda values: self.keys.read_key(names, values), _rows(draft, names))

    def _weights(self, draft: Draft) -> NDArray[np.float64]:
        name, delimiter = str(self.weight), draft.events.origin.batch.delimiter
        _require(draft, (name,))
        return np.array(
            _each_distinct(draft, lambda cell: self._cells.weight(name, cell, delimiter), draft[name]), float
        )

    def _documents(self, draft: Draft) -> Any:
        if self._is_table:
            return self._table(draft)
        typed = functools.partial(self._cells.fields, delimiter=draft.events.origin.batch.delimiter)
        if self._takes_fields:
            return draft.each(typed, _records(draft, (*self._text, *self._settings.fields) or draft.names))
        if not self._settings.fields:
            return self._texts(draft)
        if self._terms_of is None:
            return draft.each(
                lambda record: field_terms(typed(record)), _records(draft, self._settings.fields)
            )
        terms_of, documents = self._terms_of, self._texts(draft)
        both = zip(columns.values(documents), _records(draft, self._settings.fields), strict=True)
        return draft.each(lambda pair: [*terms_of(pair[0]), *field_terms(typed(pair[1]))], both)

    def _texts(self, draft: Draft) -> Any:
        _require(draft, self._text)
        if len(self._text) > 1:
            return draft.each(functools.partial(texts.joined, self._text), _rows(draft, self._text))
        (name,) = self._text
        if texts.are_plain(draft[name]):
            return draft[name]
        return draft.each(functools.partial(texts.document, name), columns.values(draft[name]))

    def _table(self, draft: Draft) -> Any:
        """An Arrow table if the cells can be read a column at once, else a dict for each row."""
        cells, target, delimiter = self._cells, self._target, draft.events.origin.batch.delimiter
        names = [name for name in draft.names if cells.column(name)]
        if draft.rest is None and names and all(columns.is_arrow(draft[name]) for name in names):
            from . import arrays

            with contextlib.suppress(ValueError):
                y = (
                    draft.events.y
                    if target is None
                    else arrays.numbers(cells, target, draft[self.label], delimiter)
                )
                table = arrays.features(cells, {name: draft[name] for name in names}, delimiter)
                draft.events.y, self._stretch = y, min(self._stretch * _GROWTH, 1 << 20)
                return table
        self._stretch = max(_SHORTEST, self._stretch // _GROWTH) if _has_arrow(draft) else 1 << 20

        def read(label: Any, record: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
            return label if target is None else cells.value(target, label, delimiter), cells.read(
                record, delimiter
            )

        rows = draft.each(
            lambda row: read(*row), zip(draft.events.y or [], _records(draft, names), strict=True)
        )
        draft.events.y = [label for label, _ in rows]
        return [features for _, features in rows]


def _rows(draft: Draft, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*(columns.values(draft[name]) for name in names), strict=True)


def _records(draft: Draft, names: Sequence[str]) -> list[dict[str, Any]]:
    """A dict for each row, of these columns and of any fields that no column holds."""
    records = [dict(others) for others in draft.rest or [{}] * len(draft.events)]
    for name in names:
        for record, cell in zip(records, columns.values(draft[name]), strict=True):
            if cell is not ABSENT:
                record[name] = cell
    return records


def _as_written(column: Any) -> Any:
    """Widened as it is, the float32 -999.9 would be -999.90002, which no one passes to --missing."""
    is_narrow = columns.is_arrow(column) and column.type == "float32"
    return column.cast("string").cast("float64") if is_narrow else column


def _has_arrow(draft: Draft) -> bool:
    return any(columns.is_arrow(draft[name]) for name in draft.names)


def _require(draft: Draft, names: tuple[str, ...]) -> None:
    """A record that lacks one of these keys is a bad row."""
    for name in names:
        if isinstance(cells := draft[name], list) and ABSENT in cells:
            events = draft.events
            lacking = {
                i: events.origin.record(int(events.rows[i])) for i, cell in enumerate(cells) if cell is ABSENT
            }
            draft.drop({i: _no_key(name, record) for i, record in lacking.items()})


def _no_key(name: str, record: dict[str, Any]) -> ValueError:
    return ValueError(f"there is no key {quoted(name)}, only {listed(keys_of(record))}")


def _each_distinct(draft: Draft, read: Callable[[Any], Any], column: Any) -> list[Any]:
    """As `draft.each`, but a value that repeats is read once."""
    with contextlib.suppress(ValueError):
        if columns.is_arrow(column):
            from . import arrays

            if (coded := arrays.coded(column)) is not None:
                return list(map([read(value) for value in coded[0]].__getitem__, coded[1]))
        # In a dict, true, 1 and 1.0 would be one.
        kinds = set(map(type, column := columns.values(column))) - {str, type(None), type(ABSENT)}
        if kinds in (set(), {int}, {bool}, {float}):
            return list(map({value: read(value) for value in dict.fromkeys(column)}.__getitem__, column))
    return draft.each(read, columns.values(column))
