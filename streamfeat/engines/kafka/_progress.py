"""How far a partition has been learned, and whether anyone is still learning it."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple


class _Saved(NamedTuple):
    topic: str
    partition: int
    offset: int
    n_malformed: int


class Progress(_Saved):
    """The state of one partition. It unpacks as `(topic, partition, offset, n_malformed)`.

    Attributes
    ----------
    topic, partition
        Which partition it is.
    offset
        All messages before this offset are saved.
    n_malformed
        How many of those were left out, because they could not be read or their time was not believed.
    age
        Seconds since the partition's worker was last alive and in touch with the broker.
    lag
        How many messages were waiting then, or `None` if that is not known.
    missing
        Whether that worker has stopped or is overdue, and no other has taken over. A `Sink` is heard of only
        when it saves, so it is never taken to be missing.

    """

    __module__ = "streamfeat.engines.kafka"  # pickles name the public path

    age: float = math.inf
    lag: int | None = None
    missing: bool = False


@dataclasses.dataclass(frozen=True)
class Heartbeat:
    """What a partition's worker last reported. Times are epoch seconds."""

    alive: float  # the machine's time at the report
    timeout: float = math.inf  # how long after that the worker is missing
    lag: int | None = None
    caught_up: float = -math.inf  # the machine's latest time at which every message was in the checkpoint
    moves: tuple[tuple[float, float], ...] = ()  # the machine's time and the event clock, at its last moves

    @property
    def moved(self) -> float:
        return self.moves[-1][0] if self.moves else -math.inf

    @property
    def clock(self) -> float:
        return self.moves[-1][1] if self.moves else -math.inf
