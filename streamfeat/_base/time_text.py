"""A time that is written as text: read rightly, or refused.

Both `fromisoformat` and dateutil make something of nearly any text, such as 15:00 of "15.30". So the first
gets only strict ISO 8601, and the second only the date.
"""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from collections.abc import Callable

from .errors import SettingError

YEARLESS = 4  # the year of a time that was written without one; a leap year, so that any day fits

_LONGEST = 200  # characters; dateutil takes seconds to refuse a document
_ISO = re.compile(
    r"""(\d{4}-\d\d-\d\d | \d{4}-W\d\d-\d | \d{8})
    ([Tt\ ] \d\d (:?\d\d (:?\d\d ([.,]\d+)?)? ([-+]\d\d (:?[0-5]\d)?)?)? Z?)?""",
    re.VERBOSE | re.ASCII,
)
COMPACT = re.compile(r"((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)(\d{4}|\d{6}|\d{6}\.\d+|\d{9})?")
_CLOCK = re.compile(
    r"""((?<=\d)T | (?<=/\d{4}): | (?<![-+\w:.]))  # web servers log 31/Jan/2024:10:00:00
    (?P<hour>\d\d?) (:(?P<minute>\d\d) (:(?P<second>\d\d ([.,]\d+)?))? | (?=\s?[AP]M\b))
    (\s?(?P<half>[AP])M\b)?
    ( \s* \(? [A-Z]{0,5} \s* (?P<sign>[-+−]) \s? (?P<hours>[01]?\d|2[0-3]) (:?(?P<minutes>[0-5]\d))? \)?
      (?-i:\s [A-Z]{2,5}\b | \s? \([^()]*\) | \[[^][]*\])?  # an offset says all, whatever the zone's name
    | \s? \(? (Z|UTC|GMT) \)?
    | \s (?!OCT|SAT) (?P<zone>(?-i:[A-Z]{2,3}T)) )?
    (?=,?\s|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_LEAP_SECOND = re.compile(r"(?<=\d\d:[1245][49]:)60(?!\d)")  # the last of a UTC day, in any zone


class Ambiguous(SettingError):
    """The value is sound, but only a setting can say how to read it. To skip it would bias the rest."""


class Unclear(Exception):
    """Text that only a pattern could make a time. The way out depends on who reads it."""

    def __init__(self, cause: str, example: str = "", kind: type[SettingError] = SettingError) -> None:
        self.cause, self.example, self.kind = cause, example, kind


def parser_for(pattern: str | None) -> Callable[[str], dt.datetime]:
    """What reads text by this `strptime` pattern or, without one, in any of the usual spellings."""
    parse = _usual if pattern is None else functools.partial(_by_pattern, pattern)
    if pattern is not None and not _has_year(pattern) and not _has_day(pattern):
        raise SettingError("{time_format} {!r} has no date; a time needs at least a month and a day", pattern)
    return functools.partial(_with_leap_seconds, parse)


def _with_leap_seconds(parse: Callable[[str], dt.datetime], text: str) -> dt.datetime:
    """As in POSIX, a leap second counts as the first of the next minute."""
    if ":60" not in text or not _LEAP_SECOND.search(text):
        return parse(text)
    time = parse(_LEAP_SECOND.sub("59", text))
    return time + dt.timedelta(seconds=time.date() < dt.date.max)


def _directives(pattern: str) -> set[str]:
    return set(re.findall("%(.)", pattern))


def _has_year(pattern: str) -> bool:
    return not _directives(pattern).isdisjoint("YyGcx")


def _has_day(pattern: str) -> bool:
    found = _directives(pattern)
    return "j" in found or ("d" in found and not found.isdisjoint("mbB"))


@functools.lru_cache(1024)
def _by_pattern(pattern: str, text: str) -> dt.datetime:
    year, year_pattern = ("", "") if _has_year(pattern) else (f"{YEARLESS:04} ", "%Y ")
    # Without an offset, strptime would take this machine's zone by name, and then ignore it.
    names_zone = _directives(pattern) & {"Z", "z"} == {"Z"}
    for zone in ("UTC", "GMT", "Z") if names_zone else ("%Z",):
        with contextlib.suppress(ValueError, re.error):
            return dt.datetime.strptime(year + text, year_pattern + pattern.replace("%Z", zone))
    hint = "; %Z reads only UTC and GMT, as other names are ambiguous" if names_zone else ""
    raise ValueError(f"the time {text!r:.50} does not match {pattern!r}{hint}")


def _usual(text: str) -> dt.datetime:
    iso = text
    if found := COMPACT.fullmatch(text):
        date, clock = found.groups()
        iso = f"{date}T{clock[:6]}.{clock[6:].lstrip('.')}".rstrip(".") if clock else date
    if _ISO.fullmatch(iso):
        with contextlib.suppress(ValueError):
            return dt.datetime.fromisoformat(iso)
    return _spelled_out(text)


@functools.lru_cache(1024)
def _spelled_out(text: str) -> dt.datetime:
    if len(text) > _LONGEST:
        raise Unclear(f"{text!r:.50} is not a time")
    found = _CLOCK.search(text)
    if found and found["zone"]:
        raise ValueError(f"the time zone {found['zone']} is ambiguous; write an offset such as +01:00")
    try:
        clock = _clock(found) if found else dt.time()
        dates = _dates(_CLOCK.sub(" ", text, count=1).strip())
    except (ValueError, ArithmeticError):
        raise Unclear(f"{text!r:.50} is not a time") from None
    if not dates or (not found and min(dates).year == YEARLESS):  # "Mar-24" may well be a month
        raise Unclear(f"the time {text!r:.50} lacks a year, month or day")
    if len(dates) > 1:
        raise Unclear(
            f"the order of day, month and year in {text!r:.50} is ambiguous",
            f", such as {_pattern_for(text, 'dm')!r} or {_pattern_for(text, 'md')!r}",
            Ambiguous,
        )
    return dt.datetime.combine(min(dates), clock)


def _clock(found: re.Match[str]) -> dt.time:
    hour, zone = int(found["hour"]), ""
    if found["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (found["half"].upper() == "P")
    if found["sign"]:
        zone = f"{'+' if found['sign'] == '+' else '-'}{found['hours']:0>2}:{found['minutes'] or '00'}"
    return dt.time.fromisoformat(f"{hour:02}:{found['minute'] or '00'}:{found['second'] or '00'}{zone}")


@functools.lru_cache(1024)
def _dates(text: str) -> frozenset[dt.date]:
    """Each date that the text can be, by the order of its parts. None where it lacks a month or a day."""
    from dateutil import parser

    def reading(default: dt.datetime, dayfirst: bool = False, yearfirst: bool = False) -> dt.datetime:
        return parser.parse(
            text, default=default, tzinfos=_refuse_zone, dayfirst=dayfirst, yearfirst=yearfirst
        )

    if not text:
        return frozenset()
    first, second = dt.datetime(YEARLESS, 1, 1, 1, 1), dt.datetime(YEARLESS, 3, 3, 3, 3)
    one, other = reading(first), reading(second)
    if (one.time(), other.time()) != (first.time(), second.time()):
        raise ValueError("there is more than a date")
    if one.date() != other.date():
        return frozenset()
    is_plain = re.match(r"\d{4}", text) or (one.year == YEARLESS and re.search("[A-Za-z]", text))
    orders = [] if is_plain else [reading(first, dayfirst=True), reading(first, yearfirst=True)]
    return frozenset(time.date() for time in (one, *orders))


def _pattern_for(text: str, order: str) -> str:
    """A `strptime` pattern in the shape of `text`, to suggest."""
    found = re.match(r"\d\d?(\W)\d\d?\W(\d+)(?:(\D+)\d\d?:\d\d(:\d\d)?( ?[AP]M)?)?", text, re.IGNORECASE)
    if not found:
        return "/".join(f"%{part}" for part in f"{order}Y")
    mark, year, gap, seconds, half = found.groups()
    date = mark.join(f"%{part}" for part in order + ("Y" if len(year) == 4 else "y"))
    clock = f"{gap}{'%I' if half else '%H'}:%M{':%S' if seconds else ''}{f'{half[:-2]}%p' if half else ''}"
    return date + (clock if gap else "")


def _refuse_zone(name: str | None, offset: int | None) -> None:
    if name is not None or offset is not None:
        raise ValueError("there is more than a date")
