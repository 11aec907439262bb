"""Holds the topic against the directory: at the start, before each save, and while no message comes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from ._broker import Broker, raise_if_lasting
from ._directory import Partition, check_topic


class Topic:
    """A consumer is not told that its topic has been replaced, and only logs that its password is refused."""

    def __init__(self, broker: Broker, directory: Path) -> None:
        self.name, self._broker, self._directory = broker.topic, broker, directory
        self.numbers: list[int] = []  # of its partitions
        self._missing_since = math.inf

    # Normally committed <= saved <= end. Other workers may be running, so the lower is read first.

    def check_group(self, consumer: Any, group: str, start: Mapping[int, int]) -> None:
        """Refuse a group that seems to serve another directory, with which it would share the partitions."""
        # Only a poll calls `oauth_cb`, and tells that the group is forbidden; the question just times out.
        if (event := consumer.poll(0)) is not None:
            raise KafkaException(event.error())
        asked = [TopicPartition(self.name, number) for number in self.numbers]
        committed = consumer.committed(asked, timeout=2)
        earliest = self._broker.offsets(self.numbers, latest=False)
        for number, offset in ((entry.partition, entry.offset) for entry in committed):
            if offset > max(saved := self._saved(number, start), earliest[number]):
                raise ValueError(
                    f"group {group!r} has read {self.name}-{number} up to offset {offset}, but "
                    f"{self._directory} holds it only up to {saved}; use a new group, or name none"
                )

    def check_ends(self, start: Mapping[int, int]) -> dict[int, int]:
        """Refuse a topic from which the directory cannot have learned. Returns where each partition ends."""
        identity, self.numbers = self._broker.describe()
        if unknown := start.keys() - self.numbers:
            raise ValueError(f"start names partition {unknown.pop()!r}, which {self.name!r} does not have")
        saved = {number: self._saved(number, start) for number in self.numbers}
        ends = self._broker.offsets(self.numbers, latest=True)
        for number, end in ends.items():
            if saved[number] > end:
                raise ValueError(
                    f"{self.name}-{number} ends at offset {end}, but {self._directory} carries on from "
                    f"{saved[number]}; if the topic was created anew or cut back, use a new directory"
                )
        if identity is not None:
            check_topic(self._directory, self.name, identity)
        return ends

    def ends(self) -> dict[int, int]:
        """`check_ends`, for a running worker. Raises `KafkaException` if the broker cannot tell for now."""
        try:
            ends = self.check_ends({})
        except KafkaException as error:
            raise_if_lasting(error.args[0])
            # A broker that has just started may not know the topic yet.
            is_missing = error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART
            self._missing_since = min(self._missing_since, monotonic()) if is_missing else math.inf
            if monotonic() > self._missing_since + self._broker.timeout:
                raise ValueError(f"the topic {self.name!r} has been deleted") from None
            raise
        self._missing_since = math.inf
        return ends

    def _saved(self, number: int, start: Mapping[int, int]) -> int:
        newest = Partition(self._directory, self.name, number).newest()
        return newest.offset if newest else start.get(number, 0)
