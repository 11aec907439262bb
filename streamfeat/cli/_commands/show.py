"""`show`."""

from __future__ import annotations

import argparse
import contextlib
import os
import time
from collections.abc import Callable, Iterator

from ..._base.contract import Estimator
from ...engines.kafka import Progress
from ...engines.kafka._reader import CACHE_BYTES
from .._messages import Failure, in_options, note, option
from .._run.checkpoints import locked
from .._run.interrupts import Interrupts
from .._service import kafka, metrics
from .._service.workers import AlertFeed, Workers
from .._view import lines, output, pictures, remarks
from .._view.board import Board
from .._view.lines import Line
from . import estimators, settings

_NEEDS = {
    "to_topic": ("broker", "every"),
    "broker": ("to_topic",),
    "config": ("to_topic",),
    "metrics": ("every",),
}


def run(options: argparse.Namespace) -> int:
    for name, needed in _NEEDS.items():
        for other in needed:
            if getattr(options, name) and not getattr(options, other):
                raise Failure(f"{option(name)} needs {option(other)}")
    pictures.check(settings.view(options))
    cache_bytes = CACHE_BYTES / len(options.states) if options.every else 0
    folders = {path: Workers(path, cache_bytes) for path in options.states if os.path.isdir(path)}
    if not any(workers.has_alerts for workers in folders.values()):
        return _Rankings(options, folders).run()
    with locked(options.state) if options.state else contextlib.nullcontext():
        return _Alerts(options).run()


class _Show:
    """Writes lines once or at intervals, to standard output or to a topic."""

    def __init__(self, options: argparse.Namespace, folders: list[Workers]) -> None:
        self._options, self._folders = options, folders
        self._board: Board | None = None
        self._n = 0  # the messages that workers have read, and the documents that files hold
        self._saved_at: float | None = None
        self._send: Callable[[list[Line]], None] | None = None  # to the topic, if there is one

    def _round(self) -> None:
        raise NotImplementedError

    def _follow(self) -> int:
        options = self._options
        with contextlib.ExitStack() as stack:
            stack.enter_context(metrics.serving_status(options.metrics, self._status, lambda: self._board))
            stop = stack.enter_context(Interrupts())
            if options.to_topic is not None:
                place = (options.broker, options.to_topic, options.config)
                self._send = stack.enter_context(kafka.sending(*place, lambda: bool(stop.signal)))
            self._round()
            for _ in stop.guard(_beats(options.every.total_seconds())) if options.every else ():
                self._round()
        return stop.status

    @property
    def _partitions(self) -> list[Progress]:
        return [partition for workers in self._folders for partition in workers.partitions]

    def _status(self) -> metrics.Status:
        partitions = self._partitions
        return metrics.Status(
            rows=self._n,
            bad_rows=sum(partition.n_malformed for partition in partitions),
            event_time=self._board.time if self._board else float("-inf"),
            saved_at=self._saved_at,
            lags={(part.topic, part.partition): part.lag for part in partitions if part.lag is not None},
            partitions=partitions,
        )


class _Rankings(_Show):
    """The files and folders that were named, which others may be writing to."""

    def __init__(self, options: argparse.Namespace, folders: dict[str, Workers]) -> None:
        if options.state is not None:
            raise Failure("--state remembers the alerts of workers, and a ranking needs none")
        super().__init__(options, list(folders.values()))
        self._by_path = folders
        self._writer = lines.writer(settings.view(options)) if options.every else None

    def run(self) -> int:
        try:
            if self._options.every is not None:
                return self._follow()
            output.finish(self._merged())
            if (age := self._age()) is not None and not any(part.missing for part in self._partitions):
                note(f"age {age:,.0f} s: each partition's worker was alive within that time")
            return 0
        finally:  # whoever reads the ranking may have closed the pipe
            if self._board is not None:
                pictures.draw(self._board)

    def _round(self) -> None:
        assert self._writer is not None
        made = self._writer.lines(self._merged(), self._n)
        (self._send or lines.write)([line | {"age": self._age()} for line in made] if self._folders else made)

    def _age(self) -> float | None:
        return max((round(partition.age, 3) for partition in self._partitions), default=None)

    def _merged(self) -> Board:
        """All of them as they are now."""
        first, *others = self._options.states
        total, n = self._opened(first)
        for path in others:
            other, n_other = self._opened(path)
            n += n_other
            try:
                estimators.merge(total, other)
            except ValueError as error:
                raise Failure(f"{first} and {path}: {in_options(error)}") from None
        board = Board(total, settings.view(self._options))
        if self._board is None:
            remarks.of_counts(board)
            remarks.of_twins(board)
            remarks.Hidden(board).tell()
        self._board, self._n = board, n
        return board

    def _opened(self, path: str) -> tuple[Estimator, int]:
        workers = self._by_path.get(path)
        estimator = estimators.opened(path) if workers is None else workers.merged()
        if estimator._traits.ranks is None and (self._options.every or not estimator._traits.alerts):
            raise Failure(f"{path} holds a {type(estimator).__name__}, which has no ranking")
        estimators.rescore(estimator, settings.given(self._options))
        n = round(estimator.n) if workers is None else sum(part.offset for part in workers.partitions)
        return estimator, n


class _Alerts(_Show):
    def __init__(self, options: argparse.Namespace) -> None:
        if len(options.states) > 1:
            raise Failure("the alerts of workers are shown one folder at a time")
        for name in ("k", "plot", "changes", "per_label", "groups"):
            if getattr(options, name):
                raise Failure(f"{option(name)} is for rankings, and {options.states[0]} gives alerts")
        if options.format not in (None, "json"):
            raise Failure(f"alerts are JSON lines, so they cannot go with --format {options.format}")
        self._feed = feed = AlertFeed(options.states[0], options.state)
        estimators.rescore(feed.alerts, settings.given(options))
        super().__init__(options, [feed.workers])
        self._board = Board(feed.alerts, settings.view(options))
        self._writer = lines.AlertWriter(self._board)

    def run(self) -> int:
        return self._follow()

    def _round(self) -> None:
        assert self._board is not None
        feed = self._feed
        with self._board.lock:
            feed.follow()
            alerts, self._board.time = feed.alerts.poll(), feed.alerts._now()
        self._n = sum(partition.offset for partition in self._partitions)
        # In this order, a crash between the two repeats alerts, and loses none.
        if self._send is None:
            self._writer(alerts)
        else:
            self._send([alert.to_dict() for alert in alerts])
        with self._board.lock:
            self._saved_at = time.time() if feed.save() else None


def _beats(seconds: float) -> Iterator[bool]:
    """Waits for each multiple of `seconds` from now. One that passes while the caller works is left out."""
    start = time.monotonic()
    while True:
        due = start + ((time.monotonic() - start) // seconds + 1) * seconds
        while (left := due - time.monotonic()) > 0:
            time.sleep(min(left, 3600))  # the system refuses a sleep of centuries
        yield True
