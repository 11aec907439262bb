"""What became of the rows that were read."""

from __future__ import annotations

import math
import time

from ..._base.times import Ambiguous
from ..._records import Events
from .._messages import Failure, counted, in_options, iso, note
from .events import Origin

_FIRST_TOLD, _TOLD_EVERY = 1.0, 60.0  # seconds


class Tally:
    def __init__(self, skip_bad_rows: bool = False) -> None:
        self.learned = self.unlabelled = self.bad = self.set_aside = 0
        self._skip = skip_bad_rows
        self._first_bad = self._latest_bad = (math.inf, "")  # the row, and what was wrong with it
        self._told = (0, 0, 0)
        self._due: float | None = None

    @property
    def read(self) -> int:
        return self.learned + self.unlabelled + self.bad + self.set_aside

    def stops_at(self, reason: object) -> bool:
        return not self._skip or isinstance(reason, Ambiguous)

    def reject(self, origin: Origin, row: int, reason: object) -> None:
        """Stop at a bad row, or count it if such rows are to be skipped."""
        message = f"{origin.place(row)}: {in_options(reason)}"
        if self.stops_at(reason):
            raise Failure(
                message if isinstance(reason, Ambiguous) else f"{message} (--skip-bad-rows carries on)"
            )
        self.bad += 1
        self._first_bad, self._latest_bad = min(self._first_bad, (row, message)), (row, message)

    def put_aside(self, events: Events, reason: str) -> None:
        """The first such row is named at once, since a pipe may never end."""
        if not self.set_aside and events.t is not None:
            place = events.origin.place(int(events.rows[0]))
            note(f"{place}: set aside, because its time, {iso(events.t[0])}, is {reason}")
        self.set_aside += len(events)

    def add(self, later: Tally) -> None:
        if later.bad and not self.bad:
            self._first_bad = (0, later._first_bad[1])
        self.learned += later.learned
        self.unlabelled += later.unlabelled
        self.bad += later.bad

    def tell_if_due(self) -> None:
        """While the input is open, say soon that rows are skipped, and then once a minute if more are."""
        counts, now = (self.unlabelled, self.bad, self.set_aside), time.monotonic()
        if counts == self._told:
            return
        if self._due is None:
            self._due = now + _FIRST_TOLD
        if now >= self._due:
            self._told, self._due = counts, now + _TOLD_EVERY
            self._tell("so far, ", f"the latest was {self._latest_bad[1]}")

    def report(self) -> None:
        self._tell("", f"the first was {self._first_bad[1]}")

    def check_not_all_skipped(self) -> None:
        if self.learned or not self.read:
            return
        causes = {
            f"{counted(self.bad, 'bad row')}, of which the first was {self._first_bad[1]}": self.bad,
            f"{counted(self.unlabelled, 'row')} without a label": self.unlabelled,
            f"{counted(self.set_aside, 'row')} with a time too far ahead": self.set_aside,
        }
        raise Failure(f"every row was skipped: {'; '.join(cause for cause, n in causes.items() if n)}")

    def _tell(self, opening: str, example: str) -> None:
        if self.unlabelled:
            note(f"{opening}skipped {counted(self.unlabelled, 'row')} without a label")
        if self.bad:
            note(f"{opening}skipped {counted(self.bad, 'bad row')}; {example}")
        if self.set_aside > 1:
            note(f"{opening}set aside {counted(self.set_aside, 'row')} in all for a time too far ahead")
