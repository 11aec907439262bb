"""A worker's loop: it reads the partitions that its group gives it, and saves them at intervals.

The directory alone says where a partition goes on. Offsets are committed only for the tools that watch a
group's lag, so a commit that fails or comes late changes no count.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition

from ._broker import raise_if_lasting
from ._learner import Job, PartitionLearner, logger
from ._messages import Message
from ._topic import Topic

_BATCH = 5_000  # messages that are learned at once
_GATHERING = 0.1  # seconds for which a batch waits to fill; those below are seconds too
_LEAP_WAIT = 1.0
_HEARTBEAT = 5.0  # at most, between two
# A partition of Alerts keeps only its latest events for `show`, so it is saved before they are pushed out.
_MOST_UNSAVED_ALERTS = 50_000


def timeout(interval: float, delay: float = 0.0) -> float:
    """The seconds without a heartbeat after which a worker is missing, if a checkpoint takes `delay`."""
    return max(3 * min(interval, _HEARTBEAT), _HEARTBEAT) + 2 * delay


class Loop:
    def __init__(self, consumer: Any, topic: Topic, job: Job, interval: float, *, cooperative: bool) -> None:
        self._consumer, self._topic, self._job, self._interval = consumer, topic, job, interval
        self._assign = consumer.incremental_assign if cooperative else consumer.assign
        self._owned: dict[int, PartitionLearner] = {}
        self._batch: dict[int, list[Message]] = defaultdict(list)
        # Where each partition was last seen to end. Past its last message may lie a transaction's markers.
        self._seen_end: dict[int, int] = {}
        self._save_due = self._beat_due = time.monotonic() + min(interval, _HEARTBEAT)
        self._save_delay = 0.0
        self._most_unsaved = _MOST_UNSAVED_ALERTS if job.blank()._traits.alerts else math.inf
        self._is_cut_off = False

    def run(self, is_over: Callable[[], bool]) -> None:
        self._consumer.subscribe([self._topic.name], on_assign=self._take, on_revoke=self._give_up)
        try:
            while not is_over():
                self._receive()
                self._learn()
                self._keep_schedule()
            self._checkpoint(save=True, is_last=True)
        finally:
            # Closing the consumer revokes them, and after a failure they may be half learned.
            self._owned.clear()
            self._batch.clear()

    def _receive(self) -> None:
        # `consume` may mix messages from before and after a rebalance, so they are taken one by one.
        poll, batch, deadline = self._consumer.poll, self._batch, time.monotonic() + _GATHERING
        for _ in range(_BATCH):
            if (message := poll(0)) is None:
                message = poll(max(0, deadline - time.monotonic()))
            if message is None:
                return
            if (error := message.error()) is None:
                batch[message.partition()].append((message.offset(), message.value(), message.timestamp()[1]))
            elif error.code() == KafkaError._PARTITION_EOF:
                self._seen_end[message.partition()] = message.offset()
            else:
                raise_if_lasting(error)
                logger.warning("%s", error.str())

    def _learn(self) -> None:
        while self._batch:
            number, messages = self._batch.popitem()
            self._owned[number].learn(messages)

    def _keep_schedule(self) -> None:
        now, learners = time.monotonic(), self._owned.values()
        for learner in learners:
            if now > learner.waits_since + _LEAP_WAIT:
                learner.release()
        is_full = any(learner.offset - learner.saved.offset > self._most_unsaved for learner in learners)
        due = min(self._save_due, self._beat_due)
        # A save would cut short a leap's wait for the rows that judge it.
        if any(learner.waits_since < math.inf for learner in learners):
            due += _LEAP_WAIT
        if now >= due or is_full:
            self._checkpoint(save=is_full or now >= self._save_due)

    def _checkpoint(self, *, save: bool, is_last: bool = False) -> None:
        """Save and report, unless the broker cannot confirm that the topic is still the same."""
        as_of, start = time.time(), time.monotonic()
        self._beat_due = start + min(self._interval, _HEARTBEAT)
        if (ends := self._ends()) is None:
            return
        if save:
            self._save_due = start + self._interval
            for learner in self._owned.values():
                learner.save()
            self._commit()
            self._save_delay = time.monotonic() - start
        patience = 0.0 if is_last else timeout(self._interval, self._save_delay)
        lags = {}
        for number, learner in self._owned.items():
            position = max(learner.offset, self._seen_end.get(number, 0))
            lag = lags[self._topic.name, number] = max(0, ends[number] - position)
            learner.beat(patience, lag, as_of)
        self._job.tally.lags = lags
        # Learning gets its turn, however long a checkpoint takes.
        earliest = time.monotonic() + min(self._interval, _HEARTBEAT) / 2
        self._save_due, self._beat_due = max(self._save_due, earliest), max(self._beat_due, earliest)

    def _ends(self) -> dict[int, int] | None:
        try:
            ends = self._topic.ends()
        except KafkaException as error:
            if not self._is_cut_off:
                logger.warning("cannot save until the broker answers: %s", error.args[0].str())
            self._is_cut_off = True
            return None
        self._is_cut_off = False
        return ends

    def _commit(self) -> None:
        saved = [learner.saved for learner in self._owned.values() if learner.saved.offset]
        if offsets := [TopicPartition(part.topic, part.partition, part.offset) for part in saved]:
            with contextlib.suppress(KafkaException):  # the next checkpoint commits again
                self._consumer.commit(offsets=offsets, asynchronous=True)

    def _take(self, _: Any, assigned: list[Any]) -> None:
        for entry in assigned:
            learner = self._owned[entry.partition] = self._job.learner(entry.topic, entry.partition)
            self._seen_end.pop(entry.partition, None)
            entry.offset = learner.offset or OFFSET_BEGINNING
        self._assign(assigned)
        self._job.learners = {(self._topic.name, number): learner for number, learner in self._owned.items()}
        self._beat_due = 0.0

    def _give_up(self, _: Any, revoked: list[Any]) -> None:
        """Also called for partitions that were lost. The learners are kept, since most come back at once."""
        if self._owned:
            self._learn()
            self._checkpoint(save=True)
        for entry in revoked:
            self._owned.pop(entry.partition, None)
