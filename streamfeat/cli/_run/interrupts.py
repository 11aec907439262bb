"""Ctrl-C, SIGTERM and SIGHUP, and the threads that work while the main one waits for input."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

_HANGUP = getattr(signal, "SIGHUP", None)  # Windows has none
_TICK = 0.1
_ECHO = 1.0  # seconds; `timeout` and other wrappers deliver one signal twice, to the process and its group


class Stopped(BaseException):
    """Reading was interrupted."""


class Interrupts:
    """A first signal ends the reading, though never in the middle of a document. A second ends the run."""

    def __init__(self) -> None:
        self.signal = 0
        self._since = 0.0
        self.error: BaseException | None = None
        self.waiting = False  # whether the main thread may be stopped right where it is
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            numbers = [signal.SIGINT, signal.SIGTERM]
            if _HANGUP and signal.getsignal(_HANGUP) != signal.SIG_IGN:  # as it is under nohup
                numbers.append(_HANGUP)
            self._handlers = {number: signal.signal(number, self._handle) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @property
    def status(self) -> int:
        return 128 + self.signal if self.signal else 0

    @property
    def hung_up(self) -> bool:
        return self.signal == _HANGUP

    def _handle(self, number: int, _: object) -> None:
        if self.signal:
            if number != _HANGUP and time.monotonic() > self._since + _ECHO:
                raise KeyboardInterrupt
            return
        self.signal, self._since = number, time.monotonic()
        if self.waiting:
            raise Stopped

    def guard(self, items: Iterator[Any]) -> Iterator[Any]:
        """The items until a signal comes. What the caller does with one is never cut short."""
        with contextlib.suppress(Stopped):
            try:
                self.waiting = True
                while not (self.signal or self.error) and (item := next(items, None)) is not None:
                    self.waiting = False
                    yield item
                    self.waiting = True
            finally:
                self.waiting = False

    @contextlib.contextmanager
    def meanwhile(self, chore: Callable[[], None]) -> Iterator[None]:
        """Do the chore several times a second. If it fails, so does the run, even on a silent pipe."""
        over = threading.Event()

        def work() -> None:
            pause = _TICK
            try:
                while not over.wait(pause):
                    start = time.thread_time()
                    chore()
                    pause = min(1.0, max(_TICK, 5 * (time.thread_time() - start)))
            except Exception as error:
                self.error = error
                if self._handlers and not self.signal and hasattr(signal, "pthread_kill"):
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
        if self.error is not None:
            raise self.error
