"""When `--every` writes."""

from __future__ import annotations

import datetime as dt
import threading

from ..._base.forgetting import length, microseconds
from .._input.events import Event
from .._input.tally import Tally
from .._messages import iso, note
from .._view.board import Board
from .._view.lines import Writer
from .._view.watcher import Watcher

_LONGEST_GAP = 10_000  # lines; one row from 1970 must not cost a line for each second since


def ticks(every: int | dt.timedelta, board: Board, tally: Tally, write: Writer) -> Watcher:
    return (_ByRows if isinstance(every, int) else _ByTime)(int(length(every)), board, tally, write)


class _Ticks(Watcher):
    """What is due moves on only once its line is out, so a thread that finds nothing due may learn."""

    def __init__(self, step: int, board: Board, tally: Tally, write: Writer) -> None:
        self._step, self._board, self._tally, self._write = step, board, tally, write
        self._turn = threading.Lock()
        self._written = 0  # the rows that the latest line counted

    def _tick(self, n: int, seconds: float | None = None) -> None:
        self._write(self._board, n, seconds)
        self._written = n

    def close(self) -> None:
        if self._tally.read > self._written:
            self._tick(self._tally.read)


class _ByRows(_Ticks):
    def before(self, seconds: float | None) -> None:
        # Rows that were skipped count too, and may have passed several steps.
        if self._tally.read >= self._written + self._step:
            with self._turn:
                while self._tally.read >= self._written + self._step:
                    self._tick(self._written + self._step)

    def after(self, event: Event, learned: int) -> None:
        self.before(None)

    def close(self) -> None:
        self.before(None)
        super().close()


class _ByTime(_Ticks):
    """Boundaries are whole steps since 1970. A row that is exactly on one belongs to its line."""

    _due: int | None = None  # the next boundary, in microseconds like the step

    def before(self, seconds: float | None) -> None:
        assert seconds is not None
        if self._due is None or seconds > self._due / 1e6:
            with self._turn:
                self._pass(int(microseconds(max(seconds, self._board.time))))

    def _pass(self, moment: int) -> None:
        step = self._step
        following = moment + -moment % step
        if self._due is None:
            self._due = following
        skip_from = self._due + _LONGEST_GAP * step
        while self._due < following:
            if self._due == skip_from < following - step:
                note(f"no row came for {_LONGEST_GAP:,} steps of --every; skipping to {iso(moment / 1e6)}")
                self._due = following - step
            self._board.advance(self._due / 1e6)
            self._tick(self._tally.read, self._due / 1e6)
            self._due += step
