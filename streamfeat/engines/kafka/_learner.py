"""Learning each partition's messages once, for the worker and the sink alike."""

from __future__ import annotations

import dataclasses
import logging
import math
import time
from collections import Counter
from pathlib import Path

from ..._base.contract import Estimator
from ..._base.forgetting import is_future
from ..._records import Events, Leaps
from ...storage import load
from ._directory import Partition, join, partitions
from ._kinds import Kinds
from ._messages import MALFORMED, Decoder, Landmarks, Message
from ._progress import Heartbeat
from ._schema import Schema

logger = logging.getLogger("streamfeat.engines.kafka")

_RELISTEN = 1.0  # seconds, at least, between two readings of all the heartbeats
_MOVES = 16  # how many of its clock's moves a heartbeat keeps


@dataclasses.dataclass
class Tally:
    """What this process has done, over all partitions. Times are epoch seconds."""

    has_joined: bool = False  # whether the directory is set up
    read: int = 0
    left_out: int = 0
    late: int = 0
    event_time: float = -math.inf
    saved_at: float | None = None
    lags: dict[tuple[str, int], int] = dataclasses.field(default_factory=dict)  # of the partitions it has now


class Job:
    """What the partitions of one directory share in this process. Creating it sets the directory up."""

    def __init__(self, estimator: Estimator, directory: Path, schema: Schema, tally: Tally) -> None:
        self.directory, self.tally = directory, tally
        self.decoder = Decoder(estimator, schema)
        base = join(directory, estimator, dataclasses.asdict(schema))
        tally.has_joined = True
        self.kinds = Kinds(directory, base) if estimator._traits.takes == "rows" else None
        self._blank, self._base_clock = base.clone(), base._now()
        self.learners: dict[tuple[str, int], PartitionLearner] = {}
        self.landmarks: dict[str, Landmarks] = {}  # they outlast a learner, which a failure discards
        self._heard: dict[str, Heartbeat | None] = {}
        self._heard_at = -math.inf

    def blank(self) -> Estimator:
        return self._blank._partition() if self._blank._traits.alerts else self._blank.clone()

    def open(self, path: Path) -> Estimator:
        estimator: Estimator = load(path, **self._blank._callables())
        return estimator

    def learner(self, topic: str, number: int) -> PartitionLearner:
        """The partition's learner. It starts again from the directory if another worker has gone further."""
        partition, learner = Partition(self.directory, topic, number), self.learners.get((topic, number))
        if learner is None or (partition.newest() or partition.start).offset > learner.offset:
            learner = self.learners[topic, number] = PartitionLearner(self, partition)
        return learner

    def clocks(self, but: str) -> list[tuple[float, float]]:
        """When the clock of each other partition, and of the starting counts, last moved, and to where."""
        if time.monotonic() > self._heard_at + _RELISTEN:
            self._heard = {partition.name: partition.heartbeat() for partition in partitions(self.directory)}
            self._heard_at = time.monotonic()
        moves = {name: (beat.moved, beat.clock) for name, beat in self._heard.items() if beat}
        moves |= {learner.partition.name: learner.last_move for learner in self.learners.values()}
        return [(-math.inf, self._base_clock), *(move for name, move in moves.items() if name != but)]


