"""From the files named on the command line to what an estimator learns."""

from __future__ import annotations

import argparse
from collections.abc import Hashable, Iterator
from typing import Any

from ..._base.forgetting import microseconds
from ..._base.times import Times
from .._messages import Failure, listed, quoted
from .cells import Cells
from .events import Batch, Event
from .labels import Labels
from .records import Records, folded
from .source import Source
from .tally import Tally

Document = Event


class Documents:
    """All the inputs, one after another. A row that is not yielded is accounted for in `tally`."""

    def __init__(self, options: argparse.Namespace, estimator: Any, *, whole: bool = False) -> None:
        self._whole = whole
        self.sources = [Source(path, options.encoding) for path in options.files]
        self.tally = Tally(options.skip_bad_rows)
        self._options = options
        self.labels = Labels(getattr(estimator, "labels", ()))
        self.times = Times(options.time_format)
        self._on = estimator._traits.on
        self._cells = None
        named = {"--text": options.text, "--label": options.label, "--time": options.time}
        self._wanted = {option: name for option, name in named.items() if name is not None}
        self._named = bool(self._wanted)
        if estimator._traits.takes == "rows":
            known = [name for name, _ in estimator.top_k(2**31) if isinstance(name, str)]
            ignored = [*options.ignore, *self._wanted.values()]
            self._cells = Cells(estimator.discrete, known, ignored, options.missing, options.decimal)
            # These are looked for like the label, so that a misspelled one is an error.
            discrete = estimator.discrete if isinstance(estimator.discrete, tuple) else ()
            for option, names in (("--ignore", options.ignore), ("--discrete", discrete)):
                self._wanted |= {f"{option} {name}": name for name in names}
        else:
            self._wanted = {"--text": "text"} | self._wanted
        if len({folded(name) for name in self._wanted.values()}) < len(self._wanted):
            raise Failure(f"one column is named twice among {listed(self._wanted.values())}")

    def __iter__(self) -> Iterator[Document]:
        for source in self.sources:
            yield from self.of(source)

    def batches(self) -> Iterator[Event | Batch]:
        """The same events, in batches where that is faster."""
        return iter(self)

    def of(self, source: Source) -> Iterator[Document]:
        options, tally = self._options, self.tally
        records = Records(
            source,
            tally,
            self._wanted,
            self._named,
            everything=self._cells is not None,
            format=options.input_format,
            delimiter=options.delimiter,
            quotes=not options.no_quotes,
        )
        for line, fields in records:
            try:
                document = self._read(fields, records.delimiter)
                seconds = None if not document or document[2] is None else microseconds(document[2]) / 1e6
            except ValueError as error:
                tally.reject(source.name, line, error)
                continue
            if document is None:
                tally.unlabelled += 1
            else:
                yield Event(*document, source.name, line, seconds, None, fields if self._whole else None)

    def _read(self, fields: dict[str, Any], delimiter: str | None) -> tuple[Any, Hashable, Any] | None:
        label, time = self._options.label, self._options.time
        y = t = None
        if label is not None and (y := self.labels.read(fields.get(label))) is None:
            return None
        if time is not None:
            t = self.times.read(_field(fields, time))
        if self._cells is not None:
            return self._cells.read(fields, delimiter), y, t
        text = _field(fields, self._wanted["--text"])
        if type(text) is not str:
            text = _text_of(text)
        return text if self._on is None else {self._on: text}, y, t

    def report(self) -> None:
        """Say what was left out or had to be assumed."""
        self.tally.report()
        self.labels.report()
        if self._cells is not None:
            self._cells.report()


def _field(fields: dict[str, Any], name: str) -> Any:
    if name not in fields:
        raise ValueError(f"there is no key {quoted(name)}, only {listed(fields)}")
    return fields[name]


def _text_of(value: Any) -> Any:
    """A JSON value other than a string as a document: null is empty, and a list holds tokens."""
    if isinstance(value, int | float):
        return str(value) if value == value else None
    if value is None or (isinstance(value, list) and all(isinstance(token, str) for token in value)):
        return value
    raise ValueError(f"a document is a string or a list of strings, got {quoted(value)}")
