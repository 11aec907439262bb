"""The signals that ask a long run to stop."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator
from typing import Any

HANGUP = getattr(signal, "SIGHUP", None)  # Windows has none


@contextlib.contextmanager
def handling(
    handler: Any, numbers: Iterable[int | None] = (signal.SIGINT, signal.SIGTERM, HANGUP)
) -> Iterator[None]:
    """Send the signals to `handler(number, frame)`, and put back the handlers from before at the end.

    A hang-up that is ignored, as under nohup, stays so. Outside the main thread nothing changes.

    """
    with contextlib.ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if number is not None and (number != HANGUP or signal.getsignal(number) != signal.SIG_IGN):
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
