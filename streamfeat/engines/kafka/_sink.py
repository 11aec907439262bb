"""The Quix sink: it learns each partition's messages once, and saves before Quix commits."""

from __future__ import annotations

import logging
import math
import os
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from quixstreams.sinks import BaseSink

from ..._base import horizon
from .._records import FAR, Event, Fields
from ._directory import Partition, Progress, any_clock, join
from ._kinds import Kinds
from ._messages import MALFORMED, Landmarks, Malformed, Message

logger = logging.getLogger("streamfeat.engines.kafka")


class Sink(BaseSink):
    """A Quix Streams sink that keeps one estimator a partition in a directory that workers share.

    Pass it to `StreamingDataFrame.sink`. A value is a record, or its JSON as bytes. Steps before the sink
    may filter, change or expand messages, if they do the same again on a replay and do not repartition.
    `streamfeat.engines.kafka.read` gives the result.

    Parameters
    ----------
    estimator
        Gives the settings, and is left as it is. The counts that it holds when the directory is first used
        are kept there, and count once. Later workers pass the same estimator or an empty one.
    directory
        Where the state is kept. It is created if need be.
    label
        The field with the label, for an estimator that takes one.
    time
        The field with the event time, an epoch number or text. By default, the message's timestamp.
        A dotted name, here and in `label`, `on` and `by`, reaches into nested records.

    """

    def __init__(
        self,
        estimator: Any,
        directory: str | os.PathLike[str],
        *,
        label: str | None = None,
        time: str | None = None,
    ) -> None:
        super().__init__()
        self._fields = Fields(estimator, label, time)
        self._directory = Path(directory).absolute()
        self._callables = estimator._callables()
        self._blank = estimator.clone()
        base = join(self._directory, estimator, {"label": label, "time": time})
        self._kinds = Kinds(self._directory, base) if self._fields.traits.takes == "rows" else None
        self._clock = -math.inf  # one that was found in the directory
        self._n_far = 0  # far-future messages that came before there was one
        self._landmarks: dict[tuple[str, int], Landmarks] = defaultdict(Landmarks)
        self._pending: dict[tuple[str, int], list[Message]] = {}
        # Each entry equals a checkpoint on disk, and is only there to spare loading it.
        self._held: dict[tuple[str, int], tuple[Progress, Any]] = {}
        # In a rebalance Quix flushes from a thread, which it leaves running if that takes too long.
        self._flushing = threading.Lock()

    def add(
        self, value: Any, key: Any, timestamp: int, headers: Any, topic: str, partition: int, offset: int
    ) -> None:
        """Keep a message until the next checkpoint."""
        self._pending.setdefault((topic, partition), []).append(Message(offset, value, timestamp))

    def flush(self) -> None:
        """Learn the messages that no checkpoint holds yet, and save."""
        pending, self._pending = self._pending, {}
        with self._flushing:
            for key, (reached, _) in list(self._held.items()):
                if Partition(self._directory, *key).newest() != reached:  # another worker has it now
                    del self._held[key]
            for key, messages in pending.items():
                self._checkpoint(key, messages)

    def setup(self) -> None:
        """Drop what a failed run left unsaved; Quix will deliver it again."""
        self._pending = {}

    def on_paused(self) -> None:
        """Drop unsaved messages; Quix will deliver them again."""
        self._pending = {}

    def _checkpoint(self, key: tuple[str, int], messages: list[Message]) -> None:
        partition = Partition(self._directory, *key)
        if (offset := self._landmarks[key].contradiction(messages, self._fields)) is not None:
            raise ValueError(
                f"the offsets of {partition.folder.name} went backwards, and {offset} is not the message "
                "that it was: the topic was created anew or cut back; use a new directory and group"
            )
        # Taken out until it is saved, so that a failure leaves no half-learned estimator behind.
        held = self._held.pop(key, None)
        reached, estimator = held or self._take_over(partition, messages[0].offset)
        if fresh := [message for message in messages if message.offset >= reached.offset]:
            n_malformed = reached.n_malformed + self._learn(estimator, fresh, partition.folder.name)
            reached = reached._replace(offset=fresh[-1].offset + 1, n_malformed=n_malformed)
            partition.save(estimator, reached)
        self._held[key] = reached, estimator

    def _take_over(self, partition: Partition, first: int) -> tuple[Progress, Any]:
        reached, estimator = partition.load(self._callables) or (partition.start, self._blank.clone())
        if first > reached.offset:
            logger.warning(
                "%s: offsets %d to %d never arrived. A filter, transaction or compaction explains that; else "
                "Kafka deleted them, or the consumer group began late or also serves another directory",
                partition.folder.name,
                reached.offset,
                first - 1,
            )
        return reached, estimator

    def _learn(self, estimator: Any, messages: list[Message], source: str) -> int:
        """Learn the messages that can be learned; report the others, and return their number."""
        malformed, far = Malformed(), []
        events: Iterable[tuple[int, Event]] = malformed.sift(messages, self._fields)
        in_future = horizon.is_far(estimator._now())
        if self._fields.traits.needs_time and estimator._now() == -math.inf:
            events = list(events)
            in_future = self._starts_in_future([horizon.is_far(event.seconds) for _, event in events])
        for offset, event in events:
            if horizon.is_far(event.seconds) and not in_future:
                far.append(offset)
                continue
            try:
                self._fields.learn(estimator, event if self._kinds is None else self._kinds.conform(event))
            except MALFORMED as error:
                malformed.add(offset, error)
        if malformed.first:
            skipped = "%s: skipped %d malformed of %d messages, first at offset %d: %.400s"
            logger.warning(skipped, source, malformed.n, len(messages), *malformed.first)
        if far:
            set_aside = "%s: set aside %d of %d messages for a time %s, first at offset %d"
            logger.warning(set_aside, source, len(far), len(messages), FAR, far[0])
        return malformed.n + len(far)

    def _starts_in_future(self, are_far: list[bool]) -> bool:
        """Whether a partition that has no clock yet belongs to a stream that lies wholly in the future."""
        if not any(are_far):
            return False
        if self._clock == -math.inf:
            self._clock = any_clock(self._directory, self._callables)
        if self._clock > -math.inf:
            return horizon.is_far(self._clock)
        self._n_far += sum(are_far)
        return all(are_far) and self._n_far > 1  # one message alone is no evidence
