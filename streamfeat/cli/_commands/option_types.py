"""How the values of options are spelled."""

from __future__ import annotations

import datetime as dt
import math
import re
from argparse import ArgumentTypeError

from .._messages import UNITS


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)


def size(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"expected a whole number above 0, or auto, got {text!r}")
    return text if text == "auto" else int(text)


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
        seconds = float(found[1]) * UNITS[found[2]]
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


def names(text: str) -> list[str]:
    found = [name.strip() for name in text.split(",")]
    if not all(found):
        raise ArgumentTypeError(f"expected names with commas between them, got {text!r}")
    return found
