"""`--state`."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..._file_format import _replace
from .._input.tally import Tally
from .._messages import Failure, counted
from .._view.board import Board


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other runs off this state, since the later save would drop what the earlier one added."""
    import tempfile

    import filelock

    state = Path(os.path.realpath(path))
    # The state itself is replaced at each save, so the lock is a file beside it.
    name = os.fsdecode(os.fsencode(state.name)[:240])  # a name has 255 bytes at most
    lock = filelock.FileLock(state.parent / f".{name}.lock", blocking=False)
    try:
        tempfile.TemporaryFile(dir=state.parent).close()
        held = lock.acquire()
    except filelock.Timeout:
        raise Failure(
            f"another run is using --state {path}; wait for it, or use another file and merge them with show"
        ) from None
    except OSError as error:
        raise Failure(f"cannot write --state {path}: {error.strerror}") from None
    with held:
        yield


class Checkpoints:
    """Saves the counts with the run's `progress()`. If `undoable`, a run that fails puts the file back."""

    def __init__(
        self,
        path: str,
        board: Board,
        tally: Tally,
        progress: Callable[[], Any],
        interval: float,
        *,
        undoable: bool,
    ) -> None:
        self.path, self._name = Path(os.path.realpath(path)), path
        self.saved_at: float | None = None  # epoch seconds
        self._board, self._tally, self._progress, self._interval = board, tally, progress, interval
        self._due = time.monotonic() + interval
        self._saved = 0  # how many of this run's rows the file holds
        self._saved_clock = board.estimator._now()
        self._undoable = undoable
        self._before: bytes | None = None

    def save_if_due(self) -> None:
        start = time.monotonic()
        if start >= self._due and self._is_stale():
            if self._undoable and not self._saved and self.path.exists():
                self._before = self.path.read_bytes()
            self.save()
            # However large the state grows, saving takes a fifth of the time at most.
            self._due = start + max(self._interval, 5 * (time.monotonic() - start))

    def _is_stale(self) -> bool:
        """On a quiet stream, the clock alone changes what `show` should give."""
        moved = not self._undoable and self._board.estimator._now() > self._saved_clock
        return moved or self._tally.learned > self._saved

    def save(self) -> None:
        with self._board.lock:
            self._board.estimator._save(self.path, self._progress())
            self._saved, self._saved_clock = self._tally.learned, self._board.estimator._now()
            self.saved_at = time.time()

    def save_at_the_end(self) -> None:
        try:
            self.save()
        except (OSError, MemoryError) as error:
            raise Failure.of(error, self.after_failure()) from None

    def after_failure(self) -> str:
        """Leave a state that the mended command can go on from, if possible, and say what it holds."""
        with contextlib.suppress(OSError, MemoryError):
            if self._undoable:
                self._undo()
            elif self._tally.learned > self._saved:
                self.save()
        learned = self._tally.learned
        if not learned:
            return ""
        if not self._saved:
            return f"{self._name} is as it was before this run" if self.path.exists() else "nothing is saved"
        if self._saved == learned:
            return f"the {learned:,} learned before it are saved in {self._name}"
        return f"only the first {self._saved:,} of the {learned:,} learned are saved in {self._name}"

    def _undo(self) -> None:
        if self._before is not None:
            _replace(str(self.path), [self._before])
        elif self._saved:
            self.path.unlink(missing_ok=True)
        self._saved = 0

    def after_saving(self) -> str:
        """What to add to an error that comes once all is saved."""
        return (
            f"this run is saved with its {counted(self._saved, self._board.unit)}; "
            f"streamfeat show {self._name} gives the ranking"
        )
