"""Learning in this process."""

from __future__ import annotations

import operator
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..._base import horizon
from .._input.events import Batch, Event
from .._input.tally import Tally, place
from .._messages import counted, iso, note
from .._view.board import Board
from .._view.watcher import Watcher


class Learner:
    """Hands events to the board's estimator, and lets the watchers see each.

    Events are `timed` if they have times of their own. Under `arrival` they get the time at which they come.

    """

    def __init__(
        self,
        board: Board,
        tally: Tally,
        watchers: Sequence[Watcher] = (),
        *,
        timed: bool = False,
        arrival: bool = False,
    ) -> None:
        self.board, self.tally, self.arrival = board, tally, arrival
        self._watchers = watchers
        self._timed = timed or board.traits.needs_time

    @property
    def needs_events(self) -> bool:
        """Whether anything must happen between two rows, which a batch would not allow."""
        return bool(self._watchers) or self._timed

    def screened(self, events: Iterable[Any]) -> Iterable[Any]:
        """The events, stamped as they arrive, or else less those whose time is far in the future."""
        if self.arrival:
            return _stamped(events)
        if self._timed:
            return horizon.screened(events, operator.attrgetter("seconds"), self.board.time, self._set_aside)
        return events

    def _set_aside(self, event: Event) -> None:
        self.tally.set_aside += 1
        if self.tally.set_aside == 1:  # at once, since a pipe may never end
            note(
                f"{place(event.source, event.line)}: set aside, because its time, {iso(event.seconds)}, is "
                "more than a day ahead of this machine's clock"
            )

    def learn(self, items: Iterable[Event | Batch]) -> None:
        board, tally, watchers = self.board, self.tally, self._watchers
        learn_one, lock = board.estimator.learn_one, board.lock
        for item in items:
            if isinstance(item, Batch):
                with lock:
                    tally.learned += item.teach(board.estimator, tally)
                continue
            for watcher in watchers:
                watcher.before(item.seconds)
            with lock:
                try:
                    if item.y is None:
                        learn_one(item.x, t=item.t)
                    else:
                        learn_one(item.x, item.y, t=item.t)
                except (ValueError, TypeError) as error:
                    tally.reject(item.source, item.line, error)
                    continue
                tally.learned += 1
                if item.seconds is not None and item.seconds > board.time:
                    board.time = item.seconds
            for watcher in watchers:
                watcher.after(item, tally.learned)

    def count(self, documents: int) -> None:
        """Take note that so many were learned elsewhere, and merged in."""
        self.tally.learned += documents
        self.board.time = max(self.board.time, self.board.estimator._now())

    def keep_time(self) -> None:
        """Let arrival time pass though nothing arrives. Any thread may call this."""
        now = time.time()
        for watcher in self._watchers:
            watcher.before(now)
        self.board.advance(now)

    def close(self) -> None:
        if self.arrival:
            self.keep_time()
        for watcher in self._watchers:
            watcher.close()

    def report(self) -> None:
        if self.tally.set_aside > 1:
            note(f"set aside {counted(self.tally.set_aside, 'row')} in all for a time far in the future")


def _stamped(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        now = time.time()
        yield event._replace(t=now, seconds=now)
