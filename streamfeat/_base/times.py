"""Times as people write them."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from typing import Any

import numpy as np

from .errors import SettingError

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
# A zone's name before an offset. dateutil reads GMT+1 as POSIX does, as an hour behind, and drops UTC +1.
_BEFORE_OFFSET = re.compile(r"(?<![A-Za-z])(?![AP]M\b)[A-Z]{1,5} *(?=[-+]\d\d?(:?\d\d)?(?![-\d:])( |$))")
_BEFORE_CLOCK = re.compile(r"(?<=/\d{4}):(?=\d\d:)")  # web servers log 31/Jan/2024:10:00:00


class Ambiguous(SettingError):
    """The value is sound, but only a setting can say how to read it. To skip it would bias the rest."""


class Times:
    """Reads one column. The first number settles what all of them count.

    Records that are not read `in_order` have no first, so there each number goes by its own size.

    """

    def __init__(self, form: str | None = None, *, in_order: bool = True) -> None:
        self._in_order = in_order
        self._given = form is not None
        self._pattern = None if form in _COUNTS else form
        self.unit = _COUNTS.get(form or "")

    def read(self, value: Any) -> Any:
        """A time that `learn_one` takes, or `ValueError`."""
        if isinstance(value, dt.date | np.datetime64):
            return value
        text = "" if value is None else str(value).strip()
        if not text:
            raise ValueError("the time is missing")
        if self._pattern is not None:
            try:
                return dt.datetime.strptime(text, self._pattern)
            except (ValueError, re.error):
                raise ValueError(f"the time {text!r:.50} does not match {self._pattern!r}") from None
        if _NUMBER.fullmatch(text) and (self.unit or not self._is_compact(value, text)):
            if self._in_order and not self.unit:
                _refuse_days(float(text))
                self.unit = _count_of(float(text))
            length, origin = self.unit or _count_of(float(text))
            return (float(text) - origin) * length
        if self._given:
            raise ValueError(f"the time {text!r:.50} is not a number")
        if not text.isdecimal():
            with contextlib.suppress(ValueError):
                return dt.datetime.fromisoformat(text)
        return _spelled_out(text)

    def _is_compact(self, value: Any, text: str) -> bool:
        """Whether digits spell a date. A record's own number never does, though a file's cell may."""
        return (self._in_order or isinstance(value, str)) and bool(_COMPACT.fullmatch(text))


def _refuse_days(first: float) -> None:
    if 25_569 < first < 73_051:  # the years 1970 to 2099 in a spreadsheet
        raise Ambiguous(
            "the time {:g} may count days or seconds; pass {time_format} spreadsheet or seconds", first
        )


def _count_of(first: float) -> tuple[float, int]:
    # As seconds, 1e11 would be after the year 5000.
    return list(_COUNTS.values())[sum(abs(first) >= limit for limit in (1e11, 1e14, 1e17))]


@functools.lru_cache(1024)
def _spelled_out(text: str) -> dt.datetime:
    """The time, if it is the same whatever is assumed about the order of its parts and any that it lacks."""
    from dateutil import parser

    plain = _BEFORE_CLOCK.sub(" ", _BEFORE_OFFSET.sub(_unless_month, text))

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
        raise SettingError("{!r:.50} is not a time; describe it with {time_format}", text) from None
    if not is_whole:
        raise SettingError("the time {!r:.50} lacks a year, month or day; pass {time_format}", text)
    if any(other != time for other in orders):
        raise Ambiguous(
            "the order of day, month and year in {!r:.50} is ambiguous; pass {time_format}, "
            "such as {!r} or {!r}",
            text,
            _pattern_for(text, "dm"),
            _pattern_for(text, "md"),
        )
    return time


def _unless_month(name: re.Match[str]) -> str:
    """In 14-MAR-24, what looks like a zone and its offset are the month and the year."""
    return name[0] if name.string[name.start() - 1] == "-" else ""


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
