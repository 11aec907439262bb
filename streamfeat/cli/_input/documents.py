"""From the inputs that the command line names to batches of events."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..._base.contract import Estimator
from ..._records import Events
from .._messages import note, quoted
from .._read import read
from .._read.batch import RawBatch
from .._read.formats.header import NO_HEADER
from .._read.positions import Positions
from .._read.source import Source
from . import live
from .events import Item, Origin, Reached
from .interpreter import Interpreter
from .settings import InputSettings
from .tally import Tally


class Habits(NamedTuple):
    """What the texts read so far have settled about how later ones are read."""

    time_unit: tuple[float, int] | None
    last_time: float | None
    labels: list[Hashable]
    keys: list[Hashable]
    had_header: bool


class Documents:
    """Reads sources, one after another. A row that gives no event is accounted for in `tally`."""

    def __init__(self, settings: InputSettings, estimator: Estimator, positions: Positions | None) -> None:
        self.settings, self.positions = settings, positions
        self.tally = Tally(settings.skip_bad_rows)
        self._interpreter = Interpreter(settings, estimator, self.tally)
        self.reads_cells = self._interpreter.wanted.others or bool(settings.fields)
        self._n_rows = 0
        self._had_header = False

    def of(self, sources: Sequence[Source]) -> Iterator[Item]:
        """A bad row that stops the run does so after all the rows before it have been given."""
        is_live = self.settings.reading.follow or any(source.size is None for source in sources)
        for batch in self._batches(sources):
            if batch is None:
                yield None
                continue
            origin = Origin(batch, self._n_rows, is_live=is_live)
            self._n_rows = origin.last
            self._had_header |= batch.has_header
            yield from self._events(origin)

    def _batches(self, sources: Sequence[Source]) -> Iterator[RawBatch | None]:
        options = self.settings.reading
        streams = [read(source, self._interpreter.wanted, options, self.positions) for source in sources]
        if options.follow:
            return live.polled(streams)
        return itertools.chain.from_iterable(
            live.polled([stream]) if source.size is None else stream
            for source, stream in zip(sources, streams, strict=True)
        )

    def _events(self, origin: Origin) -> Iterator[Events | Reached]:
        faults: dict[int, object] = {
            row: bad.reason for row, bad in zip(origin.bad_rows.tolist(), origin.batch.bad, strict=True)
        }
        parts = list(self._interpreter.events(origin, faults.__setitem__))
        stop = None
        for row, reason in sorted(faults.items()):
            if self.tally.stops_at(reason):
                stop = row
                break
            self.tally.reject(origin, row, reason)
        if stop is None:
            yield from filter(len, parts)
            yield Reached(origin, origin.last)
            return
        yield from filter(len, (part[part.rows < stop] for part in parts))
        yield Reached(origin, stop - 1)
        self.tally.reject(origin, stop, faults[stop])

    def habits(self) -> Habits:
        own = self._interpreter
        return Habits(own.times.unit, own.times.previous, list(own.labels), list(own.keys), self._had_header)

    def adopt(self, habits: Habits) -> bool:
        """Carry on from texts that were read apart, unless they would have been read otherwise here."""
        times = self._interpreter.times
        unit = times.unit or habits.time_unit
        columns = ((self._interpreter.labels, habits.labels), (self._interpreter.keys, habits.keys))
        if habits.time_unit not in (None, unit) or not all(own.agree_with(other) for own, other in columns):
            return False
        times.unit, times.previous = unit, habits.last_time or times.previous
        self._had_header |= habits.had_header
        for own, other in columns:
            for value in other:
                own.read(value)
        return True

    def report(self) -> None:
        """Say what was left out or had to be assumed."""
        self.tally.report()
        label = self.settings.label
        if self._had_header and label and label in self._interpreter.labels and not label.isdecimal():
            note(f"{quoted(label)} is both a label and the name of their column; {NO_HEADER}")
        self._interpreter.report()
