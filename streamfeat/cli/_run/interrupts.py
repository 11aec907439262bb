"""Ctrl-C, SIGTERM and SIGHUP, and the threads that work while the main one waits for input."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self, TypeVar

from ..._base import signals

T = TypeVar("T")

_TICK = 0.1
_ECHO = 1.0  # seconds; `timeout` and other wrappers deliver one signal twice, to the process and its group
_GRACE = 1.0  # seconds after a signal, for the batch at hand and for a reader that is slow


class Stopped(BaseException):
    """Reading was interrupted."""


class Interrupts:
    """A first signal ends the reading, though never in the middle of a document. A second ends the run."""

    def __init__(self) -> None:
        self.signal = 0
        self._since = 0.0
        self.is_failing = False  # whether a chore has failed
        self.waiting = False  # whether the main thread may be stopped right where it is
        self.has_cut_output = False  # whether standard output was given up
        self._can_wake = False
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(signals.handling(self._handle))
        self._can_wake = threading.current_thread() is threading.main_thread() and hasattr(
            signal, "pthread_kill"
        )
        self._stack.enter_context(self.meanwhile(self._leave_stalled_reader))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        self._stack.close()
        return self.has_cut_output and isinstance(error, BrokenPipeError)

    @property
    def status(self) -> int:
        return 128 + self.signal if self.signal else 0

    @property
    def hung_up(self) -> bool:
        return self.signal == signals.HANGUP

    def _handle(self, number: int, _: object) -> None:
        if self.signal:
            if number != signals.HANGUP and time.monotonic() > self._since + _ECHO:
                raise KeyboardInterrupt
            return
        self.signal, self._since = number, time.monotonic()
        if self.waiting:
            raise Stopped

    def check(self) -> None:
        """Raise `Stopped` if a signal has waited long enough for the work at hand."""
        if self.signal and time.monotonic() > self._since + _GRACE:
            raise Stopped

    def guard(self, items: Iterator[T]) -> Iterator[T]:
        """The items until a signal comes. What the caller does with one is never cut short."""
        with contextlib.suppress(Stopped, StopIteration):
            try:
                self.waiting = True
                while not (self.signal or self.is_failing):
                    item = next(items)
                    self.waiting = False
                    yield item
                    self.waiting = True
            finally:
                self.waiting = False

    def _leave_stalled_reader(self) -> None:
        """After a signal, treat a reader that takes no more output as one that has closed the pipe."""
        with contextlib.suppress(OSError, ValueError, AttributeError):  # the output may be no file
            if self.signal and self._can_wake and not select.select([], [sys.stdout], [], _GRACE)[1]:
                self.has_cut_output = True
                reading, writing = os.pipe()
                os.close(reading)
                os.dup2(writing, sys.stdout.fileno())
                os.close(writing)
                self._since = time.monotonic()  # so that the next signal passes for an echo
                self._wake(self.signal)

    def _wake(self, number: int) -> None:
        """A signal ends the system call in which the main thread waits."""
        signal.pthread_kill(threading.main_thread().ident or 0, number)

    @contextlib.contextmanager
    def meanwhile(self, chore: Callable[[], None]) -> Iterator[None]:
        """Do the chore several times a second. If it fails, so does the run, even on a silent pipe."""
        over = threading.Event()
        failures: list[Exception] = []

        def work() -> None:
            pause = _TICK
            try:
                while not over.wait(pause):
                    start = time.thread_time()
                    chore()
                    pause = min(1.0, max(_TICK, 5 * (time.thread_time() - start)))
            except Exception as error:
                failures.append(error)
                self.is_failing = True
                if self._can_wake and not self.signal:
                    self._wake(signal.SIGTERM)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
        if failures:
            raise failures[0]
