"""The latest events as they came, from which alerts take their examples."""

from __future__ import annotations

import collections
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._base.keyed_texts import KeyedTexts
from .._base.state_checks import State, checked_array, require
from .._file_format import Keys

Entry = tuple[Hashable, Any, float, float]  # a key, a text or a tuple of terms, a weight, and microseconds

_LOOSE = 1000  # single events that are gathered into one stretch


class _Stretch(NamedTuple):
    rows: KeyedTexts
    start: int
    stop: int
    latest: float

    @property
    def size(self) -> int:
        return self.stop - self.start


def as_rows(entries: list[Entry]) -> KeyedTexts:
    return KeyedTexts(*([entry[column] for entry in entries] for column in range(4)))


class Journal:
    """Batches are held as they are, so that an event costs no Python object."""

    def __init__(self) -> None:
        self.n_seen = 0  # events ever added
        self._stretches: collections.deque[_Stretch] = collections.deque()
        self._loose: list[Entry] = []
        self._size = 0  # events in the stretches
        self._since = -math.inf
        self._by_key: dict[Hashable, list[tuple[float, KeyedTexts, int]]] | None = None

    def __len__(self) -> int:
        return self._size + len(self._loose)

    def add(self, entry: Entry) -> None:
        self._loose.append(entry)
        self.n_seen += 1
        if len(self._loose) >= _LOOSE:
            self._gather()

    def extend(self, rows: KeyedTexts, start: int, stop: int) -> None:
        self._gather()
        self._append(rows, start, stop)
        self.n_seen += stop - start

    def absorb(self, other: Journal) -> None:
        self._gather()
        self._append(as_rows(other.entries()), 0, len(other))
        self.n_seen += other.n_seen

    def _gather(self) -> None:
        if self._loose:
            self._append(as_rows(self._loose), 0, len(self._loose))
            self._loose = []

    def _append(self, rows: KeyedTexts, start: int, stop: int) -> None:
        if start < stop and (latest := rows.times[start:stop].max()) >= self._since:
            self._stretches.append(_Stretch(rows, start, stop, latest))
            self._size += stop - start

    def keep_since(self, time: float) -> None:
        """Let go of the stretches that lie wholly before this time, also of those yet to come."""
        self._since, self._by_key = time, None
        while self._stretches and self._stretches[0].latest < time:
            self._size -= self._stretches.popleft().size

    def keep_last(self, n: int) -> None:
        while self._stretches and len(self) - self._stretches[0].size >= n:
            self._size -= self._stretches.popleft().size

    def entries(self, last: int | None = None) -> list[Entry]:
        """All that are held, or the `last` so many, in the order of their arrival."""
        self._gather()
        entries: list[Entry] = []
        skip = 0 if last is None else max(0, self._size - last)
        for rows, start, stop, _ in self._stretches:
            part, skip = slice(start + skip, stop), max(0, skip - (stop - start))
            documents = map(rows.documents.__getitem__, range(part.start, stop))
            columns = (rows.keys[part], documents, rows.weights[part].tolist(), rows.times[part].tolist())
            entries += zip(*columns, strict=True)
        return entries

    def latest(self, key: Hashable, matches: Callable[[Any], bool]) -> Any:
        """The key's latest document that matches, or `None`. O(events held), once a look."""
        if self._by_key is None:
            self._gather()
            self._by_key = collections.defaultdict(list)
            for rows, start, stop, _ in self._stretches:
                for row in (start + np.flatnonzero(rows.weights[start:stop])).tolist():
                    self._by_key[rows.keys[row]].append((rows.times.item(row), rows, row))
        time_of = operator.itemgetter(0)
        for _, tied in itertools.groupby(sorted(self._by_key[key], key=time_of, reverse=True), time_of):
            documents = (rows.documents[row] or () for _, rows, row in tied)
            # The order of arrival must not decide, since it is lost between partitions.
            if found := list(filter(matches, documents)):
                return max(found, key=as_text)
        return None


def as_text(document: Any) -> str:
    return document if isinstance(document, str) else " ".join(map(str, document))


def snapshot(entries: Iterable[Entry], n_seen: int) -> State:
    keys, documents, weights, times = list(zip(*entries, strict=True)) or ((), (), (), ())
    return {
        "n_seen": n_seen,
        "keys": Keys(keys),
        "documents": Keys(document or () for document in documents),
        "weights": np.array(weights, np.float64),
        "times": np.array(times, np.float64),
    }


def restored(state: State, now: float) -> Journal:
    keys, documents = list(state["keys"]), list(state["documents"])
    require(len(keys) == len(documents), "the events' keys and documents differ in number")
    require(set(map(type, documents)) <= {str, tuple}, "an event's document is neither text nor terms")
    require(type(state["n_seen"]) is int and state["n_seen"] >= len(keys), "the count of events is wrong")
    hash(tuple(keys))
    weights = checked_array(state, "weights", np.float64, len(keys), 0, 1e100)
    times = checked_array(state, "times", np.float64, len(keys), -1e18, now)
    journal = Journal()
    journal.extend(KeyedTexts(keys, documents, weights, times), 0, len(keys))
    journal.n_seen = state["n_seen"]
    return journal
