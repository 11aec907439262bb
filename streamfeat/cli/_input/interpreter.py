"""What the cells of a file mean to an estimator: its text or features, label, time, key and weight."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.contract import Estimator, members
from ..._base.dotted import ABSENT
from ..._base.times import Times
from ..._records import Events, Fields, Reject, columns
from ..._records.fields import Draft
from .._messages import note, quoted
from .._read.names import Wanted
from . import drafts
from .cells import Cells
from .events import Origin
from .features import Features
from .labels import Labels
from .settings import InputSettings, numbered
from .tally import Tally
from .texts import Texts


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
        own = models[0]._settings()
        is_table, discrete = traits.takes == "rows", own.get("discrete", ())
        takes_all = is_table or (own.get("analyzer") == "fields" and not (settings.text or settings.fields))
        text = settings.text or (() if takes_all or settings.fields else ("text",))
        self._cells = cells = Cells(
            discrete=discrete,
            known={name: kind for model in models if is_table for name, kind in model._kinds().items()},
            ignored=[*settings.ignore, *named.values()] if takes_all else [],
            missing=settings.missing,
            mark=settings.decimal,
        )
        target = settings.label if traits.target == "number" else None
        self._content = Features(cells, target) if is_table else Texts(text, settings.fields, cells, own)
        names = dict(numbered("--text", text)) | named
        # These are looked for like the label, so that a misspelled one is an error.
        names |= numbered("--ignore", settings.ignore)
        names |= numbered("--discrete", discrete if isinstance(discrete, tuple) else ())
        self.wanted = Wanted(names, bool(named) or takes_all, others=takes_all, own=settings.keeps_records)
        self._offered: set[str] = set()  # as `wanted.numbers`, once: a reader drops those that let it down

    def events(self, origin: Origin, reject: Reject) -> Iterator[Events]:
        batch, named = origin.batch, origin.batch.columns
        if self._cells.has_sentinels:
            named = {name: _as_written(column) for name, column in named.items()}
        for part in self._content.stretches(batch):
            own, rest = columns.selected(named, part), columns.selected(batch.others, part)
            yield self.of_columns(own, origin.rows[part], reject, rest, origin)
        if isinstance(self._content, Features):
            self._cells.check_kinds()
            numbers = set(filter(self._cells.has_plain_numbers, named.keys() - self._offered))
            self.wanted.numbers |= numbers
            self._offered |= numbers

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
        labels = drafts.each_distinct(draft, self._label, self.label)
        if None in labels:
            self._tally.unlabelled += labels.count(None)
            draft.keep(np.array([label is not None for label in labels]))
            return [label for label in labels if label is not None]
        return labels

    def _label(self, value: Any) -> Any:
        if value is ABSENT:
            return None
        if self.traits.target == "number":
            return None if self._cells.is_gap(value) else value
        if self.traits.target == "categories":
            return self.labels.read_several(value, self._settings.multilabel)
        return self.labels.read(value)

    def _times(self, draft: Draft) -> NDArray[np.float64]:
        drafts.require(draft, self._settings.time)
        return super()._times(draft)

    def _keys(self, draft: Draft) -> list[Hashable]:
        names, read = self._settings.by, self.keys.read_key
        drafts.require(draft, names)
        if len(names) == 1:
            return drafts.each_distinct(draft, lambda cell: read(names, [cell]), names[0])
        return draft.each(lambda cells: read(names, cells), drafts.rows(draft, names))

    def _weights(self, draft: Draft) -> NDArray[np.float64]:
        name, delimiter = str(self.weight), draft.events.origin.batch.delimiter
        drafts.require(draft, [name])
        weights = drafts.each_distinct(draft, lambda cell: self._cells.weight(name, cell, delimiter), name)
        return np.array(weights, float)

    def _documents(self, draft: Draft) -> Any:
        return self._content.read(draft)


def _as_written(column: Any) -> Any:
    """Widened as it is, the float32 -999.9 would be -999.90002, which no one passes to --missing."""
    is_narrow = columns.is_arrow(column) and column.type == "float32"
    return column.cast("string").cast("float64") if is_narrow else column
