"""What a worker asks the broker beside its messages, and which of Kafka's errors no wait can mend."""

from __future__ import annotations

import concurrent.futures
import logging
import re
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec
from pydantic import ValidationError
from quixstreams.kafka import ConnectionConfig

_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "a worker needs Read on the topic",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "a worker needs Read on the consumer group",
    KafkaError.CLUSTER_AUTHORIZATION_FAILED: "check the account's permissions",
    KafkaError.SASL_AUTHENTICATION_FAILED: "check the SASL settings",
    KafkaError.UNSUPPORTED_SASL_MECHANISM: "check sasl.mechanism",
    KafkaError._AUTHENTICATION: "check the SASL settings",
    KafkaError._SSL: "check the TLS settings",
}
_MISCONFIGURED = {
    *(KafkaError._INVALID_ARG, KafkaError._FATAL, KafkaError._BAD_COMPRESSION),
    *(KafkaError._NOT_IMPLEMENTED, KafkaError._UNSUPPORTED_FEATURE, KafkaError.UNSUPPORTED_VERSION),
    *(KafkaError.INVALID_SESSION_TIMEOUT, KafkaError.INVALID_GROUP_ID, KafkaError.TOPIC_EXCEPTION),
    *(KafkaError.INCONSISTENT_GROUP_PROTOCOL, KafkaError.GROUP_MAX_SIZE_REACHED),
    KafkaError.FENCED_INSTANCE_ID,
}
_NO_ID = "A" * 22  # a topic's id on a broker before Kafka 2.8: sixteen zeros, in base 64


def raise_if_lasting(error: Any) -> None:
    """Raise the `KafkaError` as a built-in exception, if trying again would only bring it back."""
    if error.code() in _DENIED:
        raise PermissionError(f"Kafka refuses this worker: {error.str()}; {_DENIED[error.code()]}") from None
    if error.code() in _MISCONFIGURED or error.fatal():
        refuser = "librdkafka refuses config" if error.code() == KafkaError._INVALID_ARG else "Kafka failed"
        raise ValueError(f"{refuser}: {error.str()}") from None


def properties(broker: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """librdkafka's properties, in the types in which Quix and its clients all take them."""
    if not (
        isinstance(broker, str) and all(re.fullmatch(r"\s*\S+:\d+\s*", part) for part in broker.split(","))
    ):
        raise ValueError(f"broker must be HOST:PORT, or several joined by commas, got {broker!r}")
    given = {"enable.metrics.push": False, **config, "bootstrap.servers": broker}
    if isinstance(wait := given.get("max.poll.interval.ms"), str):  # Quix does arithmetic on this one
        if not wait.strip().isdecimal():
            raise ValueError(f"max.poll.interval.ms must be a whole number, got {wait!r}")
        given["max.poll.interval.ms"] = int(wait)
    try:
        return given | ConnectionConfig.from_librdkafka_dict(given, ignore_extras=True).as_librdkafka_dict()
    except ValidationError as error:  # whose own text would show the value, which may be a secret
        first = error.errors()[0]
        raise ValueError(f"config {str(first['loc'][0]).replace('_', '.')}: {first['msg']}") from None


def without_consumer(properties: dict[str, Any]) -> dict[str, Any]:
    """The same connection for a client that reads no messages, and would warn of each consumer property."""
    kept = {name: value for name, value in properties.items() if name not in ("on_commit", "stats_cb")}
    return kept | {"log_level": 2, "enable.idempotence": False}  # idempotence needs a permission to write


class Broker:
    """Questions about one topic. Each raises `KafkaException` if there is no answer within `timeout`."""

    def __init__(
        self, properties: dict[str, Any], topic: str, timeout: float, is_over: Callable[[], bool]
    ) -> None:
        self._topic, self._timeout, self._is_over = topic, timeout, is_over
        self._fault: Any = None  # the latest failure to connect, since the last answer
        self._patience: dict[str, Any] = {"request_timeout": timeout + 1}
        callbacks = {"error_cb": self._note, "logger": logging.getLogger(__package__)}
        self._admin = AdminClient(without_consumer(properties) | callbacks)

    def _note(self, error: Any) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._fault = error

    def describe(self) -> tuple[str | None, list[int]]:
        """The topic's id, if the broker keeps one, and its partitions."""
        (topic,) = self._answers(
            self._admin.describe_topics(TopicCollection([self._topic]), **self._patience)
        )
        identity = str(topic.topic_id)
        return None if identity == _NO_ID else identity, [partition.id for partition in topic.partitions]

    def committed(self, group: str, numbers: list[int]) -> dict[int, int]:
        request = ConsumerGroupTopicPartitions(group, [TopicPartition(self._topic, n) for n in numbers])
        (answer,) = self._answers(self._admin.list_consumer_group_offsets([request], **self._patience))
        return {partition.partition: partition.offset for partition in answer.topic_partitions}

    def offsets(self, numbers: list[int], *, latest: bool) -> dict[int, int]:
        """Where each partition ends, or else begins."""
        side = OffsetSpec.latest() if latest else OffsetSpec.earliest()
        request = {TopicPartition(self._topic, number): side for number in numbers}
        answers = self._answers(self._admin.list_offsets(request, **self._patience))
        return {number: answer.offset for number, answer in zip(numbers, answers, strict=True)}

    def close(self) -> None:
        """Left to the garbage collector, the client could be destroyed on its own thread, which aborts."""
        del self._admin

    def _answers(self, asked: Mapping[Any, Any]) -> list[Any]:
        # A handshake also fails as a broker shuts down, so only the fault that lasts until the end counts.
        futures = list(asked.values())
        deadline = monotonic() + self._timeout
        while True:
            self._admin.poll(0)  # only a poll calls `oauth_cb` and `error_cb`
            if not concurrent.futures.wait(futures, 0.1).not_done:
                answers = [future.result() for future in futures]
                self._fault = None
                return answers
            if self._is_over():
                raise KafkaException(KafkaError(KafkaError._INTR))
            if monotonic() > deadline:
                silence = KafkaError(KafkaError._TIMED_OUT, f"no answer in {self._timeout:g} s")
                raise KafkaException(silence if self._fault is None else self._fault)
