"""Reading a directory while workers write to it."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.contract import Estimator
from ...storage import StateError, load
from ._directory import BASE, Partition, partitions
from ._progress import Heartbeat, Progress
from ._watermark import watermark

CACHE_BYTES = 2**32
_FIRST_CACHE_BYTES = 2**28  # a program that calls `read` only once has no use for more


class Snapshot(NamedTuple):
    """What a directory held when it was read."""

    progress: list[Progress]
    watermark: float  # the event time up to which no partition lacks a message; −inf if there is none


class Reader:
    """Reads one directory again and again. It keeps up to `cache_bytes` of what it has loaded."""

    def __init__(self, directory: Path, callables: dict[str, Any], cache_bytes: float) -> None:
        self.directory, self.callables, self.cache_bytes = directory, callables, cache_bytes
        self._cache: dict[Path, tuple[object, Estimator, int]] = {}  # by folder: which file, and its size

    def base(self) -> Estimator:
        """A new copy of the settings and the starting counts."""
        partitions(self.directory)  # refuses what is no directory of workers
        return self._open(self.directory / BASE).clone(include_attributes=True)

    def visit(self, take: Callable[[str, Estimator], object]) -> Snapshot:
        """Hand over each partition's name and counts, which must be left as they are."""
        found = partitions(self.directory)
        # A heartbeat vouches for the checkpoints before it, so it is read first.
        heartbeats = [_heartbeat(partition) for partition in found]
        states, clocks = [], []
        for partition, heartbeat in zip(found, heartbeats, strict=True):
            states.append(_progress(partition, heartbeat))
            clocks.append(-math.inf)
            if saved := partition.load(self._open):
                take(partition.name, saved[1])
                clocks[-1] = saved[1]._now()
        return Snapshot(states, watermark(heartbeats, clocks))

    def merged(self) -> tuple[Estimator, Snapshot]:
        """A new estimator for the whole stream."""
        total = self.base()

        def add(name: str, counts: Estimator) -> None:
            try:
                total.merge(counts)
            except ValueError as error:
                raise StateError(f"{name} in {self.directory} does not fit the rest: {error}") from error

        snapshot = self.visit(add)
        if snapshot.watermark > total._now() and not total._traits.alerts:
            total.advance(snapshot.watermark)
        return total, snapshot

    def _open(self, path: Path) -> Estimator:
        status = path.stat()
        file = (path.name, status.st_ino, status.st_mtime_ns, status.st_size)
        if (cached := self._cache.get(path.parent)) and cached[0] == file:
            return cached[1]
        self._cache.pop(path.parent, None)
        estimator: Estimator = load(path, **self.callables)
        size = estimator._bytes_held()
        if size + sum(entry[2] for entry in self._cache.values()) <= self.cache_bytes:
            self._cache[path.parent] = file, estimator, size
        return estimator


_latest, _latest_lock = Reader(Path(), {}, 0), threading.Lock()  # what `read` keeps between calls


def read(directory: str | os.PathLike[str], **callables: Callable[..., Any]) -> Any:
    """Merge what the workers have saved into one estimator for the whole stream.

    This is safe while workers run, and needs no broker. If a live topic has gone quiet, the result's clock
    has moved on by the time that has passed. The latest directory's partitions stay in memory, so that
    another call loads only those that have changed: up to 256 MB after one call, and 4 GB after more.

    For `Alerts` the result holds only the counts. The command `show` raises their alerts.

    Parameters
    ----------
    directory
        The workers' directory.
    **callables
        Settings that were functions, as for `streamfeat.load`.

    Raises
    ------
    StateError
        If the directory is not a worker's, or a file in it is damaged.

    """
    global _latest
    with _latest_lock:
        if (_latest.directory, _latest.callables) == (Path(directory), callables):
            _latest.cache_bytes = CACHE_BYTES
        else:
            _latest = Reader(Path(directory), callables, _FIRST_CACHE_BYTES)
        return _latest.merged()[0]


def progress(directory: str | os.PathLike[str]) -> list[Progress]:
    """Give the `Progress` of each partition: what is saved, and whether its worker is alive.

    No counts are loaded, so this is cheap enough for a health check.

    """
    return [_progress(partition, _heartbeat(partition)) for partition in partitions(Path(directory))]


def _heartbeat(partition: Partition) -> Heartbeat:
    """The latest. Without one, a worker is known to have been alive when it last saved."""
    return partition.heartbeat() or Heartbeat(alive=partition.folder.stat().st_mtime)


def _progress(partition: Partition, heartbeat: Heartbeat) -> Progress:
    state = Progress(*(partition.newest() or partition.start))
    state.age = max(0.0, time.time() - heartbeat.alive)
    state.lag, state.missing = heartbeat.lag, state.age >= heartbeat.timeout
    return state
