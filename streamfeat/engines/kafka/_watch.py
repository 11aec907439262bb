"""Holds the topic against the directory: at the start, before each save, and while no message comes."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ._broker import Broker, raise_if_lasting
from ._directory import Partition, check_topic

_INTERVAL = 3.0  # seconds between two checks by the thread
_TICK = 0.2


class Watch:
    """A consumer is not told that its topic has been replaced, and only logs that its password is refused."""

    def __init__(self, properties: dict[str, Any], topic: str, directory: Path, timeout: float) -> None:
        self.is_over = False
        self.on_end: Callable[[], None] = lambda: None
        self.n_partitions = 0
        self._address = properties["bootstrap.servers"]
        self._topic, self._directory, self._timeout = topic, directory, timeout
        self._closed = threading.Event()
        self._error: Exception | None = None
        self._missing_since = math.inf
        try:
            self._broker = Broker(properties, topic, timeout, self._closed.is_set)
        except KafkaException as error:
            raise ValueError(f"librdkafka refuses config: {error.args[0].str()}") from None

    def end(self) -> None:
        """Have the worker save and stop. A signal handler may call this, since it takes no lock."""
        self.is_over = True

    def check_start(self, group: str, start: dict[int, int]) -> None:
        """Refuse to run where messages would be passed over unseen. Normally committed <= saved <= end."""
        deadline = monotonic() + self._timeout
        while True:
            try:
                self._check_group(group, start)
                self._check_ends(start)
                return
            except KafkaException as error:
                raise_if_lasting(cause := error.args[0])
                if cause.code() == KafkaError.UNKNOWN_TOPIC_OR_PART and not self.n_partitions:
                    raise ValueError(f"the broker has no topic {self._topic!r}; create it first") from None
                if monotonic() >= deadline:
                    raise ConnectionError(
                        f"cannot read {self._topic!r} from Kafka at {self._address}: {cause.str()}"
                    ) from None
                sleep(0.5)  # a new broker or topic refuses until it has chosen its leaders

    def check(self) -> None:
        """Raises `KafkaException` if the broker cannot tell for now."""
        try:
            self._check_ends({})
        except KafkaException as error:
            raise_if_lasting(error.args[0])
            # A broker that has just started may not know the topic yet.
            is_missing = error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART
            self._missing_since = min(self._missing_since, monotonic()) if is_missing else math.inf
            if monotonic() > self._missing_since + self._timeout:
                raise ValueError(f"the topic {self._topic!r} has been deleted") from None
            raise
        self._missing_since = math.inf

    def _saved(self, number: int, start: dict[int, int]) -> int:
        newest = Partition(self._directory, self._topic, number).newest()
        return newest.offset if newest else start.get(number, 0)

    # Other workers may be running, so of two offsets the one that should be lower is read first.

    def _check_group(self, group: str, start: dict[int, int]) -> None:
        _, numbers = self._broker.describe()
        self.n_partitions = len(numbers)
        if unknown := start.keys() - numbers:
            raise ValueError(f"start names partition {unknown.pop()!r}, which {self._topic!r} does not have")
        committed = self._broker.committed(group, numbers)
        for number, earliest in self._broker.offsets(numbers, latest=False).items():
            if committed[number] > max(saved := self._saved(number, start), earliest):
                raise ValueError(
                    f"group {group!r} has read {self._topic}-{number} up to offset {committed[number]}, but "
                    f"{self._directory} holds it only up to {saved}; use a new group to read what is missing"
                )

    def _check_ends(self, start: dict[int, int]) -> None:
        identity, numbers = self._broker.describe()
        saved = {number: self._saved(number, start) for number in numbers}
        for number, end in self._broker.offsets(numbers, latest=True).items():
            if saved[number] > end:
                raise ValueError(
                    f"{self._topic}-{number} ends at offset {end}, but {self._directory} carries on from "
                    f"{saved[number]}; if the topic was created anew or cut back, use a new directory"
                )
        if identity is not None:
            check_topic(self._directory, self._topic, identity)

    def _keep_checking(self) -> None:
        due = 0.0
        while not self._closed.wait(_TICK):
            if self.is_over:
                self.on_end()  # again and again, since an application that is only starting would miss it
            elif monotonic() >= due:
                try:
                    self.check()
                except KafkaException:
                    pass  # an outage, which is waited out
                except Exception as error:
                    self._error, self.is_over = error, True
                due = monotonic() + _INTERVAL

    @contextlib.contextmanager
    def meanwhile(self) -> Iterator[None]:
        """Check in a thread, which ends the worker if it finds a fault. That is raised at the end."""
        thread = threading.Thread(target=self._keep_checking, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closed.set()
            thread.join()
        if self._error is not None:
            raise self._error

    def close(self) -> None:
        self._broker.close()
