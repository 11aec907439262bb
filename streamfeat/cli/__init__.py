"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from ._commands import conflicts
from ._commands.arguments import parse
from ._messages import Failure, in_options, note

__all__ = ["main"]

_MODULES = {"demo": "demo", "show": "show", "worker": "worker"}
_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


def main(argv: Sequence[str] | None = None) -> int:
    """Run `streamfeat` with these arguments, by default the process's, and return its exit status."""
    if argv is not None:
        return _status_of(argv)
    # The process is ours. The collector would walk every imported module many times, and once more at exit.
    gc.set_threshold(50_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy starts a thread a core, which only spins
    status = _status_of(sys.argv[1:])
    gc.freeze()
    return status


def _status_of(argv: Sequence[str]) -> int:
    try:
        options = parse(argv)
        conflicts.check(options)
        if sys.stdout is None and options.command != "worker":
            raise Failure("standard output is closed; send it to /dev/null if it is not wanted")
        command = importlib.import_module(f"._commands.{_MODULES.get(options.command, 'learn')}", __name__)

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(in_options(message))
            status: int = command.run(options)
    except BrokenPipeError:
        status = _CLOSED_PIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Failure, OSError, MemoryError) as error:
        note(f"error: {Failure.of(error)}")
        status = 1
    try:
        print(end="", flush=True)
    except OSError:  # Python flushes once more as it exits, and would complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
