"""`--state`."""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path

from .._input.tally import Tally
from .._messages import Failure
from .._view.board import Board


class Checkpoints:
    """Saves now and then. If the input can be read again, a failed run can put the file back as it was."""

    def __init__(self, path: str, board: Board, tally: Tally, interval: float, *, undoable: bool) -> None:
        self.path = Path(os.path.realpath(path))
        self._board, self._tally, self._interval = board, tally, interval
        self._due = time.monotonic() + interval
        self._saved = 0
        self._undoable = undoable
        self._before: bytes | None = None
        try:
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except OSError as error:
            raise Failure(f"cannot write --state {path}: {error.strerror}") from None

    def save_if_due(self) -> None:
        start = time.monotonic()
        if start >= self._due and self._tally.learned > self._saved:
            if self._undoable and not self._saved and self.path.exists():
                self._before = self.path.read_bytes()
            self.save()
            # However large the state grows, saving takes a fifth of the time at most.
            self._due = start + max(self._interval, 5 * (time.monotonic() - start))

    def save(self) -> None:
        learned = self._tally.learned
        self._board.save(str(self.path))
        self._saved = learned

    def after_failure(self) -> str:
        """Leave a state that the mended command can go on from. Returns what the user should know of it."""
        if not self._undoable and self._tally.learned:
            self.save()
            return f"; the {self._tally.learned:,} learned before it are saved"
        if self._before is not None:
            from ..._file_format import _replace

            _replace(str(self.path), [self._before])
        elif self._saved:
            self.path.unlink(missing_ok=True)
        return ""
