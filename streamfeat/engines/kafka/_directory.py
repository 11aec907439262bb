"""The directory that workers share, as docs/deployment.md describes it.

A checkpoint's name holds its offset, so one rename saves both. The file named with offset n holds exactly
the partition's messages before n, whoever wrote it, and the highest offset wins. That needs no lock: a
worker that has lost its partition can only add a file that is either outdated or right.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import SettingError
from ...storage import StateError, load

_VERSION = 1
_LAYOUT, _BASE, _PARTITIONS, _TOPICS = "layout.json", "base.sf", "partitions", "topics"
_FOLDER = re.compile(r"(.+)-(\d+)")
_CHECKPOINT = re.compile(r"(\d{20})-(\d+)\.sf")


class Progress(NamedTuple):
    """How far a partition is saved: all messages before `offset`, of which `n_malformed` were left out.

    Those that were set aside for a time in the far future are among them.

    """

    topic: str
    partition: int
    offset: int
    n_malformed: int


class Partition:
    """The checkpoints of one partition."""

    def __init__(self, directory: Path, topic: str, number: int) -> None:
        self.folder = directory / _PARTITIONS / f"{topic}-{number}"
        self.start = Progress(topic, number, 0, 0)

    def path(self, reached: Progress) -> Path:
        return self.folder / f"{reached.offset:020d}-{reached.n_malformed}.sf"

    def newest(self) -> Progress | None:
        found = filter(None, map(_CHECKPOINT.fullmatch, _names(self.folder)))
        return max(
            (self.start._replace(offset=int(m[1]), n_malformed=int(m[2])) for m in found), default=None
        )

    def load(self, callables: dict[str, Any]) -> tuple[Progress, Any] | None:
        reached = self.newest()
        while reached is not None:
            try:
                return reached, load(self.path(reached), **callables)
            except FileNotFoundError:  # a worker has just replaced it
                missing, reached = reached, self.newest()
                if reached in (missing, None):
                    raise
        return None

    def save(self, estimator: Any, reached: Progress) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            estimator.save(self.path(reached))
        except FileNotFoundError:  # a worker that is further on has swept this draft away
            if (self.newest() or self.start) <= reached:
                raise
        # Searching the name also finds the drafts that killed workers left.
        newest = self.newest() or reached
        for name in _names(self.folder):
            if (match := _CHECKPOINT.search(name)) and int(match[1]) < newest.offset:
                (self.folder / name).unlink(missing_ok=True)


def read(directory: str | os.PathLike[str], **callables: Callable[..., Any]) -> Any:
    """The estimator for the whole stream: the starting counts merged with every partition's checkpoint.

    This is safe while workers run, and needs neither a broker nor Quix. `callables` are as for
    `streamfeat.load`. Raises `StateError` if the directory is not a worker's, or a file in it is damaged.

    """
    partitions = _partitions(Path(directory))
    total = load(Path(directory, _BASE), **callables)
    for partition in partitions:
        if saved := partition.load(callables):
            try:
                total.merge(saved[1])
            except ValueError as error:
                raise StateError(f"{partition.folder} does not fit the rest: {error}") from error
    return total


def progress(directory: str | os.PathLike[str]) -> list[Progress]:
    """The saved offset and count of malformed messages of each partition, without loading any counts."""
    return sorted(filter(None, (partition.newest() for partition in _partitions(Path(directory)))))


def any_clock(directory: Path, callables: dict[str, Any]) -> float:
    """The event time of the starting counts or else of some partition; −inf if no clock has started."""
    now: float = load(directory / _BASE, **callables)._now()
    for partition in _partitions(directory):
        if now == -math.inf and (saved := partition.load(callables)):
            now = saved[1]._now()
    return now


def check_topic(directory: Path, topic: str, identity: str) -> None:
    """Refuse a topic other than the one of that name from which the directory has learned."""
    path = directory / _TOPICS / f"{topic}.id"
    if (directory / _LAYOUT).exists() and (known := settled(path, identity)) != identity:
        raise ValueError(
            f"the topic {topic!r} was created anew, so its offsets began again: its id is {identity}, and "
            f"{path} has {known}; use a new directory and group"
        )


def join(directory: Path, estimator: Any, fields: dict[str, Any]) -> Any:
    """Set the directory up, or check that this worker agrees with the first. Returns the starting counts."""
    if directory.is_file():
        raise NotADirectoryError(f"{directory} is a file, and workers need a directory")
    layout = json.dumps({"version": _VERSION, **fields})
    directory.mkdir(parents=True, exist_ok=True)
    if not (directory / _LAYOUT).exists():
        _create_once(directory / _BASE, estimator.save)
        _create_once(directory / _LAYOUT, lambda path: path.write_text(layout + "\n", "utf-8"))
    saved = _layout(directory)
    for name, value in fields.items():
        if saved.get(name) != value:
            raise ValueError(
                f"{directory} was started with {name}={saved.get(name)!r}, not {value!r}; use a new directory"
            )
    base = load(directory / _BASE, **estimator._callables())
    try:
        estimator.clone().merge(base.clone())
    except ValueError as error:
        raise SettingError("{} belongs to another estimator: {}", directory, error) from None
    if estimator.n and not math.isclose(estimator.n, base.n):
        raise ValueError(
            f"{directory} was started from {base.n:,.12g} documents and this estimator holds "
            f"{estimator.n:,.12g}; pass the same one or an empty one to carry on, or use a new directory"
        )
    return base


def settled(path: Path, proposal: str) -> str:
    """The line that the first worker to ask has proposed."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        _create_once(path, lambda draft: draft.write_text(proposal + "\n", "utf-8"))
    return path.read_text("utf-8").strip()


def _create_once(path: Path, write: Callable[[Path], object]) -> None:
    """Of workers that race to create a file, one wins whole: unlike a rename, a link never replaces."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")
    try:
        write(draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _layout(directory: Path) -> dict[str, Any]:
    path = directory / _LAYOUT
    if _LAYOUT not in os.listdir(directory):
        raise StateError(f"{directory} is not a directory of Kafka workers: it has no {_LAYOUT}")
    try:
        layout = dict(json.loads(path.read_bytes()))
        newer = layout["version"] > _VERSION
    except (ValueError, TypeError, KeyError) as error:
        raise StateError(f"{path} is damaged: {error!r}") from error
    if newer:
        raise StateError(f"{path} has version {layout['version']}, from a newer release; upgrade streamfeat")
    return layout


def _partitions(directory: Path) -> list[Partition]:
    _layout(directory)
    found = filter(None, map(_FOLDER.fullmatch, sorted(_names(directory / _PARTITIONS))))
    return [Partition(directory, match[1], int(match[2])) for match in found]


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
