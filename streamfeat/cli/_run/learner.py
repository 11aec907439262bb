"""Learning in this process."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

from ..._records import Events
from .._input.events import Event, Reached
from .._input.tally import Tally
from .._messages import Failure
from .._read.positions import Positions
from .._view.board import Board
from .._view.watcher import Watcher
from .timing import Step


class Learner:
    """Hands events to the board's estimator, in steps that end wherever a watcher must look.

    The counts, the tally and the positions change together, under the lock that a save takes too.

    """

    def __init__(
        self,
        board: Board,
        tally: Tally,
        positions: Positions | None,
        watchers: Sequence[Watcher] = (),
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` may raise between two steps, to stop there."""
        self.board, self.tally, self._check = board, tally, check
        self._positions, self._watchers = positions, watchers
        self._read = 0  # the last row that is done with

    def learn_all(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.learn(step)

    def learn(self, item: Step) -> None:
        if isinstance(item, Reached):
            with self.board.lock:
                self.reach(item)
            self._announce(item.row, None)
        elif isinstance(item, Events) and any(watcher.sees_each for watcher in self._watchers):
            self._learn_singly(item)
        elif isinstance(item, Events):
            self._learn_in_steps(item)
        elif item is not None:
            self._announce(self._read, item)
            self.board.advance(item)

    def count(self, events: Events, n_learned: int) -> None:
        """Take note that the estimator has had these events. The caller holds the lock."""
        self.tally.learned += n_learned
        if len(events):
            if events.t is not None:
                self.board.time = max(self.board.time, float(events.t.max()))
            self.reach(Reached(events.origin, int(events.rows[-1])))

    def reach(self, reached: Reached) -> None:
        origin, self._read = reached
        if self._positions is not None:
            origin.mark(self._positions, self._read)

    def close(self) -> None:
        for watcher in self._watchers:
            watcher.close(self._read)

    def _announce(self, read: int, seconds: float | None) -> None:
        self._read = read
        for watcher in self._watchers:
            watcher.before(read, seconds)

    def _learn_in_steps(self, events: Events) -> None:
        start, tally = 0, self.tally
        while start < len(events):
            self._check()
            rows, t = events.rows[start:], None if events.t is None else events.t[start:]
            self._announce(int(rows[0]) - 1, None if t is None else float(t[0]))
            room = min([len(rows), *(watcher.room(rows, t, tally.learned) for watcher in self._watchers)])
            step = events if room == len(events) else events[start : start + room]
            start += room
            if self._teach(step):
                for watcher in self._watchers:
                    watcher.after(tally.learned)

    def _learn_singly(self, events: Events) -> None:
        board, tally, origin = self.board, self.tally, events.origin
        lessons = events.teach_singly(board.estimator, board.traits, functools.partial(tally.reject, origin))
        for i, event in enumerate(Event.each_of(events, board.traits)):
            self._check()
            with board.lock:
                is_learned = next(lessons)
                tally.learned += is_learned
                if events.t is not None:
                    board.time = max(board.time, float(events.t[i]))
                self.reach(Reached(origin, int(events.rows[i])))
            if is_learned:
                for watcher in self._watchers:
                    watcher.see(event)

    def _teach(self, events: Events) -> int:
        refused: list[int] = []

        def reject(row: int, error: Exception) -> None:
            refused.append(row)
            self.tally.reject(events.origin, row, error)

        with self.board.lock:
            try:
                learned = events.teach(self.board.estimator, reject)
            except Failure:
                before = events[events.rows < refused[-1]]
                self.count(before, len(before) + 1 - len(refused))
                raise
            self.count(events, learned)
        return learned
