"""The guard against a time far in the future, which would empty a window or fade all counts, for good."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

E = TypeVar("E")

_DAY = 86_400


def is_far(seconds: float) -> bool:
    """Whether a time in epoch seconds is more than a day beyond this machine's."""
    return seconds > time.time() + _DAY


def screened(
    events: Iterable[E], seconds_of: Callable[[E], float], now: float, set_aside: Callable[[E], None]
) -> Iterator[E]:
    """The events, less each that would carry a clock at `now` from the past to the far future.

    A stream may lie wholly in the future, as a simulation's does. So while the clock has not started, at
    −inf, a far event waits for the next: if that is far too, or there is none, the stream is of that kind.

    """
    waiting: list[E] = []
    in_future = is_far(now)
    for event in events:
        if in_future:
            yield event
        elif not is_far(seconds := seconds_of(event)):
            if waiting:
                set_aside(waiting.pop())
            now = max(now, seconds)
            yield event
        elif now > -math.inf:
            set_aside(event)
        elif waiting:
            in_future = True
            yield from (waiting.pop(), event)
        else:
            waiting.append(event)
    yield from waiting
