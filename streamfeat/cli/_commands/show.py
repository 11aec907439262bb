"""`show`."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Iterator
from typing import Any

from .._messages import Failure, counted, in_options, note
from .._run.interrupts import Interrupts
from .._view import lines, output, pictures, remarks
from .._view.board import Board
from . import estimators


def run(options: argparse.Namespace) -> int:
    pictures.check(options)
    states = _States(options)
    board = states.board()
    try:
        remarks.of_counts(board)
        remarks.of_twins(board)
        remarks.Hidden(board).tell()
        if options.every is None:
            output.finish(board, options)
            return 0
        write = lines.writer(options)
        with Interrupts() as interrupts:
            write(board, states.n)
            for _ in interrupts.guard(_beats(options.every.total_seconds())):
                write(board := states.board(), states.n)
        return interrupts.status
    finally:  # whoever reads the ranking may have closed the pipe
        pictures.draw(board, options)


def _beats(seconds: float) -> Iterator[bool]:
    """Waits for each multiple of `seconds` from now. One that passes while the caller works is left out."""
    start = time.monotonic()
    while True:
        due = start + ((time.monotonic() - start) // seconds + 1) * seconds
        while (left := due - time.monotonic()) > 0:
            time.sleep(min(left, 3600))  # the system refuses a sleep of centuries
        yield True


class _States:
    """The files and folders that were named, which others may be writing to."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._malformed: dict[str, int] = {}
        self.n = 0  # the messages that workers have read, and the documents that files hold

    def board(self) -> Board:
        """All of them as they are now, merged."""
        self.n = 0
        first, *others = self._options.states
        total = self._opened(first)
        for path in others:
            other = self._opened(path)
            try:
                estimators.merge(total, other)
            except ValueError as error:
                raise Failure(f"{first} and {path}: {in_options(error)}") from None
        return Board.of(total, self._options)

    def _opened(self, path: str) -> Any:
        if os.path.isdir(path):
            estimator = self._of_workers(path)
        else:
            estimator = estimators.opened(path)
            if estimator._traits.ranks is None:
                raise Failure(f"{path} holds a {type(estimator).__name__}, which has no ranking")
            self.n += round(estimator.n)
        estimators.rescore(estimator, self._options)
        return estimator

    def _of_workers(self, path: str) -> Any:
        from ...engines import kafka

        # In this order, the counts hold at least the messages that `n` says, though workers go on saving.
        partitions = estimators.opened(path, kafka.progress)
        estimator = estimators.opened(path, kafka.read)
        self.n += sum(partition.offset for partition in partitions)
        malformed = sum(partition.n_malformed for partition in partitions)
        if malformed > self._malformed.get(path, 0):
            self._malformed[path] = malformed
            note(f"the workers of {path} skipped {counted(malformed, 'malformed or far-future message')}")
        return estimator
