"""The Quix sink: it learns each partition's messages once, and saves before Quix commits."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import Any

from quixstreams.sinks import BaseSink

from .._checks import mergeable
from ._learner import Job, Tally
from ._messages import Message
from ._schema import Schema


class Sink(BaseSink):
    """A Quix Streams sink that keeps one estimator for each partition in a directory that workers share.

    Pass it to `StreamingDataFrame.sink`, and get the result from `read`. Steps before the sink may filter,
    change or expand messages, provided that they do the same on a replay and do not repartition.

    Give the application a `consumer_group` that serves nothing else, and `auto_offset_reset="earliest"`. Give
    its topic `value_deserializer="bytes"`, so that broken JSON reaches the sink and is counted. Restart the
    application when it exits on a commit error.

    Quix calls a sink only when messages come, so it cannot tell a quiet partition from one that is behind.
    Unlike `run`, it neither moves the clock of a quiet topic nor lets a missing worker be noticed, and alerts
    wait for the partition whose latest message is oldest.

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
        The field with the event time, an epoch number or text. By default, the message's timestamp is used.
    weight
        The field with each message's weight. A dotted name, here and in `label`, `time`, `on` and `by`,
        reaches into nested records.
    input_format
        What a value that is bytes holds: `"jsonl"` (a JSON object, the default), `"lines"` (the text itself),
        `"syslog"`, `"access"` or `"logfmt"`. Any other value is taken to be a record already.
    pattern
        Instead of a format, a regular expression whose named groups are the fields.

    """

    def __init__(
        self,
        estimator: Any,
        directory: str | os.PathLike[str],
        *,
        label: str | None = None,
        time: str | None = None,
        weight: str | None = None,
        input_format: str | None = None,
        pattern: str | None = None,
    ) -> None:
        super().__init__()
        schema = Schema(label, time, weight, input_format, pattern)
        self._job = Job(mergeable(estimator, label), Path(directory).absolute(), schema, Tally())
        self._pending: dict[tuple[str, int], list[Message]] = {}
        # In a rebalance Quix flushes from a thread, which it leaves running if that takes too long.
        self._flushing = threading.Lock()

    def add(
        self, value: Any, key: Any, timestamp: int, headers: Any, topic: str, partition: int, offset: int
    ) -> None:
        """Keep a message until the next checkpoint."""
        self._pending.setdefault((topic, partition), []).append((offset, value, timestamp))

    def flush(self) -> None:
        """Learn the messages that no checkpoint holds yet, and save."""
        pending, self._pending, job = self._pending, {}, self._job
        with self._flushing:
            for key, learner in list(job.learners.items()):
                if learner.partition.newest() != learner.saved:  # another worker has it now
                    del job.learners[key]
            for key, messages in pending.items():
                learner = job.learner(*key)
                del job.learners[key]  # until it is saved, so that a failure leaves nothing half learned
                learner.learn(messages)
                learner.save()
                learner.beat()
                job.learners[key] = learner

    def setup(self) -> None:
        """Drop what a failed run left unsaved; Quix will deliver it again."""
        self._pending = {}

    def on_paused(self) -> None:
        """Drop unsaved messages; Quix will deliver them again."""
        self._pending = {}
