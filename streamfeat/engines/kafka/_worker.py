"""A whole worker: its settings, its checks at the start, and its consumer."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from time import time as machine_time
from typing import Any

from confluent_kafka import Consumer

from ..._base import checks, signals
from ..._base.contract import Estimator
from .._checks import mergeable
from . import _broker, _consumer
from ._directory import Partition, own_group
from ._learner import Job, Tally
from ._progress import Heartbeat
from ._schema import Schema
from ._topic import Topic

# With librdkafka's own second, a worker that has emptied its queue would sit idle behind a backlog.
_DEFAULTS = {"fetch.queue.backoff.ms": 10}
_FIXED = {"enable.auto.commit": False, "auto.offset.reset": "earliest", "enable.partition.eof": True}


def run(
    estimator: Any,
    *,
    broker: str,
    topic: str,
    directory: str | os.PathLike[str],
    group: str | None = None,
    label: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    input_format: str | None = None,
    pattern: str | None = None,
    checkpoint_interval: float = 5.0,
    config: Mapping[str, Any] | None = None,
    start: Mapping[int, int] | None = None,
) -> None:
    """Learn a topic's messages until SIGINT, SIGTERM or SIGHUP. Call it from a process's main thread.

    Workers with the same `directory` share the topic's partitions, and `read` gives their result.

    Parameters
    ----------
    estimator
        Gives the settings, and is left as it is. Its `on` names the field with the text. The counts that it
        holds when the directory is first used count once. Later workers pass the same or an empty one.
    broker
        `HOST:PORT`, or several joined by commas.
    topic
        It must exist. It is read from its earliest message.
    directory
        Where the state is kept. It is created if need be.
    group
        The consumer group, which must serve no other directory. By default it is the `group.id` in `config`,
        or else one of the directory's own, whose name starts with `streamfeat-`.
    label, time, weight, input_format, pattern
        How a message is read, as for `Sink`.
    checkpoint_interval
        Seconds between saves.
    config
        Further librdkafka properties, such as `{"security.protocol": "ssl"}` or `oauth_cb`.
    start
        For each partition's number, the first offset to learn, where `estimator` already holds the messages
        before it. It has no effect on a partition that has a checkpoint.

    Raises
    ------
    ConnectionError
        If the broker does not answer at first. Later outages are waited out.
    PermissionError
        If the broker refuses the worker's credentials, or a permission is missing.
    ValueError
        If `config` cannot work, the topic is missing or was created anew, or its offsets or the group's show
        that the directory is not theirs.

    """
    source = Source(broker, topic, group, config or {}, start or {})
    schema = Schema(label, time, weight, input_format, pattern)
    Worker(mergeable(estimator, label), source, schema, Path(directory), checkpoint_interval).run()


@dataclasses.dataclass(frozen=True)
class Source:
    """Where a worker's messages come from, in the terms of `run`."""

    broker: str
    topic: str
    group: str | None = None
    config: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    start: Mapping[int, int] = dataclasses.field(default_factory=dict)

    def named_group(self) -> str | None:
        configured = self.config.get("group.id", self.group)
        if self.group not in (None, configured):
            raise ValueError(f"the group is named twice, as {self.group!r} and in config as {configured!r}")
        if not (configured is None or (isinstance(configured, str) and configured)):
            raise ValueError(f"group must be a name, got {configured!r}")
        return configured


class Worker:
    """Creating one checks its arguments, and neither connects nor writes."""

    def __init__(
        self, estimator: Estimator, source: Source, schema: Schema, directory: Path, interval: float
    ) -> None:
        self.tally = Tally()
        self._estimator, self._schema, self._directory = estimator, schema, directory.absolute()
        self._interval = checks.amount("checkpoint_interval", interval)
        self._properties = _broker.properties(source.broker, source.config)
        self._topic, self._group = source.topic, source.named_group()
        self._start = {n: checks.integer(f"start[{n!r}]", offset, 0) for n, offset in source.start.items()}
        self._is_over = False
        self._refusal: Exception | None = None
        schema.parser(estimator)

    def run(self) -> None:
        with contextlib.ExitStack() as stack:
            broker = _broker.Broker(self._properties, self._topic, lambda: self._is_over)
            stack.callback(broker.close)
            topic = Topic(broker, self._directory)
            broker.at_start(lambda: topic.check_ends(self._start))
            if group := self._group:
                with contextlib.closing(self._consumer(group)) as asking:
                    broker.at_start(lambda: topic.check_group(asking, group, self._start))
            job = Job(self._estimator, self._directory, self._schema, self.tally)
            self._prepare(job, topic.numbers)
            stack.enter_context(signals.handling(self._end))
            consumer = self._consumer(group or own_group(self._directory))
            stack.callback(consumer.close)
            loop = _consumer.Loop(consumer, topic, job, self._interval, cooperative=self._is_cooperative())
            loop.run(lambda: self._is_over)
        if self._refusal is not None:
            raise self._refusal

    def _end(self, *_: object) -> None:
        self._is_over = True

    def _consumer(self, group: str) -> Any:
        own = {"group.id": group, "on_commit": self._on_commit}
        return _broker.client(Consumer, _DEFAULTS | self._properties | _FIXED | own)

    def _on_commit(self, error: Any, partitions: Any) -> None:
        """A commit is the first to tell that a permission is gone; a heartbeat only times out."""
        self._properties.get("on_commit", lambda *_: None)(error, partitions)
        try:
            if error is not None:
                _broker.raise_if_lasting(error)
        except (PermissionError, ValueError) as refusal:
            self._refusal, self._is_over = refusal, True

    def _is_cooperative(self) -> bool:
        """Whether the group hands over partitions one by one, which takes other calls."""
        settings = map(self._properties.get, ("partition.assignment.strategy", "group.protocol"))
        return any(str(value).strip().lower() in ("cooperative-sticky", "consumer") for value in settings)

    def _prepare(self, job: Job, numbers: list[int]) -> None:
        """Enter every partition in the directory, so that a reader misses one that no worker ever takes."""
        for number in numbers:
            partition = Partition(self._directory, self._topic, number)
            if number in self._start and partition.newest() is None:
                partition.save(job.blank(), partition.start._replace(offset=self._start[number]))
            if partition.heartbeat() is None:
                partition.beat(Heartbeat(machine_time(), _consumer.timeout(self._interval)))
