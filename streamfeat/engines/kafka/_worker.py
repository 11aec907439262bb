"""A whole worker: a Quix application around the sink, which rejoins its group after an error that passes."""

from __future__ import annotations

import contextlib
import os
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from time import sleep
from typing import Any

from confluent_kafka import KafkaException
from quixstreams import Application
from quixstreams.checkpointing.exceptions import InvalidStoredOffset
from quixstreams.exceptions import PartitionAssignmentError
from quixstreams.kafka.exceptions import BaseKafkaException
from quixstreams.models.topics import TopicAdmin, TopicConfig, TopicManager

from ..._base import checks
from .._records import Fields
from . import _broker
from ._directory import Partition
from ._sink import Sink, logger
from ._watch import Watch

_TIMEOUT = 15.0
_MOST_PENDING = 100_000  # bounds the memory that messages take between checkpoints
# Quix gives up on these, though most only mean that the group or the broker has changed under it.
_FROM_KAFKA = (KafkaException, BaseKafkaException, InvalidStoredOffset, PartitionAssignmentError)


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
    """Learn a topic's JSON messages until SIGINT, SIGTERM or SIGHUP. Call it from a process's main thread.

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
    PermissionError
        If the broker refuses the worker's credentials, or a permission is missing.
    ValueError
        If `config` cannot work, the topic is missing or was created anew, or its offsets or the group's show
        that the directory is not theirs.

    """
    Fields(estimator, label, time)  # refuses the estimator before any wait for a broker
    interval = checks.amount("checkpoint_interval", checkpoint_interval)
    properties = _broker.properties(broker, config or {})
    if not (isinstance(group, str) and group):
        raise ValueError(f"group must be a name, got {group!r}")
    first = {
        number: checks.integer(f"start[{number!r}]", offset, 0) for number, offset in (start or {}).items()
    }
    with contextlib.closing(Watch(properties, topic, Path(directory).absolute(), _TIMEOUT)) as watch:
        watch.check_start(group, first)
        sink = _WatchedSink(watch, estimator, directory, label=label, time=time)
        for number, offset in first.items():
            partition = Partition(Path(directory), topic, number)
            if partition.newest() is None:
                partition.save(estimator.clone(), partition.start._replace(offset=offset))
        with tempfile.TemporaryDirectory() as unused, _ending_on_signals(watch.end), watch.meanwhile():
            while not watch.is_over:
                _consume(_Application(watch, properties, group, interval, unused), topic, sink)
                if not watch.is_over:
                    sleep(1)


class _Application(Application):
    def __init__(
        self, watch: Watch, properties: dict[str, Any], group: str, interval: float, state_dir: str
    ) -> None:
        broker = properties["bootstrap.servers"]
        super().__init__(
            broker,
            consumer_group=group,
            auto_offset_reset="earliest",
            commit_interval=interval,
            commit_every=_MOST_PENDING,
            consumer_extra_config=properties,
            producer_extra_config=_broker.without_consumer(properties),
            topic_manager=TopicManager(_KnownTopic(broker, watch.n_partitions), group),
            on_consumer_error=lambda *_: False,  # Quix would log a traceback before it raises
            state_dir=state_dir,  # Quix creates one even where it keeps no state
            loglevel=None,
            broker_availability_timeout=0,
        )
        self._watch = watch
        watch.on_end = self.stop

    def stop(self, fail: bool = False) -> None:
        if not fail:
            self._watch.end()
        super().stop(fail)


class _KnownTopic(TopicAdmin):
    """Quix would read the topic's settings, which takes a further permission, and use none of them here."""

    def __init__(self, broker: str, n_partitions: int) -> None:
        super().__init__(broker)
        self._known = TopicConfig(num_partitions=n_partitions, replication_factor=1)

    def inspect_topics(self, topic_names: list[str], timeout: float = 30) -> dict[str, TopicConfig | None]:
        return dict.fromkeys(topic_names, self._known)


class _WatchedSink(Sink):
    def __init__(self, watch: Watch, *arguments: Any, **fields: Any) -> None:
        super().__init__(*arguments, **fields)
        self._watch = watch

    def flush(self) -> None:
        self._watch.check()  # so that no message of another topic is saved, or passed over as a replay
        super().flush()


def _consume(app: _Application, topic: str, sink: Sink) -> None:
    """Run until told to stop, or until an error from Kafka."""
    # Bytes, since a message that Quix fails to parse never reaches the sink to be counted.
    app.dataframe(app.topic(topic, value_deserializer="bytes")).sink(sink)
    try:
        app.run()
    except _FROM_KAFKA as error:
        cause = error.__cause__ if isinstance(error, PartitionAssignmentError) else error
        if isinstance(cause, KafkaException | BaseKafkaException):
            _broker.raise_if_lasting(cause.args[0] if isinstance(cause, KafkaException) else cause.error)
        logger.warning("left the consumer group; unsaved messages will be read again: %s", cause or error)


@contextlib.contextmanager
def _ending_on_signals(end: Callable[[], None]) -> Iterator[None]:
    """Quix takes over SIGINT and SIGTERM as it runs, and never hands them back."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # not under nohup
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        for number in numbers:
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: end()))
        yield
