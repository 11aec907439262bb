"""From a partition's messages to the events that can be learned and saved."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from ..._base.contract import Estimator
from ..._base.times import Times
from ..._file_format import _encode_key
from ..._kernels.base import is_missing
from ..._records import Events, Reject
from ._schema import Schema

Message = tuple[int, Any, int]  # the offset, the value, and the timestamp in milliseconds, negative if none

# What a message can make a parser or tokenizer raise. Lack of memory or disk is not the message's fault.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_COUNTED = (list, tuple, np.ndarray, Mapping)  # documents that are tokens already
_PLAIN = frozenset({str, int, float, bool, type(None)})


class Decoder:
    """Makes events of messages."""

    def __init__(self, estimator: Estimator, schema: Schema) -> None:
        self._fields = schema.fields(estimator)
        self._fields.times = Times(schema.time_format, in_order=False)
        self._parse = schema.parser(estimator)
        self._is_stamped = estimator._traits.needs_time and schema.time is None

    def events(self, messages: list[Message], reject: Reject) -> Events:
        """The events of the sound messages, with their offsets as `rows`."""
        records, sound, parse = [], [], self._parse
        for message in messages:
            value = message[1]
            try:
                if (record := parse(value) if type(value) is bytes else value) is None:
                    raise ValueError("the message has no value")
            except MALFORMED as error:
                reject(message[0], error)
            else:
                records.append(record)
                sound.append(message)
        stamps = [ms / 1000 if ms >= 0 else None for _, _, ms in sound] if self._is_stamped else None
        events = self._fields.of_records(records, [message[0] for message in sound], reject, stamps)
        return self._savable(events, reject)

    def fingerprint(self, message: Message) -> int:
        """The same for each delivery of a message to this process."""
        events = self.events([message], lambda *_: None)
        return hash((message[2], repr([events.X, events.y, events.keys])))

    def _savable(self, events: Events, reject: Reject) -> Events:
        """Once learned, what a file cannot hold would fail each save, and stall the partition for good."""
        is_rows = self._fields.traits.takes == "rows"
        stored = [set().union(*events.X) if is_rows else events.X, events.y, events.keys]
        if all(_PLAIN.issuperset(map(type, column or ())) for column in stored):
            return events
        is_sound = np.ones(len(events), bool)
        for i, offset in enumerate(events.rows.tolist()):
            try:
                for key in self._keys(events, i):
                    check_savable(key)
            except MALFORMED as error:
                is_sound[i] = False
                reject(offset, error)
        return events[is_sound]

    def _keys(self, events: Events, i: int) -> Iterator[Any]:
        """The labels, keys, tokens and feature names that learning an event would store."""
        x, y, traits = events.X[i], events.y and events.y[i], self._fields.traits
        if traits.target == "categories" and isinstance(y, Collection):
            yield from (label for label in y if not is_missing(label))
        elif traits.target == "category" and not is_missing(y):
            yield y
        if events.keys is not None and not is_missing(events.keys[i]):
            yield events.keys[i]
        if isinstance(x, _COUNTED):
            if any(token is None or token != token for token in x):
                raise ValueError("a token is null or NaN")
            yield from x


def check_savable(key: Any) -> None:
    if type(key) is not str:
        _encode_key(key)


class Landmarks:
    """The first and the furthest message that a worker has seen of a partition.

    A replay brings the same messages again. A topic that was created anew or cut back brings others, and
    has to pass the furthest landmark before any of them counts as new.

    """

    def __init__(self, fingerprint: Callable[[Message], int]) -> None:
        self._fingerprint = fingerprint
        self._prints: dict[int, int] = {}  # by offset

    def contradiction(self, messages: list[Message]) -> int | None:
        """The offset of a message that is not the one seen there before. If there is none, note these."""
        offsets = np.array([message[0] for message in messages])
        if (backwards := offsets[1:][np.diff(offsets) < 0]).size:
            return int(backwards[0])
        for offset in sorted({*self._prints, messages[0][0], messages[-1][0]}):
            # A step before the sink may have made several messages of one, and this finds the first.
            position = int(offsets.searchsorted(offset))
            if position < len(messages) and messages[position][0] == offset:
                fingerprint = self._fingerprint(messages[position])
                if self._prints.setdefault(offset, fingerprint) != fingerprint:
                    return offset
        self._prints = {offset: self._prints[offset] for offset in (min(self._prints), max(self._prints))}
        return None
