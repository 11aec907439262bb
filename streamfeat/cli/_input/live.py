"""Input that may keep a run waiting: pipes, and files that are followed."""

from __future__ import annotations

import contextlib
import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_PATIENCE = 0.1  # seconds
_END = object()


def polled(streams: Iterable[Iterator[T]]) -> Iterator[T | None]:
    """The streams' items as they come, and `None` ten times a second while none does.

    Each is read by a thread, which starts when those before it have ended or fallen quiet.

    """
    arrivals: queue.Queue[Any] = queue.Queue(1)
    is_over = threading.Event()

    def pump(stream: Iterator[T]) -> None:
        try:
            for item in stream:
                arrivals.put(item)
                if is_over.is_set():
                    return
        except BaseException as error:
            arrivals.put(error)
        else:
            arrivals.put(_END)

    threads = [threading.Thread(target=pump, args=[stream], daemon=True) for stream in streams]
    unstarted, left, item = iter(threads), len(threads), None
    try:
        while left:
            if (item is None or item is _END) and (thread := next(unstarted, None)):
                thread.start()
            try:
                item = arrivals.get(timeout=_PATIENCE)
            except queue.Empty:
                item = None
            if isinstance(item, BaseException):
                raise item
            if item is _END:
                left -= 1
            else:
                yield item
    finally:
        is_over.set()
        with contextlib.suppress(queue.Empty):
            arrivals.get_nowait()
