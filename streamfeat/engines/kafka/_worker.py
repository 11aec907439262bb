"""A whole worker: a Quix application around the sink, which rejoins its group after a Kafka error."""

from __future__ import annotations

import os
import re
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition
from quixstreams import Application
from quixstreams.checkpointing.exceptions import InvalidStoredOffset
from quixstreams.exceptions import PartitionAssignmentError
from quixstreams.kafka import ConnectionConfig
from quixstreams.kafka.exceptions import BaseKafkaException
from quixstreams.models.topics.exceptions import TopicNotFoundError

from ..._base import checks
from .._records import Fields
from ._directory import Partition
from ._sink import Sink, logger

_TIMEOUT = 15.0
_MOST_PENDING = 100_000  # bounds the memory that messages take between checkpoints
_NO_TELEMETRY = {"enable.metrics.push": False}
# Quix gives up on these, though they only mean that the group or the broker has changed under it.
_PASSING = (
    KafkaException,
    BaseKafkaException,
    InvalidStoredOffset,
    PartitionAssignmentError,
    TopicNotFoundError,
)


class _Application(Application):
    told_to_stop = False

    def stop(self, fail: bool = False) -> None:
        self.told_to_stop |= not fail
        super().stop(fail)


def run(
    estimator: Any,
    *,
    broker: str,
    topic: str,
    directory: str | os.PathLike[str],
    group: str = "streamfeat",
    label: str | None = None,
    time: str | None = None,
    checkpoint_interval: float = 5.0,
    config: Mapping[str, Any] | None = None,
    start: Mapping[int, int] | None = None,
) -> None:
    """Learn a topic's JSON messages until SIGINT or SIGTERM. Call it from a process's main thread.

    Workers with the same `group` and `directory` share the topic's partitions.

    Parameters
    ----------
    estimator, directory, label, time
        As for `Sink`. The estimator's `on` names the field with the text.
    broker
        `HOST:PORT`, or several joined by commas.
    topic
        It must exist. It is read from its earliest message.
    group
        The consumer group. Each directory needs its own.
    checkpoint_interval
        Seconds between saves.
    config
        Further librdkafka properties, such as `{"security.protocol": "ssl"}`.
    start
        For each partition's number, the first offset to learn, where `estimator` already holds the messages
        before it. It has no effect on a partition that has a checkpoint.

    Raises
    ------
    ConnectionError
        If the broker does not answer at first. Later outages are waited out.
    ValueError
        If the topic is missing, or its offsets or the group's show that the directory is not theirs.

    """
    Fields(estimator, label, time)  # refuses the estimator before any wait for a broker
    interval = checks.amount("checkpoint_interval", checkpoint_interval)
    if not (
        isinstance(broker, str) and all(re.fullmatch(r"\s*\S+:\d+\s*", part) for part in broker.split(","))
    ):
        raise ValueError(f"broker must be HOST:PORT, or several joined by commas, got {broker!r}")
    if not (isinstance(group, str) and group):
        raise ValueError(f"group must be a name, got {group!r}")
    first = {
        number: checks.integer(f"start[{number!r}]", offset, 0) for number, offset in (start or {}).items()
    }
    properties = {**_NO_TELEMETRY, **(config or {}), "bootstrap.servers": broker}
    with tempfile.TemporaryDirectory() as unused:

        def application() -> _Application:
            return _Application(
                ConnectionConfig.from_librdkafka_dict(properties, ignore_extras=True),
                consumer_group=group,
                auto_offset_reset="earliest",
                commit_interval=interval,
                commit_every=_MOST_PENDING,
                consumer_extra_config=dict(properties),
                producer_extra_config=dict(_NO_TELEMETRY),
                state_dir=unused,  # Quix creates one even where it keeps no state
                loglevel=None,
                auto_create_topics=False,
                request_timeout=_TIMEOUT,
                broker_availability_timeout=0,
            )

        deadline = monotonic() + _TIMEOUT
        while True:
            try:
                _check_offsets(application(), topic, Path(directory), first)
                break
            except KafkaException as error:
                cause = error.args[0].str()
                if error.args[0].code() == KafkaError._INVALID_ARG:
                    raise ValueError(f"librdkafka refuses config: {cause}") from None
                if monotonic() >= deadline:
                    raise ConnectionError(f"cannot read {topic!r} from Kafka at {broker}: {cause}") from None
                sleep(0.5)  # a new broker or topic refuses until it has chosen its leaders
        sink = Sink(estimator, directory, label=label, time=time)
        for number, offset in first.items():
            partition = Partition(Path(directory), topic, number)
            if partition.newest() is None:
                partition.save(estimator.clone(), partition.start._replace(offset=offset))
        while not _consume(application(), topic, sink):
            sleep(1)


def _consume(app: _Application, topic: str, sink: Sink) -> bool:
    """Run until told to stop, which gives true, or until an error from Kafka."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        # Bytes, since a message that Quix fails to parse never reaches the sink to be counted.
        app.dataframe(app.topic(topic, value_deserializer="bytes")).sink(sink)
        app.run()
    except _PASSING as error:
        logger.warning("left the consumer group; unsaved messages will be read again: %s", error)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return app.told_to_stop


def _check_offsets(app: Application, topic: str, directory: Path, start: dict[int, int]) -> None:
    """Refuse to run where messages would be passed over unseen. Normally committed <= saved <= end."""
    with app.get_consumer(auto_commit_enable=False) as consumer:
        topics = consumer.list_topics(timeout=_TIMEOUT).topics
        if topic not in topics:
            raise ValueError(f"the broker has no topic {topic!r}; create it first")
        numbers = topics[topic].partitions
        if unknown := start.keys() - numbers.keys():
            raise ValueError(f"start names partition {unknown.pop()!r}, which {topic!r} does not have")
        # Other workers may be running, so the three are read in this order, the lowest first.
        for committed in consumer.committed([TopicPartition(topic, number) for number in numbers], _TIMEOUT):
            number, name = committed.partition, f"{topic}-{committed.partition}"
            newest = Partition(directory, topic, number).newest()
            saved = newest.offset if newest else start.get(number, 0)
            earliest, end = consumer.get_watermark_offsets(committed, timeout=_TIMEOUT)
            if committed.offset > max(saved, earliest):
                raise ValueError(
                    f"group {app.config.consumer_group!r} has read {name} up to offset {committed.offset}, "
                    f"but {directory} holds it only up to {saved}; use a new group to read what is missing"
                )
            if saved > end:
                raise ValueError(
                    f"{name} ends at offset {end}, but {directory} carries on from {saved}; "
                    "if the topic was created anew, use a new directory"
                )
