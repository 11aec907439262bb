"""What the command line says on standard error: always one line, and never a traceback."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterable

from .._base.errors import spelled
from .._render.display import printable


class Failure(Exception):
    """A cause that the user can mend."""

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        if isinstance(error, MemoryError):
            return cls("out of memory; bound it with --window, --max-terms or --max-pairs")
        if isinstance(error, OSError) and error.filename:
            return cls(f"{error.filename}: {error.strerror}")
        return cls(str(error))


def note(message: str) -> None:
    print(f"streamfeat: {printable(message)}", file=sys.stderr, flush=True)


def option(setting: str) -> str:
    return "-k" if setting == "k" else f"--{setting.replace('_', '-')}"


def in_options(message: object) -> str:
    """The library's error or warning, with its settings named as they are here."""
    return spelled(message, option)


def require(module: str, extra: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise Failure(f"{purpose} needs {module}: pip install 'streamfeat[{extra}]'")


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 50 else f"{text[:47]}..."


def listed(values: Iterable[object], most: int = 30) -> str:
    names = [quoted(value) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"
