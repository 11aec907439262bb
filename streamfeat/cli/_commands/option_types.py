"""How the values of options are spelled."""

from __future__ import annotations

import datetime as dt
import math
import re
from argparse import ArgumentTypeError
from typing import Any

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)


def number(text: str) -> float:
    """An int if it is written as one, since `min_df` takes an int for a count and a float for a share."""
    try:
        value = int(text) if text.isdecimal() else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ArgumentTypeError(f"expected a number that is not negative, got {text!r}")
    return value


def duration(text: str) -> int | dt.timedelta:
    if text.isdecimal():
        return positive(text)
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([wdhms])", text):
        seconds = float(found[1]) * _UNITS[found[2]]
        if 1e-6 <= seconds < dt.timedelta.max.total_seconds():
            return dt.timedelta(seconds=seconds)
    raise ArgumentTypeError(
        f"expected a number of documents, or a time such as 30s, 15m, 6h, 2d or 1w, got {text!r}"
    )


def span(text: str) -> int | None:
    if text.lower() in ("none", "document"):
        return None
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a number of words or 'document', got {text!r}")
    return int(text)


def name(text: str) -> str:
    """Options are spelled with hyphens, so a value such as per_label may be too."""
    return text.replace("-", "_")


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError("expected NAME=VALUE")
    return name, value


def spelled(value: Any) -> str:
    """A setting as it would be typed."""
    match value:
        case None:
            return "none"
        case bool():
            return "on" if value else "off"
        case dt.timedelta():
            seconds = value.total_seconds()
            unit = next((unit for unit in "dhm" if seconds % _UNITS[unit] == 0), "s")
            return f"{seconds / _UNITS[unit]:.15g}{unit}"
        case tuple():
            return " ".join(map(str, value))
        case set() | frozenset():
            names = sorted(map(str, value))
            return ",".join(names[:5]) + (f",... ({len(names)} in all)" if len(names) > 5 else "")
    return str(getattr(value, "__name__", value))
