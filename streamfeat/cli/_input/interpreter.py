"""What the fields of a record mean to an estimator: its text or features, label, time and key."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from ..._base.dotted import flattened
from ..._base.forgetting import microseconds
from ..._base.times import Times
from .._messages import listed, note, quoted
from .cells import MISSING, Cells
from .colors import uncolored
from .events import Batch, Event
from .labels import REACH_IN, Labels
from .names import Wanted
from .reading import Reading, Record
from .values import plain


class Interpreter:
    """It serves all the inputs of a run, and carries on from what a resumed estimator has learned."""

    def __init__(self, options: argparse.Namespace, estimator: Any, *, whole: bool) -> None:
        self._options = options
        self._traits = traits = estimator._traits
        keys = [] if traits.by is None else estimator.keys()
        blank = estimator if traits.by is None else estimator.estimator
        models = [blank, *(estimator[key] for key in keys)]
        has_labels = traits.needs_label and traits.target != "number"
        self.labels = Labels(label for model in models if has_labels for label in model.labels)
        self.times = Times(options.time_format)
        self.keys = Labels(keys, "key")
        given = {"--text": options.text, "--label": options.label, "--time": options.time, "--by": options.by}
        names = {option: name for option, name in given.items() if name is not None}
        self._cells = self._target = None
        if traits.takes == "text":
            self.wanted = Wanted({"--text": "text"} | names, bool(names), others=False, own=whole)
            return
        self._cells = Cells(
            discrete=blank.discrete,
            known={name: kind for model in models for name, kind in model._kinds().items()},
            ignored=[*options.ignore, *names.values()],
            missing=options.missing,
            decimal=options.decimal,
        )
        self._target = None if has_labels else self._cells.target(options.label)
        # These are looked for like the label, so that a misspelled one is an error.
        discrete = blank.discrete if isinstance(blank.discrete, tuple) else ()
        for option, columns in (("--ignore", options.ignore), ("--discrete", discrete)):
            names |= {f"{option} {name}": name for name in columns}
        self.wanted = Wanted(names, True, others=True, own=whole)

    def event(self, record: Record, delimiter: str | None) -> Event | None:
        """The record as an event, `None` if it has no label, or `ValueError`."""
        source, line, fields, own = record
        options, traits = self._options, self._traits
        y = t = seconds = key = None
        if options.label is not None:
            y = self._label(fields[options.label], delimiter) if options.label in fields else None
            if y is None:
                return None
        if options.time is not None:
            t = self.times.read(_field(record, options.time))
            seconds = microseconds(t) / 1e6
        if options.by is not None and (key := self.keys.read(_field(record, options.by))) is None:
            raise ValueError(f"the key in {quoted(options.by)} is missing")
        x: Any
        if self._cells is not None:
            x = self._cells.read(fields, delimiter)
        else:
            name = self.wanted.names["--text"]
            x = uncolored(x) if type(x := fields.get(name)) is str else _text_of(_field(record, name))
            x = x if traits.on is None else {traits.on: x}
        if traits.by is not None:
            x[traits.by] = key
        return Event(x, y, t, source, line, seconds, key, (own or {}) if self.wanted.own else None)

    @property
    def can_batch(self) -> bool:
        # Arrow keeps the spaces before an unquoted text, which only a user's own pattern could match.
        pattern = vars(self._options).get("tokenizer_pattern")
        obstacles = (self._options.time, self._traits.by, self._traits.on, pattern)
        return not self.wanted.own and all(obstacle is None for obstacle in obstacles)

    def batch(self, reading: Reading, columns: dict[str, Any], lines: Sequence[int]) -> Batch | None:
        """What `event` would make of each row of Arrow arrays, or `None` if that must be asked row by row."""
        from . import arrays

        n_rows, y = len(lines), None
        try:
            if self._options.label is not None:
                y = self._labels(columns[self._options.label], reading.delimiter)
            if y is not None and None in y:
                kept = [i for i, label in enumerate(y) if label is not None]
                columns = arrays.selected(columns, kept)
                y, lines = [y[i] for i in kept], [lines[i] for i in kept]
            if self._cells is not None:
                X = arrays.features(self._cells, columns, reading.delimiter)
            else:
                X = arrays.texts(columns[self.wanted.names["--text"]])
        except ValueError:
            return None
        reading.tally.unlabelled += n_rows - len(lines)
        return Batch(X, y, reading.source.name, lines)

    def report(self) -> None:
        self.labels.report()
        # NA may be a region, and the 0 of `--missing 0` a class, so such a label is only reported.
        gaps = {r"\n", *(MISSING if self._cells is None else self._cells.missing)}
        texts = (
            label for label in self.labels if isinstance(label, str) and not label.lstrip("-").isdecimal()
        )
        if (gap := next((label for label in texts if label.lower() in gaps), None)) is not None:
            note(f"{quoted(gap)} is counted as a label; a row is skipped only if its label is empty")
        self.keys.report()
        if self._cells is not None:
            self._cells.report()

    def _label(self, value: Any, delimiter: str | None) -> Any:
        if self._cells is not None and self._target is not None:
            return self._cells.value(self._target, value, delimiter)
        if self._traits.target == "categories":
            return self.labels.read_several(value, self._options.multilabel)
        return self.labels.read(value)

    def _labels(self, array: Any, delimiter: str | None) -> list[Any]:
        from . import arrays

        if self._cells is not None and self._target is not None:
            numbers, _ = arrays.values(self._cells, self._target, array, delimiter)
            return [number if number == number else None for number in numbers.to_pylist()]
        written, places = arrays.distinct(array)
        read = [self._label(value, delimiter) for value in written]
        return list(map(read.__getitem__, places.tolist()))


def _field(record: Record, name: str) -> Any:
    _, _, fields, own = record
    if name not in fields:
        raise ValueError(f"there is no key {quoted(name)}, only {listed(flattened(own or fields))}")
    return fields[name]


def _text_of(value: Any) -> Any:
    """A value other than a string as a document: null is empty, and a list holds tokens."""
    value = plain(value)
    if isinstance(value, str | int | float):
        return uncolored(str(value)) if value == value else None
    if value is None or (isinstance(value, list) and all(isinstance(token, str) for token in value)):
        return value
    way_out = REACH_IN if isinstance(value, dict) else ""
    raise ValueError(f"a document is a string or a list of strings, got {quoted(value)}{way_out}")
