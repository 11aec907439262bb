"""Times as people write them."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from typing import Any

from .._messages import quoted
from .tally import Ambiguous

# Each way of counting time: seconds a unit, and units before 1970.
_COUNTS = {
    "seconds": (1, 0),
    "milliseconds": (1e-3, 0),
    "microseconds": (1e-6, 0),
    "nanoseconds": (1e-9, 0),
    "spreadsheet": (86_400, 25_569),
}
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")  # 20240131, with or without a time
_YEAR_FIRST = re.compile(r"\d{4}")
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[-+]\d)")  # dateutil reads GMT+1 as POSIX does, as an hour behind
_BEFORE_CLOCK = re.compile(r"(?<=/\d{4}):(?=\d\d:)")  # web servers log 31/Jan/2024:10:00:00


class Times:
    """Reads one column. The first number settles what all of them count."""

    def __init__(self, form: str | None) -> None:
        self._given = form is not None
        self._pattern = None if form in _COUNTS else form
        self.unit = _COUNTS.get(form or "")

    def read(self, value: Any) -> dt.datetime | float:
        """A time that `learn_one` takes, or `ValueError`."""
        text = "" if value is None else str(value).strip()
        if not text:
            raise ValueError("the time is missing")
        if self._pattern is not None:
            try:
                return dt.datetime.strptime(text, self._pattern)
            except (ValueError, re.error):
                raise ValueError(f"the time {quoted(text)} does not match {self._pattern!r}") from None
        if _NUMBER.fullmatch(text) and (self.unit or not _COMPACT.fullmatch(text)):
            length, origin = self.unit = self.unit or _count_of(float(text))
            return (float(text) - origin) * length
        if self._given:
            raise ValueError(f"the time {quoted(text)} is not a number")
        if not text.isdecimal():
            with contextlib.suppress(ValueError):
                return dt.datetime.fromisoformat(text)
        return _spelled_out(text)


def _count_of(first: float) -> tuple[float, int]:
    if 25_569 < first < 73_051:  # the years 1970 to 2099 in a spreadsheet
        raise Ambiguous(
            f"the time {first:g} may count days or seconds; pass --time-format spreadsheet or seconds"
        )
    # As seconds, 1e11 would be after the year 5000.
    return list(_COUNTS.values())[sum(abs(first) >= limit for limit in (1e11, 1e14, 1e17))]


@functools.lru_cache(1024)
def _spelled_out(text: str) -> dt.datetime:
    """The time, if it is the same whatever is assumed about the order of its parts and any that it lacks."""
    from dateutil import parser

    plain = _BEFORE_CLOCK.sub(" ", _BEFORE_OFFSET.sub("", text))

    def reading(
        year: int = 2000, month: int = 1, day_first: bool = False, year_first: bool = False
    ) -> dt.datetime:
        default = dt.datetime(year, month, month)
        return parser.parse(plain, default=default, tzinfos=_zone, dayfirst=day_first, yearfirst=year_first)

    try:
        time = reading()
        is_whole = time == reading(2004, 3)
        orders = [] if _YEAR_FIRST.match(text) else [reading(day_first=True), reading(year_first=True)]
    except _UnknownZone as zone:
        raise ValueError(f"the time zone {zone} is ambiguous; write an offset such as +01:00") from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"{quoted(text)} is not a time; describe it with --time-format") from None
    if not is_whole:
        raise ValueError(f"the time {quoted(text)} lacks a year, month or day; pass --time-format")
    if any(other != time for other in orders):
        raise Ambiguous(
            f"the order of day, month and year in {quoted(text)} is ambiguous; pass --time-format, such as "
            f"{_pattern_for(text, 'dm')!r} or {_pattern_for(text, 'md')!r}"
        )
    return time


def _pattern_for(text: str, order: str) -> str:
    """A `strptime` pattern in the shape of `text`, to suggest."""
    found = re.match(r"\d\d?(\W)\d\d?\W(\d+)(?:(\D+)\d\d?:\d\d(:\d\d)?( ?[AP]M)?)?", text, re.IGNORECASE)
    if not found:
        return "/".join(f"%{part}" for part in f"{order}Y")
    mark, year, gap, seconds, half = found.groups()
    date = mark.join(f"%{part}" for part in order + ("Y" if len(year) == 4 else "y"))
    clock = f"{gap}{'%I' if half else '%H'}:%M{':%S' if seconds else ''}{f'{half[:-2]}%p' if half else ''}"
    return date + (clock if gap else "")


class _UnknownZone(Exception):
    pass


def _zone(name: str | None, offset: int | None) -> dt.tzinfo | None:
    """Left to itself, dateutil would read a zone's name by this machine's zone, or drop it."""
    if offset is not None:
        return dt.timezone(dt.timedelta(seconds=offset))
    if name is not None:
        raise _UnknownZone(name)
    return None
