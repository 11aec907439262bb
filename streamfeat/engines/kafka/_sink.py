"""The Quix sink: it learns each partition's messages once, and saves before Quix commits."""

from __future__ import annotations

import inspect
import json
import logging
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple

from quixstreams.sinks import BaseSink

from .._records import Fields
from ._directory import Partition, Progress, join

logger = logging.getLogger("streamfeat.engines.kafka")

# What a message can make a parser or tokenizer raise. Lack of memory or disk is not the message's fault.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class _Message(NamedTuple):
    offset: int
    value: Any
    timestamp: int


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
        The field with the event time, in epoch seconds or ISO 8601. By default, the message's timestamp.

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
        self._blank = estimator.clone()
        self._directory = Path(directory).absolute()
        settings = {
            name: getattr(estimator, name, None) for name in inspect.signature(type(estimator)).parameters
        }
        self._callables = {name: value for name, value in settings.items() if callable(value)}
        join(self._directory, estimator, self._callables, {"label": label, "time": time})
        self._pending: dict[tuple[str, int], list[_Message]] = {}
        # Each entry equals a checkpoint on disk, and is only there to spare loading it.
        self._held: dict[tuple[str, int], tuple[Progress, Any]] = {}
        # In a rebalance Quix flushes from a thread, which it leaves running if that takes too long.
        self._flushing = threading.Lock()

    def add(
        self, value: Any, key: Any, timestamp: int, headers: Any, topic: str, partition: int, offset: int
    ) -> None:
        """Keep a message until the next checkpoint."""
        self._pending.setdefault((topic, partition), []).append(_Message(offset, value, timestamp))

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

    def _checkpoint(self, key: tuple[str, int], messages: list[_Message]) -> None:
        partition = Partition(self._directory, *key)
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

    def _learn(self, estimator: Any, messages: list[_Message], source: str) -> int:
        """Learn the messages that can be learned; report the others, and return their number."""
        n_malformed, first = 0, ""
        for offset, value, timestamp in messages:
            try:
                self._fields.learn(
                    estimator, self._record(value), timestamp / 1000 if timestamp >= 0 else None
                )
            except _MALFORMED as error:
                n_malformed += 1
                first = first or f"offset {offset}: {type(error).__name__}: {error}"
        if n_malformed:
            logger.warning(
                "%s: skipped %d malformed of %d messages, first at %.400s",
                source,
                n_malformed,
                len(messages),
                first,
            )
        return n_malformed

    def _record(self, value: Any) -> Any:
        record = json.loads(value) if isinstance(value, bytes) else value
        if record is None:
            raise ValueError("the message has no value")
        # These could be learned but not saved, which would stall the partition for good.
        document = record.get(self._fields.on) if isinstance(record, dict) else record
        if isinstance(document, list) and any(token is None or token != token for token in document):
            raise ValueError("a token is null or NaN")
        return record
