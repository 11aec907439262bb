"""Times as people write them."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from typing import Any

import numpy as np

from .errors import SettingError
from .forgetting import microseconds

# Each way of counting time: seconds a unit, and units before 1970.
_COUNTS = {
    "seconds": (1, 0),
    "milliseconds": (1e-3, 0),
    "microseconds": (1e-6, 0),
    "nanoseconds": (1e-9, 0),
    "spreadsheet": (86_400, 25_569),
}
_EARLIEST, _LATEST = (microseconds(limit) / 1e6 for limit in (dt.datetime.min, dt.datetime.max))
_LONGEST = 200  # characters; dateutil takes seconds to refuse a document
_MISSING = ("", "nan", "NaT", "<NA>")  # as Python, numpy and pandas print a gap
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")  # 20240131, with or without a time
_YEAR_FIRST = re.compile(r"\d{4}")
# An offset says all, so the zone's name beside it is dropped. Left to itself, dateutil reads GMT+1 as POSIX
# does, as an hour behind, and overlooks the offset in UTC +1.
_OFFSET = re.compile(
    r"""(?P<clock> \d:\d\d (:\d\d ([.,]\d+)?)? (\s?[AaPp][Mm]\b)?+ )
    \s* \(? [A-Za-z]{0,5} \s* (?P<sign>[-+−]) \s? (?P<hours>\d\d?) (:?(?P<minutes>\d\d))? (?![-\d:]) \)?
    (\s [A-Z]{2,5}\b | \s? \([^()]*\) | \[[^][]*\])?""",
    re.VERBOSE,
)
_BEFORE_CLOCK = re.compile(r"(?<=/\d{4}):(?=\d\d:)")  # web servers log 31/Jan/2024:10:00:00


class Ambiguous(SettingError):
    """The value is sound, but only a setting can say how to read it. To skip it would bias the rest."""


class _Unclear(Exception):
    """Text that only a pattern could make a time. The way out depends on who reads it."""

    def __init__(self, cause: str, example: str = "", kind: type[SettingError] = SettingError) -> None:
        self.cause, self.example, self.kind = cause, example, kind


class Times:
    """Reads one column. The first number settles what all of them count.

    Records that are not read `in_order` have no first, so there each number goes by its own size. Nor
    do they come with a `time_format`, so an error there asks for a standard form.

    """

    def __init__(self, form: str | None = None, *, in_order: bool = True) -> None:
        self._in_order = in_order
        self._given = form is not None
        self._pattern = None if form in _COUNTS else form
        self.unit = _COUNTS.get(form or "")

    def seconds(self, value: Any) -> float:
        """The time since 1970, or `ValueError`."""
        return microseconds(self.read(value)) / 1e6

    def read(self, value: Any) -> Any:
        """A time that `learn_one` takes, or `ValueError`."""
        text = "" if value is None else str(value).strip()
        if text in _MISSING:
            raise ValueError("the time is missing")
        if isinstance(value, dt.date | np.datetime64):
            return value
        if self._pattern is not None:
            try:
                return dt.datetime.strptime(text, self._pattern)
            except (ValueError, re.error):
                raise ValueError(f"the time {text!r:.50} does not match {self._pattern!r}") from None
        if _NUMBER.fullmatch(text) and (self.unit or not self._is_compact(value, text)):
            return self._counted(text)
        if self._given:
            raise ValueError(f"the time {text!r:.50} is not a number")
        if not text.isdecimal():
            with contextlib.suppress(ValueError):
                return dt.datetime.fromisoformat(text)
        try:
            return _spelled_out(text)
        except _Unclear as error:
            if self._in_order:
                raise error.kind("{}; pass {time_format}{}", error.cause, error.example) from None
            raise ValueError(f"{error.cause}; write times as ISO 8601 or as epoch seconds") from None

    def _counted(self, text: str) -> float:
        number = float(text)
        length, origin = unit = self.unit or _count_of(number)
        seconds = (number - origin) * length
        if not _EARLIEST <= seconds < _LATEST:
            raise ValueError(f"the time {text:.50} is not between the years 1 and 9999")
        if self._in_order and not self.unit:
            _refuse_days(number)
            self.unit = unit
        return seconds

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

    if len(text) > _LONGEST:
        raise _Unclear(f"{text!r:.50} is not a time")
    plain = _BEFORE_CLOCK.sub(" ", _OFFSET.sub(_bare_offset, text))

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
        raise _Unclear(f"{text!r:.50} is not a time") from None
    if not is_whole:
        raise _Unclear(f"the time {text!r:.50} lacks a year, month or day")
    if any(other != time for other in orders):
        raise _Unclear(
            f"the order of day, month and year in {text!r:.50} is ambiguous",
            f", such as {_pattern_for(text, 'dm')!r} or {_pattern_for(text, 'md')!r}",
            Ambiguous,
        )
    return time


def _bare_offset(found: re.Match[str]) -> str:
    sign = "+" if found["sign"] == "+" else "-"
    return f"{found['clock']} {sign}{found['hours']:0>2}{found['minutes'] or '00'}"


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
