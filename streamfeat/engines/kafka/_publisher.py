"""Sending messages to a topic, and knowing that they have arrived."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Mapping
from time import monotonic
from typing import Any

from confluent_kafka import KafkaException, Producer

from . import _broker

# Retries neither repeat nor reorder a message, and go on for as long as an outage lasts.
_DEFAULTS = {"enable.idempotence": True, "message.timeout.ms": 0}


class Publisher:
    """Creating one checks that the topic exists. It raises as a worker does for what cannot be mended."""

    def __init__(
        self, broker: str, topic: str, config: Mapping[str, Any], is_over: Callable[[], bool]
    ) -> None:
        properties = _broker.properties(broker, config)
        with contextlib.closing(_broker.Broker(properties, topic, is_over)) as asked:
            asked.at_start(asked.describe)
        self._topic, self._is_over = topic, is_over
        self._producer = _broker.client(Producer, _DEFAULTS | properties)
        self._errors: list[Any] = []

    def send(self, messages: Iterable[tuple[str, str]]) -> None:
        """Return once the broker has acknowledged each key and value, in order."""
        for key, value in messages:
            while not self._is_queued(key, value):
                self._flush()
        self._flush()

    def _is_queued(self, key: str, value: str) -> bool:
        try:
            self._producer.produce(
                self._topic, value.encode(), key.encode(errors="replace"), on_delivery=self._note
            )
        except BufferError:
            return False
        except KafkaException as error:
            raise self._failure(error.args[0]) from None
        return True

    def _note(self, error: Any, _: object) -> None:
        if error is not None:
            self._errors.append(error)

    def _flush(self) -> None:
        deadline = math.inf
        while self._producer.flush(0.1) and not self._errors:
            if self._is_over():
                deadline = min(deadline, monotonic() + _broker.PARTING)
            if monotonic() > deadline:
                raise ConnectionError(f"stopped before Kafka had taken the last lines for {self._topic!r}")
        if self._errors:
            _broker.raise_if_lasting(self._errors[0])
            raise self._failure(self._errors[0])

    def _failure(self, error: Any) -> Exception:
        return ConnectionError(f"cannot write to the topic {self._topic!r}: {error.str()}")
