"""The directory of Kafka workers, as `show` follows it."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._base.contract import Estimator
from ...engines.kafka import Progress
from ...engines.kafka._directory import identity
from ...engines.kafka._reader import Reader, Snapshot
from ...storage import StateError, load_with_progress
from .._commands import estimators
from .._messages import Failure, counted, note

_MOST_NAMED = 5


class Workers:
    """Reads the directory, and says on standard error what is amiss whenever that changes."""

    def __init__(self, path: str, cache_bytes: float) -> None:
        self.path = path
        self.partitions: list[Progress] = []
        self._malformed = 0
        self._missing: list[str] = []

        def opened(path: str, **callables: Any) -> tuple[Reader, Estimator]:
            reader = Reader(Path(path), callables, cache_bytes)
            return reader, reader.base()

        self.reader: Reader
        self.reader, base = estimators.opened(path, opened)
        self.has_alerts: bool = base._traits.alerts

    def merged(self) -> Estimator:
        with _refusals():
            estimator, snapshot = self.reader.merged()
        self.take_note(snapshot)
        return estimator

    def take_note(self, snapshot: Snapshot) -> None:
        self.partitions = snapshot.progress
        if (malformed := sum(partition.n_malformed for partition in self.partitions)) > self._malformed:
            self._malformed = malformed
            note(
                f"the workers of {self.path} skipped {counted(malformed, 'malformed or far-future message')}"
            )
        missing = [partition for partition in self.partitions if partition.missing]
        before, self._missing = self._missing, [f"{part.topic}-{part.partition}" for part in missing]
        if missing and self._missing != before:
            more = f" and {len(missing) - _MOST_NAMED:,} more" if len(missing) > _MOST_NAMED else ""
            names, age = ", ".join(self._missing[:_MOST_NAMED]), max(partition.age for partition in missing)
            note(f"a worker of {self.path} is missing: nobody has read {names}{more} for {age:,.0f} s")
        elif before and not missing:
            note(f"every partition of {self.path} has a worker again")


class AlertFeed:
    """The alerts that one process would raise on the workers' messages. `state` remembers how far it got."""

    def __init__(self, path: str, state: str | None) -> None:
        self.workers = workers = Workers(path, math.inf)  # each round needs all partitions at once
        self._state = state
        self._origin = {"directory": identity(Path(path))}
        self.alerts = workers.reader.base()
        if state is not None and os.path.exists(state):
            callables = workers.reader.callables
            self.alerts, origin = estimators.opened(state, lambda _: load_with_progress(state, callables))
            if origin != self._origin:
                raise Failure(f"{state} does not follow the workers of {path}; name a new file with --state")

    def follow(self) -> None:
        """Take in what the workers have saved, up to the time before which no partition lacks a message."""
        workers = self.workers
        partitions: dict[str, Estimator] = {}
        with _refusals():
            snapshot = workers.reader.visit(partitions.__setitem__)
        workers.take_note(snapshot)
        if self.alerts._follow(partitions, snapshot.watermark):
            note(f"the workers of {workers.path} were far ahead, so alerts of the time between are left out")

    def save(self) -> bool:
        if self._state is not None:
            self.alerts._save(self._state, self._origin)
        return self._state is not None


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except StateError as error:
        raise Failure(str(error)) from None
