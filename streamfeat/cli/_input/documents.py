"""From the files named on the command line to what an estimator learns."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, cast

from .._messages import Failure, note, quoted
from . import formats
from .events import Batch, Event
from .formats.header import NO_HEADER
from .interpreter import Interpreter
from .reading import Reading
from .source import FORMATS, Source
from .tally import Tally


class Habits(NamedTuple):
    """What the texts read so far have settled about how later ones are read."""

    time_unit: tuple[float, int] | None
    labels: list[Hashable]
    keys: list[Hashable]
    had_header: bool


class Documents:
    """All the inputs, one after another. A row that is not yielded is accounted for in `tally`.

    With `whole`, each event has its record as it stood in the input.

    """

    def __init__(self, options: argparse.Namespace, estimator: Any, *, whole: bool = False) -> None:
        if options.quote_char and options.no_quotes:
            raise Failure("give --quote-char or --no-quotes, not both")
        if options.quote_char and options.quote_char == options.delimiter:
            raise Failure("--quote-char and --delimiter must differ")
        outputs = [path for path in (options.state, options.plot, options.plot_ranks) if path is not None]
        self.sources = [Source(path, options.encoding, outputs) for path in options.files]
        forms = {options.input_format or FORMATS.get(source.suffix) for source in self.sources}
        if options.sheet is not None and "xlsx" not in forms:
            raise Failure("--sheet needs a workbook (.xlsx)")
        self.tally = Tally(options.skip_bad_rows)
        self._options = options
        self._interpreter = Interpreter(options, estimator, whole=whole)
        self.labels, self.times = self._interpreter.labels, self._interpreter.times
        self._had_header = False

    def __iter__(self) -> Iterator[Event]:
        return itertools.chain.from_iterable(map(self.of, self.sources))

    def of(self, source: Source) -> Iterator[Event]:
        reading = Reading(source, self._interpreter.wanted, self._options, self.tally)
        return cast("Iterator[Event]", self._events(reading))

    def batches(self) -> Iterator[Event | Batch]:
        """The same events, in batches where that is faster. A pipe's always come singly."""
        interpreter = self._interpreter
        if not interpreter.can_batch or all(source.size is None for source in self.sources):
            return iter(self)
        return itertools.chain.from_iterable(
            self._events(Reading(source, interpreter.wanted, self._options, self.tally, interpreter.batch))
            for source in self.sources
        )

    def habits(self) -> Habits:
        return Habits(self.times.unit, list(self.labels), list(self._interpreter.keys), self._had_header)

    def adopt(self, habits: Habits) -> bool:
        """Carry on from texts that were read apart, unless they would have been read otherwise here."""
        unit = self.times.unit or habits.time_unit
        columns = ((self.labels, habits.labels), (self._interpreter.keys, habits.keys))
        if habits.time_unit not in (None, unit) or not all(own.agree_with(other) for own, other in columns):
            return False
        self.times.unit = unit
        self._had_header |= habits.had_header
        for own, other in columns:
            for value in other:
                own.read(value)
        return True

    def report(self) -> None:
        """Say what was left out or had to be assumed."""
        self.tally.report()
        label = self._options.label
        if self._had_header and label and label in self.labels and not label.isdecimal():
            note(f"{quoted(label)} is both a label and the name of their column; {NO_HEADER}")
        self._interpreter.report()

    def _events(self, reading: Reading) -> Iterator[Event | Batch]:
        event_of = self._interpreter.event
        for record in formats.records(reading):
            if isinstance(record, Batch):
                yield record
                continue
            try:
                event = event_of(record, reading.delimiter)
            except ValueError as error:
                self.tally.reject(record[0], record[1], error)
                continue
            if event is None:
                self.tally.unlabelled += 1
            else:
                yield event
        self._had_header |= reading.has_header
