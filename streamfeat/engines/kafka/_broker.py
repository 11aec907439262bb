"""What a worker asks the broker beside its messages, and which of Kafka's errors no wait can mend."""

from __future__ import annotations

import concurrent.futures
import logging
import re
from collections.abc import Callable, Mapping
from time import monotonic, sleep
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

T = TypeVar("T")
TIMEOUT = 15.0
_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "a worker needs Read on the topic, and show needs Write",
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
PARTING = 3.0  # seconds for which a client that has been told to stop still waits for an answer
_NO_ID = "A" * 22  # a topic's id on a broker before Kafka 2.8: sixteen zeros, in base 64


def raise_if_lasting(error: Any) -> None:
    """Raise the `KafkaError` as a built-in exception, if trying again would only bring it back."""
    if error.code() in _DENIED:
        raise PermissionError(f"Kafka refuses this client: {error.str()}; {_DENIED[error.code()]}") from None
    if error.code() in _MISCONFIGURED or error.fatal():
        refuser = "librdkafka refuses config" if error.code() == KafkaError._INVALID_ARG else "Kafka failed"
        raise ValueError(f"{refuser}: {error.str()}") from None


def properties(broker: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """librdkafka's properties for a connection."""
    if not (
        isinstance(broker, str) and all(re.fullmatch(r"\s*\S+:\d+\s*", part) for part in broker.split(","))
    ):
        raise ValueError(f"broker must be HOST:PORT, or several joined by commas, got {broker!r}")
    logger = logging.getLogger(__package__)
    return {"enable.metrics.push": False, "logger": logger, **config, "bootstrap.servers": broker}


def client(kind: Callable[[dict[str, Any]], Any], properties: dict[str, Any]) -> Any:
    try:
        return kind(properties)
    except KafkaException as error:
        raise ValueError(f"librdkafka refuses config: {error.args[0].str()}") from None


class Broker:
    """Questions about one topic. Each raises `KafkaException` if there is no answer within `timeout`.

    Never ask this client for a group's offsets. When a coordinator answers that it is not ready, as on a
    fresh broker, librdkafka turns to the client's consumer group, which only a consumer has, and crashes.

    """

    def __init__(self, properties: dict[str, Any], topic: str, is_over: Callable[[], bool]) -> None:
        self.topic, self.timeout, self._is_over = topic, TIMEOUT, is_over
        self._address = properties["bootstrap.servers"]
        self._is_known = False  # whether the broker has ever described the topic
        self._fault: Any = None  # the latest failure to connect, since the last answer
        self._patience: dict[str, Any] = {"request_timeout": TIMEOUT + 1}
        shared = {name: value for name, value in properties.items() if name not in ("on_commit", "stats_cb")}
        # At a higher level it would warn of each property that is meant for the consumer.
        self._admin = client(AdminClient, shared | {"log_level": 2, "error_cb": self._note})

    def _note(self, error: Any) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._fault = error

    def at_start(self, ask: Callable[[], T]) -> T:
        """The answer, once there is one. A new broker or topic refuses until it has chosen its leaders."""
        deadline = monotonic() + self.timeout
        while True:
            try:
                return ask()
            except KafkaException as error:
                raise_if_lasting(cause := error.args[0])
                if cause.code() == KafkaError.UNKNOWN_TOPIC_OR_PART and not self._is_known:
                    raise ValueError(f"the broker has no topic {self.topic!r}; create it first") from None
                if monotonic() >= deadline:
                    raise ConnectionError(
                        f"cannot reach {self.topic!r} on Kafka at {self._address}: {cause.str()}"
                    ) from None
                sleep(0.5)

    def describe(self) -> tuple[str | None, list[int]]:
        """The topic's id, if the broker keeps one, and its partitions."""
        (topic,) = self._answers(self._admin.describe_topics(TopicCollection([self.topic]), **self._patience))
        identity, self._is_known = str(topic.topic_id), True
        return None if identity == _NO_ID else identity, [partition.id for partition in topic.partitions]

    def offsets(self, numbers: list[int], *, latest: bool) -> dict[int, int]:
        """Where each partition ends, or else begins."""
        side = OffsetSpec.latest() if latest else OffsetSpec.earliest()
        request = {TopicPartition(self.topic, number): side for number in numbers}
        answers = self._answers(self._admin.list_offsets(request, **self._patience))
        return {number: answer.offset for number, answer in zip(numbers, answers, strict=True)}

    def close(self) -> None:
        """Left to the garbage collector, the client could be destroyed on its own thread, which aborts."""
        del self._admin

    def _answers(self, asked: Mapping[Any, Any]) -> list[Any]:
        # A handshake also fails as a broker shuts down, so only the fault that lasts until the end counts.
        futures = list(asked.values())
        deadline = monotonic() + self.timeout
        while True:
            self._admin.poll(0)  # only a poll calls `oauth_cb` and `error_cb`
            if not concurrent.futures.wait(futures, 0.1).not_done:
                answers = [future.result() for future in futures]
                self._fault = None
                return answers
            if self._is_over():
                deadline = min(deadline, monotonic() + PARTING)
            if monotonic() > deadline:
                silence = KafkaError(KafkaError._TIMED_OUT, f"no answer in {self.timeout:g} s")
                raise KafkaException(silence if self._fault is None else self._fault)