class PartitionLearner:
    """One partition's estimator, which holds exactly the messages before `offset` once nothing waits."""

    def __init__(self, job: Job, partition: Partition) -> None:
        self.partition, self._job = partition, job
        self.saved, self._counts = partition.load(job.open) or (partition.start, job.blank())
        self.offset = self.saved.offset
        self._heartbeat = partition.heartbeat() or Heartbeat(alive=time.time())
        self.last_move = (self._heartbeat.moved, self._heartbeat.clock)
        self._note_clock()
        self._leaps = Leaps.of(self._counts, self._set_aside)
        self.waits_since = math.inf  # by the monotonic clock, while a leap waits for the rows after it
        self._future_seen = math.inf  # the machine's time at the latest message from the future
        self._is_first = True
        self._left_out = _LeftOut()

    def learn(self, messages: list[Message]) -> None:
        """Learn those messages that are new."""
        job = self._job
        self._check_order(messages)
        if messages[0][0] < self.offset:
            messages = [message for message in messages if message[0] >= self.offset]
        if not messages:
            return
        events = job.decoder.events(messages, self._reject)
        if job.kinds is not None:
            events = job.kinds.conform(events, self._reject)
        if events.t is not None and is_future(events.t.max(initial=0)) and not is_future(self._leaps.now):
            self._consult_others()
        self._teach(self._leaps.screen(events))
        self.offset = messages[-1][0] + 1
        self._left_out.among += len(messages)
        job.tally.read += len(messages)

    def release(self) -> None:
        """Judge a leap that waits by the rows that have come."""
        self._teach(self._leaps.release())

    def save(self) -> None:
        if self.offset > self.saved.offset:
            self.release()
            n_malformed = self.saved.n_malformed + self._left_out.counts.total()
            reached = self.saved._replace(offset=self.offset, n_malformed=n_malformed)
            self._left_out.report(self.partition.name)
            self.partition.save(self._counts, reached)
            self.saved, self._left_out, self._job.tally.saved_at = reached, _LeftOut(), time.time()

    def beat(self, timeout: float = math.inf, lag: int | None = None, as_of: float = -math.inf) -> None:
        """Report that the worker is alive, and that at the machine's time `as_of` it had `lag` to read."""
        moves, caught_up = self._heartbeat.moves, self._heartbeat.caught_up
        if self.last_move[1] > self._heartbeat.clock:
            moves = (*moves, self.last_move)[-_MOVES:]
        if lag == 0 and self.offset == self.saved.offset:
            caught_up = as_of
        self._heartbeat = Heartbeat(time.time(), timeout, lag, caught_up, moves)
        self.partition.beat(self._heartbeat)

    def _check_order(self, messages: list[Message]) -> None:
        name = self.partition.name
        landmarks = self._job.landmarks.setdefault(name, Landmarks(self._job.decoder.fingerprint))
        if (offset := landmarks.contradiction(messages)) is not None:
            raise ValueError(
                f"the offsets of {name} went backwards, and {offset} is not the message that it was: the "
                "topic was created anew or cut back; use a new directory"
            )
        if self._is_first and messages[0][0] > self.offset:
            logger.warning(
                "%s: offsets %d to %d never arrived. A filter, transaction or compaction explains that; else "
                "Kafka deleted them, or a sink's consumer group began late or also serves another directory",
                *(name, self.offset, messages[0][0] - 1),
            )
        self._is_first = False

    def _consult_others(self) -> None:
        """Times from the future are judged as those of the whole stream, of which this is only a part."""
        others = self._job.clocks(but=self.partition.name)
        if self._leaps.now == -math.inf:
            self._leaps.now = max(clock for _, clock in others)
        if any(moved > self._future_seen and not is_future(clock) for moved, clock in others):
            self.release()
            self._leaps.interrupt()
        self._future_seen = time.time()

    def _teach(self, batches: list[Events]) -> None:
        counts, tally = self._counts, self._job.tally
        late = counts.n_late
        for events in batches:
            events.teach(counts, self._reject, MALFORMED)
        tally.late += counts.n_late - late
        self._note_clock()
        if batches or not self._leaps.held:
            self.waits_since = math.inf
        if self._leaps.held:
            self.waits_since = min(self.waits_since, time.monotonic())

    def _note_clock(self) -> None:
        if (clock := self._counts._now()) > self.last_move[1]:
            self.last_move = (time.time(), clock)
        self._job.tally.event_time = max(self._job.tally.event_time, clock)

    def _reject(self, offset: int, error: Exception) -> None:
        self._left_out.add("skipped %d malformed", 1, offset, f"{type(error).__name__}: {error}")
        self._job.tally.left_out += 1

    def _set_aside(self, events: Events, reason: str) -> None:
        self._left_out.add("set aside %d", len(events), int(events.rows[0]), f"its time is {reason}")
        self._job.tally.left_out += len(events)


class _LeftOut:
    """The messages since the last checkpoint that were not learned, by what was done with them."""

    def __init__(self) -> None:
        self.among = 0
        self.counts: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}

    def add(self, fate: str, n: int, offset: int, cause: str) -> None:
        self.counts[fate] += n
        self._first[fate] = min((offset, cause), self._first.get(fate, (offset, cause)))

    def report(self, source: str) -> None:
        for fate, n in self.counts.items():
            message = f"%s: {fate} of %d messages, first at offset %d: %.400s"
            logger.warning(message, source, n, self.among, *self._first[fate])
