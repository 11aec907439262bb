"""When `--every` writes."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..._base.forgetting import length, microseconds
from .._messages import iso, note
from .._view.board import Board
from .._view.watcher import ANY_NUMBER, Watcher
from .interrupts import Interrupts

_LONGEST_GAP = 10_000  # lines; one row from 1970 must not cost a line for each second since

Write = Callable[[Board, int, float | None], None]


def ticks(every: int | dt.timedelta, board: Board, write: Write, interrupts: Interrupts) -> Watcher:
    return (_ByRows if isinstance(every, int) else _ByTime)(int(length(every)), board, write, interrupts)


class _Ticks(Watcher):
    def __init__(self, step: int, board: Board, write: Write, interrupts: Interrupts) -> None:
        self._step, self._board, self._write, self._interrupts = step, board, write, interrupts
        self._written = 0  # the rows that the latest line counted

    def _tick(self, read: int, seconds: float | None = None) -> None:
        self._write(self._board, read, seconds)
        self._written = read

    def close(self, read: int) -> None:
        if read > self._written:
            self._tick(read)


class _ByRows(_Ticks):
    def before(self, read: int, seconds: float | None) -> None:
        # Rows that were skipped count too, and may have passed several steps.
        while read >= self._written + self._step:
            self._tick(self._written + self._step)
            self._interrupts.check()

    def room(self, rows: NDArray[np.int64], t: NDArray[np.float64] | None, learned: int) -> int:
        return int(np.searchsorted(rows, min(self._written + self._step, ANY_NUMBER), "right"))


class _ByTime(_Ticks):
    """Boundaries are whole steps since 1970. A row that is exactly on one belongs to its line."""

    _due: int | None = None  # the next boundary, in microseconds like the step

    def before(self, read: int, seconds: float | None) -> None:
        if seconds is None or (self._due is not None and seconds <= self._due / 1e6):
            return
        moment, step = int(microseconds(max(seconds, self._board.time))), self._step
        following = moment + -moment % step
        if self._due is None:
            self._due = following
        skip_from = self._due + _LONGEST_GAP * step
        while self._due < following:
            if self._due == skip_from < following - step:
                note(f"no row came for {_LONGEST_GAP:,} steps of --every; skipping to {iso(moment / 1e6)}")
                self._due = following - step
            self._board.advance(self._due / 1e6)
            self._tick(read, self._due / 1e6)
            self._due += step
            self._interrupts.check()

    def room(self, rows: NDArray[np.int64], t: NDArray[np.float64] | None, learned: int) -> int:
        assert t is not None and self._due is not None
        return int(np.argmax(t > self._due / 1e6)) or ANY_NUMBER
