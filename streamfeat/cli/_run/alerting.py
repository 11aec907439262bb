"""When `alerts` writes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._view.board import Board
from .._view.watcher import Watcher


class Alerting(Watcher):
    """Writes each alert as it comes, and then saves, so that a restart does not write it again.

    An alert stays in the estimator, and so in any state that is saved meanwhile, until its line is out.

    """

    def __init__(
        self, board: Board, write: Callable[[list[Any]], None], save: Callable[[], None] | None
    ) -> None:
        self._board, self._write_lines, self._save = board, write, save

    def before(self, read: int, seconds: float | None) -> None:
        self._write()

    def after(self, learned: int) -> None:
        self._write()

    def close(self, read: int) -> None:
        self._write()

    def _write(self) -> None:
        if not (unwritten := self._board.estimator._unpolled):
            return
        try:
            while unwritten:
                self._write_lines([unwritten[0]])
                with self._board.lock:
                    unwritten.popleft()
        finally:
            if self._save is not None:
                self._save()
