"""The guard against a wrong time, which would empty a window or fade all counts, and make later rows late.

A row *leaps* if it would move the clock by more than the estimator's shortest span. Only the rows after it
can tell a wrong time from a real gap, so a leap waits for them.

"""

from __future__ import annotations

import enum
import itertools
import math
import statistics
from collections.abc import Callable
from typing import Self

import numpy as np

from .._base.contract import Estimator
from .._base.forgetting import is_future
from .events import Events

BELIEVED = 100  # so many leaps into the future, with no other row between them, are no mistake
WITNESSES = 10  # so many rows must fall back from any other leap
_WITHOUT_SPAN = 86_400  # seconds, where times only pace the output


class _Verdict(enum.Enum):
    TAKEN = ""
    FUTURE = "more than five minutes ahead of this machine's clock"
    STRAY = "far ahead of the ten rows after it"


class Leaps:
    """Screens one stream, whose clock stands at `now`. `set_aside` gets events, and what their time is."""

    def __init__(self, span: float, now: float, set_aside: Callable[[Events, str], None]) -> None:
        self.span, self.now = span, now
        self._set_aside = set_aside
        self.waiting: list[Events] = []
        self._in_a_row = 0  # the latest rows that were set aside for lying in the future

    @classmethod
    def of(cls, estimator: Estimator, set_aside: Callable[[Events, str], None]) -> Self:
        return cls(estimator._traits.span or _WITHOUT_SPAN, estimator._now(), set_aside)

    @property
    def held(self) -> int:
        """How many events are waiting."""
        return sum(map(len, self.waiting))

    def screen(self, events: Events) -> list[Events]:
        """What may be learned now, in order. A leap that cannot be judged yet waits, with all after it."""
        if events.t is None:
            return [events]
        if not self.waiting:
            clock = np.maximum.accumulate(np.append(self.now, events.t))
            if not (np.diff(clock) > self.span).any():
                self.now = float(clock[-1])
                self._in_a_row *= not len(events)
                return [events]
        self.waiting.append(events)
        return self._decide(can_wait=True)

    def interrupt(self) -> None:
        """A sound row has come elsewhere in the stream, so the count of leaps into the future starts anew."""
        self._in_a_row = 0

    def release(self) -> list[Events]:
        """Judge all that waits by the rows that have come, and return what may be learned."""
        return self._decide(can_wait=False)

    def _decide(self, *, can_wait: bool) -> list[Events]:
        times = [seconds for events in self.waiting if events.t is not None for seconds in events.t.tolist()]
        # Each row's verdict, and whether the clock is then in the future. `teach` moves it there only for
        # the first event of a batch, so a batch is cut where either changes.
        verdicts, is_ahead = [], is_future(self.now)
        for i, seconds in enumerate(times):
            verdict: _Verdict | None = _Verdict.TAKEN
            if seconds - self.now > self.span:
                verdict = self._judge(times, i, can_wait)
            if verdict is None:
                break
            if verdict is _Verdict.TAKEN and seconds > self.now:
                self.now, is_ahead = seconds, is_future(seconds)
            self._in_a_row = self._in_a_row + 1 if verdict is not _Verdict.TAKEN and is_future(seconds) else 0
            verdicts.append((verdict, is_ahead))
        return self._carry_out(verdicts)

    def _judge(self, times: list[float], i: int, can_wait: bool) -> _Verdict | None:
        """What becomes of the leap at `i`; `None` if rows that are yet to come will tell."""
        if is_future(times[i]) and not is_future(self.now):
            ahead = sum(1 for _ in itertools.takewhile(is_future, times[i : i + BELIEVED]))
            in_a_row, is_open = self._in_a_row + ahead, i + ahead == len(times)
            if in_a_row < BELIEVED and is_open and can_wait:
                return None
            # A short stream may lie wholly in the future, as a simulation's does.
            is_all = is_open and self.now == -math.inf and in_a_row > 1
            if in_a_row < BELIEVED and not is_all:
                return _Verdict.FUTURE
        after = times[i + 1 : i + 1 + WITNESSES]
        gap = times[i] - max(after, default=-math.inf)
        if gap <= self.span:
            return _Verdict.TAKEN
        if len(after) < WITNESSES:
            return None if can_wait else _Verdict.TAKEN
        return _Verdict.STRAY if gap > _disorder(after) else _Verdict.TAKEN

    def _carry_out(self, verdicts: list[tuple[_Verdict, bool]]) -> list[Events]:
        """Part the waiting events by their verdicts. Those that have none go on waiting."""
        waiting, self.waiting, remaining = self.waiting, [], iter(verdicts)
        taken: list[Events] = []
        for events in waiting:
            groups: dict[tuple[_Verdict, bool], list[int]] = {}
            own = list(itertools.islice(remaining, len(events)))
            for i, verdict_and_side in enumerate(own):
                groups.setdefault(verdict_and_side, []).append(i)
            for (verdict, _), positions in groups.items():
                part = events if len(positions) == len(events) else events[np.array(positions)]
                if verdict is _Verdict.TAKEN:
                    taken.append(part)
                else:
                    self._set_aside(part, verdict.value)
            if len(own) < len(events):
                self.waiting.append(events[len(own) :])
        return taken


def _disorder(times: list[float]) -> float:
    """How far these rows usually fall back from each other.

    In a stream that is shuffled, or has its newest row first, falling back says nothing against a row.

    """
    latest = itertools.accumulate(times, max)
    return statistics.median(high - seconds for high, seconds in zip(latest, times, strict=True))
