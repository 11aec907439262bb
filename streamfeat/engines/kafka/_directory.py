"""The directory that workers share, as docs/internals/kafka.md describes it.

A checkpoint's name holds its offset, so one rename saves both. The file named with offset n holds exactly
the partition's messages before n, whoever wrote it, and the highest offset wins. That needs no lock: a
worker that has lost its partition can only add a file that is either outdated or right.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import math
import os
import re
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..._base.contract import Estimator
from ..._base.errors import SettingError
from ..._file_format import sync_folder
from ...storage import StateError, load
from ._progress import Heartbeat, Progress

BASE = "base.sf"
_VERSION = 1
_LAYOUT, _PARTITIONS, _TOPICS, _IDENTITY = "layout.json", "partitions", "topics", "directory.id"
_FOLDER = re.compile(r"(.+)-(\d+)")
_CHECKPOINT = re.compile(r"(\d{20})-(\d+)\.sf")


class Partition:
    """The checkpoints of one partition, and its worker's heartbeat."""

    def __init__(self, directory: Path, topic: str, number: int) -> None:
        self.name = f"{topic}-{number}"
        self.folder = directory / _PARTITIONS / self.name
        self.start = Progress(topic, number, 0, 0)
        self._heartbeat = directory / "heartbeats" / f"{self.name}.json"

    def path(self, reached: Progress) -> Path:
        return self.folder / f"{reached.offset:020d}-{reached.n_malformed}.sf"

    def newest(self) -> Progress | None:
        found = filter(None, map(_CHECKPOINT.fullmatch, _names(self.folder)))
        return max(
            (self.start._replace(offset=int(m[1]), n_malformed=int(m[2])) for m in found), default=None
        )

    def load(self, open_file: Callable[[Path], Estimator]) -> tuple[Progress, Estimator] | None:
        reached = self.newest()
        while reached is not None:
            try:
                return reached, open_file(self.path(reached))
            except (FileNotFoundError, PermissionError):  # a worker has deleted it, or on Windows is doing so
                missing, reached = reached, self.newest()
                if reached in (missing, None):
                    raise
        return None

    def save(self, estimator: Estimator, reached: Progress) -> None:
        _make_folder(self.folder)
        try:
            estimator.save(self.path(reached))
        except FileNotFoundError:  # a worker that is further on has swept this draft away
            if (self.newest() or self.start) <= reached:
                raise
        # Searching the name also finds the drafts that killed workers left.
        newest = self.newest() or reached
        for name in _names(self.folder):
            if (match := _CHECKPOINT.search(name)) and int(match[1]) < newest.offset:
                # Windows keeps a file that a reader has open. The next save sweeps it away.
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    (self.folder / name).unlink()

    def heartbeat(self) -> Heartbeat | None:
        """The latest, if there is one. It is not synced, so a crash of the machine may leave it cut short."""
        try:
            fields = json.loads(self._heartbeat.read_bytes())
            return Heartbeat(**fields | {"moves": tuple(map(tuple, fields["moves"]))})
        except (FileNotFoundError, PermissionError, ValueError):
            return None

    def beat(self, heartbeat: Heartbeat) -> None:
        _make_folder(self.folder)
        _make_folder(self._heartbeat.parent)
        with _draft(self._heartbeat) as draft:
            draft.write_text(json.dumps(dataclasses.asdict(heartbeat)), "utf-8")
            with contextlib.suppress(PermissionError):  # on Windows, a reader has it open; another follows
                draft.replace(self._heartbeat)


def partitions(directory: Path) -> list[Partition]:
    _layout(directory)
    found = filter(None, map(_FOLDER.fullmatch, _names(directory / _PARTITIONS)))
    return [Partition(directory, *key) for key in sorted((match[1], int(match[2])) for match in found)]


def identity(directory: Path) -> str:
    """A name that tells this directory from any other but its copies."""
    return settled(directory / _IDENTITY, secrets.token_hex(6))


def own_group(directory: Path) -> str:
    """A consumer group that serves this directory alone.

    A copy of the directory has another inode, and so another group. Should two machines see different inodes
    for one directory, each reads the whole topic, which costs time but no count.

    """
    return f"streamfeat-{identity(directory)}-{(directory / _IDENTITY).stat().st_ino}"


def check_topic(directory: Path, topic: str, topic_id: str) -> None:
    """Refuse a topic other than the one of that name from which the directory has learned."""
    path = directory / _TOPICS / f"{topic}.id"
    if (directory / _LAYOUT).exists() and (known := settled(path, topic_id)) != topic_id:
        raise ValueError(
            f"the topic {topic!r} was created anew, so its offsets began again: its id is {topic_id}, and "
            f"{path} has {known}; use a new directory"
        )


def join(directory: Path, estimator: Estimator, fields: dict[str, Any]) -> Estimator:
    """Set the directory up, or check that this worker agrees with the first. Returns the starting counts."""
    if directory.is_file():
        raise NotADirectoryError(f"{directory} is a file, and workers need a directory")
    layout = json.dumps({"version": _VERSION, **fields})
    _make_folder(directory)
    if not (directory / _LAYOUT).exists():
        _create_once(directory / BASE, estimator.save)
        _create_once(directory / _LAYOUT, lambda path: path.write_text(layout + "\n", "utf-8"))
    saved, ours = _layout(directory), json.loads(layout)
    for name in sorted((saved.keys() | ours.keys()) - {"version"}):
        if saved.get(name) != ours.get(name):
            raise ValueError(
                f"{directory} was started with {name}={saved.get(name)!r}, not {ours.get(name)!r}; "
                "use a new directory"
            )
    base: Estimator = load(directory / BASE, **estimator._callables())
    try:
        _as_stored(estimator, base).merge(base.clone())
    except ValueError as error:
        raise SettingError("{} belongs to another estimator: {}", directory, error) from None
    if estimator.n and not math.isclose(estimator.n, base.n):
        raise ValueError(
            f"{directory} was started from {base.n:,.12g} documents and this estimator holds "
            f"{estimator.n:,.12g}; pass the same one or an empty one to carry on, or use a new directory"
        )
    identity(directory)  # now, since a reader may not be allowed to write
    return base


def _as_stored(estimator: Estimator, base: Estimator) -> Estimator:
    """A clone. A table that was saved without histograms opens as "neighbors", and must go on so."""
    methods = [getattr(each, "estimator", each)._settings().get("method") for each in (estimator, base)]
    change: dict[str, Any] = {"method": "neighbors"} if methods == ["auto", "neighbors"] else {}
    return estimator.clone({"estimator": change} if "estimator" in estimator._nested else change)


def settled(path: Path, proposal: str) -> str:
    """The line that the first worker to ask has proposed."""
    if not path.exists():
        _make_folder(path.parent)
        _create_once(path, lambda draft: draft.write_text(proposal + "\n", "utf-8"))
    return path.read_text("utf-8").strip()


def _create_once(path: Path, write: Callable[[Path], object]) -> None:
    """Of workers that race to create a file, one wins whole: unlike a rename, a link never replaces."""
    with _draft(path) as draft:
        write(draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
    sync_folder(path.parent)


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(6)}.tmp")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _make_folder(folder: Path) -> None:
    """A new folder survives a loss of power only once its parent is synced."""
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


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


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
