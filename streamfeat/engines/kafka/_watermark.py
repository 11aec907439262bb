"""The event time up to which a topic is known to be learned, also while no message comes."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Sequence

from ._progress import Heartbeat

_MARGIN = 1.0  # seconds, for messages that are on their way to the broker
_LIVE = 86_400  # a stream whose times are further from the machine's is a replay, in which no time passes


def _further(best: tuple[float, float], move: tuple[float, float]) -> tuple[float, float]:
    return move if move[1] > best[1] else best


def watermark(heartbeats: Sequence[Heartbeat], clocks: Iterable[float]) -> float:
    """The least time that each partition vouches for, given its heartbeat and the clock of its checkpoint.

    A partition that was caught up at some moment holds all its events from before what the whole stream had
    reached by then. So a quiet partition holds nothing back, and one that is behind, or has no worker, does.

    """
    moves = sorted(move for heartbeat in heartbeats for move in heartbeat.moves)
    leaders = list(itertools.accumulate(moves, _further))

    def stream_time(machine_time: float) -> float:
        if not (known := bisect.bisect(moves, (machine_time, math.inf))):
            return -math.inf
        moved, clock = leaders[known - 1]
        return clock + (machine_time - moved if abs(moved - clock) < _LIVE else 0)

    vouched = (stream_time(heartbeat.caught_up - _MARGIN) for heartbeat in heartbeats)
    return min(map(max, clocks, vouched), default=-math.inf)
