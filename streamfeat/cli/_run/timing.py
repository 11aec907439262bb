"""A stream's clock: which times of rows are believed, and how it goes on while no row comes."""

from __future__ import annotations

import collections
import math
import time
from collections.abc import Iterable, Iterator

import numpy as np

from ..._records import Events, Leaps
from .._input.events import Item, Reached
from .._input.tally import Tally
from .._messages import Failure
from .._view.board import Board

_WAIT = 0.8  # seconds that a leap waits for the rows after it; a quiet input is looked at ten times a second
_LAG = 1.0  # seconds by which a quiet stream's clock stays behind, for the rows that are on their way
_DAY = 86_400

Step = Item | float  # a number is a time that has come without a row


class Timing:
    """For rows that have no time."""

    @property
    def is_waiting(self) -> bool:
        """Whether some rows are held back."""
        return False

    def steps(self, items: Iterable[Item]) -> Iterator[Step]:
        return iter(items)

    def rest(self) -> Iterator[Step]:
        """What is left once no more rows will come."""
        return iter(())


class ArrivalTime(Timing):
    """Each row has the time at which it is read."""

    def steps(self, items: Iterable[Item]) -> Iterator[Step]:
        for item in items:
            if isinstance(item, Events):
                item.t = np.full(len(item), time.time())
            yield time.time() if item is None else item

    def rest(self) -> Iterator[Step]:
        yield time.time()


class EventTime(Timing):
    """Each row has a time of its own. While a live stream is quiet, its clock goes on from the latest.

    A file that is followed is live, and so is a pipe unless it replays times of over a day ago.

    """

    def __init__(self, board: Board, tally: Tally, *, follows: bool = False) -> None:
        self._leaps = Leaps.of(board.estimator, tally.put_aside)
        self._board, self._follows = board, follows
        self._ends: collections.deque[Reached] = collections.deque()  # of batches, while rows of theirs wait
        self._latest = board.time  # of any row
        self._quiet = self._held = 0.0  # seconds spent waiting: since that row, and for a leap's witnesses

    @property
    def is_waiting(self) -> bool:
        return bool(self._leaps.held)

    def steps(self, items: Iterable[Item]) -> Iterator[Step]:
        try:
            yield from self._screened(items)
        except (Failure, OSError):
            yield from self.rest()  # they came before the fault
            raise

    def _screened(self, items: Iterable[Item]) -> Iterator[Step]:
        asked = time.monotonic()
        for item in items:
            # Only the wait for input counts, so that a slow reader of the output changes no result.
            waited = time.monotonic() - asked
            self._quiet += waited
            self._held = self._held + waited if self._leaps.held else 0.0
            self._leaps.now = max(self._leaps.now, self._board.time)
            if isinstance(item, Reached):
                self._ends.append(item)
            yield from self._in_order(self._leaps.screen(item) if isinstance(item, Events) else [])
            if self._held > _WAIT and (item is None or item.origin.is_live):
                yield from self.rest()
            if item is None:
                goes_on = not self._leaps.held and self._quiet > _LAG and self._is_live()
                yield self._latest + self._quiet - _LAG if goes_on else None
            asked = time.monotonic()

    def rest(self) -> Iterator[Step]:
        return self._in_order(self._leaps.release())

    def _is_live(self) -> bool:
        return self._latest > (-math.inf if self._follows else time.time() - self._quiet - _DAY)

    def _in_order(self, believed: list[Events]) -> Iterator[Step]:
        """The events, with the end of each batch in its place among them."""
        for events in believed:
            assert events.t is not None
            if (latest := float(events.t.max())) > self._latest:
                self._latest, self._quiet = latest, 0.0
            self._held = 0.0
            while self._ends and self._ends[0].row < events.rows[0]:
                yield self._ends.popleft()
            yield events
        while self._ends and not self._leaps.held:
            yield self._ends.popleft()
