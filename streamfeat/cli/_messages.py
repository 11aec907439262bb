"""What the command line says on standard error: always one line, and never a traceback."""

from __future__ import annotations

import contextlib
import datetime as dt
import importlib.util
import math
import sys
from collections.abc import Iterable

from .._base import errors
from .._render.display import printable

UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}  # in seconds


class Failure(Exception):
    """A cause that the user can mend."""

    @classmethod
    def of(cls, error: BaseException, sequel: str = "") -> Failure:
        """The error in a user's words, and then what has come of it."""
        cause = str(error)
        if isinstance(error, MemoryError):
            cause = "out of memory; bound it with --window, --max-terms or --max-pairs"
        elif isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        return cls(f"{cause}; {sequel}" if sequel else cause)


def note(message: str) -> None:
    with contextlib.suppress(OSError):  # the terminal may have hung up
        print(f"streamfeat: {printable(message)}", file=sys.stderr, flush=True)


def option(setting: str) -> str:
    return {"k": "-k", "on": "--text"}.get(setting) or f"--{setting.replace('_', '-')}"


def in_options(message: object) -> str:
    """The library's error or warning, with its settings named as they are here."""
    return errors.spelled(message, option)


def spelled(value: object) -> str:
    """A setting as it would be typed."""
    match value:
        case None:
            return "none"
        case bool():
            return "on" if value else "off"
        case dt.timedelta():
            seconds = value.total_seconds()
            unit = next((unit for unit in "dhm" if seconds % UNITS[unit] == 0), "s")
            return f"{seconds / UNITS[unit]:.15g}{unit}"
        case tuple():
            return " ".join(map(str, value))
        case set() | frozenset():
            names = sorted(map(str, value))
            return ",".join(names[:5]) + (f",... ({len(names)} in all)" if len(names) > 5 else "")
    return str(getattr(value, "__name__", value))


def require(module: str, extra: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise Failure(f"{purpose} needs {module}: pip install 'streamfeat[{extra}]'")


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 50 else f"{text[:47]}..."


def as_typed(flag: str, value: str) -> str:
    """An option with its value, to paste into a shell."""
    if len(value) > 50 or not value.isprintable():
        return f"{flag} {quoted(value)}"
    word = "'" + value.replace("'", r"'\''") + "'"
    looks_like_option = value.startswith("-") and value != "-"
    return f"{flag}{'=' if looks_like_option else ' '}{word}"


def listed(values: Iterable[object], most: int = 30) -> str:
    names = [quoted(value) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def moment(seconds: float | None) -> dt.datetime | None:
    """Epoch seconds as a time in UTC; `None` for a clock that has not started."""
    if seconds is None or seconds == -math.inf:
        return None
    return dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(seconds=seconds)


def iso(seconds: float | None) -> str | None:
    return None if (time := moment(seconds)) is None else time.isoformat()
