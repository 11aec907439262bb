"""From a partition's messages to the events that can be learned and saved."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._file_format import _encode_key
from ..._kernels.base import is_missing
from .._records import Event, Fields

# What a message can make a parser or tokenizer raise. Lack of memory or disk is not the message's fault.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_COUNTED = (list, tuple, np.ndarray, Mapping)  # documents that are tokens already


class Message(NamedTuple):
    offset: int
    value: Any
    timestamp: int  # epoch milliseconds; negative if there is none

    def event(self, fields: Fields) -> Event:
        record = json.loads(self.value) if isinstance(self.value, bytes) else self.value
        if record is None:
            raise ValueError("the message has no value")
        event = fields.event(record, self.timestamp / 1000 if self.timestamp >= 0 else None)
        for key in _keys(event, fields):
            check_savable(key)
        return event

    def fingerprint(self, fields: Fields) -> int:
        """The same for each delivery of this message to this process."""
        try:
            return hash((self.timestamp, repr(self.event(fields))))
        except MALFORMED:
            return hash(self.timestamp)


class Malformed:
    """Counts the messages that cannot be learned, and keeps the cause of the earliest."""

    def __init__(self) -> None:
        self.n = 0
        self.first: tuple[int, str] | None = None

    def add(self, offset: int, error: Exception) -> None:
        self.n += 1
        if self.first is None or offset < self.first[0]:
            self.first = offset, f"{type(error).__name__}: {error}"

    def sift(self, messages: list[Message], fields: Fields) -> Iterator[tuple[int, Event]]:
        """Each sound message's offset and event."""
        for message in messages:
            try:
                yield message.offset, message.event(fields)
            except MALFORMED as error:
                self.add(message.offset, error)


class Landmarks:
    """The first and the furthest message that a worker has seen of a partition.

    A replay brings the same messages again. A topic that was created anew or cut back brings others, and
    has to pass the furthest landmark before any of them counts as new.

    """

    def __init__(self) -> None:
        self._prints: dict[int, int] = {}  # by offset

    def contradiction(self, messages: list[Message], fields: Fields) -> int | None:
        """The offset of a message that is not the one seen there before. If there is none, note these."""
        at: dict[int, Message] = {}  # a step before the sink may have made several of one
        for before, message in zip([messages[0], *messages], messages, strict=False):
            if message.offset < before.offset:
                return message.offset
            at.setdefault(message.offset, message)
        for offset in sorted(self._prints.keys() & at.keys()):
            if at[offset].fingerprint(fields) != self._prints[offset]:
                return offset
        prints = self._prints | {offset: at[offset].fingerprint(fields) for offset in (min(at), max(at))}
        self._prints = {offset: prints[offset] for offset in (min(prints), max(prints))}
        return None


def check_savable(key: Any) -> None:
    """Once learned, what a file cannot hold would fail each save, and stall the partition for good."""
    if type(key) is not str:
        _encode_key(key)


def _keys(event: Event, fields: Fields) -> Iterator[Any]:
    """The labels, keys, tokens and feature names that learning the event would store."""
    x, y, traits = event.x, event.y, fields.traits
    if traits.target == "categories" and isinstance(y, Collection):
        yield from (label for label in y if not is_missing(label))
    elif traits.target == "category" and not is_missing(y):
        yield y
    if traits.by is not None and not is_missing(x[traits.by]):
        yield x[traits.by]
    if traits.takes == "rows":
        yield from x
    elif type(tokens := x if traits.on is None else x[traits.on]) is not str and isinstance(tokens, _COUNTED):
        if any(token is None or token != token for token in tokens):
            raise ValueError("a token is null or NaN")
        yield from tokens
