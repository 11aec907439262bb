"""A column of times, as people write them, in seconds since 1970."""

from __future__ import annotations

import contextlib
import datetime as dt
import itertools
import math
import operator
import re
import sys
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .forgetting import microseconds
from .time_text import COMPACT, YEARLESS, Unclear, parser_for
from .time_text import Ambiguous as Ambiguous

Unit = tuple[float, int]  # seconds a unit, and units before 1970
Seconds = NDArray[np.float64]

_UNITS: dict[str, Unit] = {
    "seconds": (1, 0),
    "milliseconds": (1e-3, 0),
    "microseconds": (1e-6, 0),
    "nanoseconds": (1e-9, 0),
    "spreadsheet": (86_400, 25_569),
}
_SIZES = (1e11, 1e14, 1e17)  # from which a number counts the next finer unit; 1e11 seconds are 3,000 years
_SMALL = 1e8  # a number under this is before 1974 in every unit, so its size tells nothing
_EARLIEST, _LATEST = (microseconds(limit) / 1e6 for limit in (dt.datetime.min, dt.datetime.max))
_DAY = 86_400
_MISSING = ("", "nan", "NaT", "<NA>")  # as Python, numpy and pandas print a gap
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_ISO_SHAPE = re.compile(rb"0000-00-00([T ]00:00(:00([.,]0+)?)?(Z|[-+]00:?00)?)?")


class Times:
    """Reads one column, in which a time may lean on those before it for its year or its unit.

    `form` is a `strptime` pattern or the name of a unit, and `after` the time before the first.

    Records that are not read `in_order` have none before them, so each stands alone. Nor do they come with
    a `time_format`, so an error there asks for a standard form.

    >>> times = Times(after=dt.datetime(2024, 12, 31, tzinfo=dt.UTC).timestamp())
    >>> seconds, errors = times.column(["Jan  1 00:20:00", "soon", 1735690800000])
    >>> seconds.tolist(), list(errors)
    ([1735690800.0, nan, 1735690800.0], [1])

    """

    def __init__(self, form: str | None = None, *, in_order: bool = True, after: float | None = None) -> None:
        self.unit = _UNITS.get(form or "")  # as given, or that of the first number
        self.previous = after if after is not None and math.isfinite(after) else None
        self._form, self._in_order = form, in_order
        self._pattern = None if self.unit else form
        self._parse = parser_for(self._pattern)

    def seconds(self, value: Any) -> float:
        """The time since 1970, or `ValueError`."""
        seconds = microseconds(self._time(value)) / 1e6
        if self._in_order:
            self.previous = seconds
        return seconds

    def column(self, values: Any) -> tuple[Seconds, dict[int, ValueError]]:
        """`seconds` of each value of a list or an array, with NaN for a bad one, and the errors by row."""
        whole = self._at_once(values) if len(values) else None
        if whole is None or not np.all((whole >= _EARLIEST) & (whole < _LATEST)):
            return self._one_by_one(values.to_pylist() if _is_arrow(values) else values)
        if self._in_order:
            self.previous = float(whole[-1])
        return whole, {}

    def _one_by_one(self, values: Iterable[Any]) -> tuple[Seconds, dict[int, ValueError]]:
        seconds: list[float] = []
        errors: dict[int, ValueError] = {}
        last = None  # the text of the row before, which a busy log repeats
        for value in values:
            try:
                is_text = type(value) is str
                seconds.append(seconds[-1] if is_text and value == last else self.seconds(value))
                last = value if is_text else None
            except ValueError as error:
                errors[len(seconds)], last = error, None
                seconds.append(math.nan)
        return np.array(seconds, np.float64), errors

    def _at_once(self, values: Any) -> Seconds | None:
        """`None` unless all the values are of one plain kind."""
        if _is_arrow(values):
            if values.null_count:
                return None
            values = self._from_arrow(values)
        elif isinstance(values, list) and set(map(type, values)) <= {int, float}:
            values = np.array(values)
        elif isinstance(values, list) and self._form is None:
            return _all_iso(values)
        if not isinstance(values, np.ndarray):
            return None
        if values.dtype.kind == "M":  # NaT comes out as a time long before the year 1
            return values.astype("M8[us]").view(np.int64) / 1e6
        return self._all_counted(values) if values.dtype.kind in "iuf" and not self._pattern else None

    def _from_arrow(self, values: Any) -> Any:
        import pyarrow as pa

        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if values.type in (pa.string(), pa.large_string()) and self._form is None:
            # Arrow reads strict ISO 8601, but must be told whether there are offsets.
            first = values[0].as_py()
            zone = "UTC" if re.search(r":\d\d(\.\d+)?[-+Z]", first) else None
            with contextlib.suppress(pa.ArrowInvalid):
                values = values.cast(pa.timestamp("ns", zone)) if re.match(r"\d{4}-", first) else values
        if pa.types.is_timestamp(values.type):
            return np.from_dlpack(values.view(pa.int64())).view(f"M8[{values.type.unit}]")
        return np.from_dlpack(values) if pa.types.is_integer(values.type) or values.type == "f8" else None

    def _all_counted(self, numbers: NDArray[Any]) -> Seconds | None:
        numbers, unit = numbers.astype(np.float64), self.unit
        if self._form is None:
            low, high = numbers.min(), numbers.max()
            own = _unit_by_size(low)
            # Only within the years 1973 to 2286 is each number sure to be of that one unit.
            if unit not in (None, own) or not _SMALL <= low * own[0] <= high * own[0] < 1e10:
                return None
            # These are the sizes of dates such as 202403141530, with or without seconds and their fraction.
            if any(low < 2.1 * size and high >= 1.9 * size for size in (1e11, 1e13, 1e16)):
                return None
            unit, self.unit = own, own if self._in_order else None
        assert unit is not None
        seconds: Seconds = np.rint((numbers - unit[1]) * unit[0] * 1e6) / 1e6
        return seconds

    def _time(self, value: Any) -> Any:
        """A time that `learn_one` takes."""
        text = "" if value is None else str(value).strip()
        if text in _MISSING:
            raise ValueError("the time is missing")
        if isinstance(value, dt.date | np.datetime64):
            return value
        if not self._pattern and _NUMBER.fullmatch(text) and not self._is_compact(value, text):
            return self._counted(text)
        if self._form in _UNITS:
            raise ValueError(f"the time {text!r:.50} is not a number")
        try:
            written = self._parse(text)
        except Unclear as error:
            if self._in_order:
                raise error.kind("{}; pass {time_format}{}", error.cause, error.example) from None
            raise ValueError(f"{error.cause}; write times as ISO 8601 or as epoch seconds") from None
        return _with_year(written, self.previous) if written.year == YEARLESS else written

    def _is_compact(self, value: Any, text: str) -> bool:
        """Whether digits spell a date. A record's own number never does, though a file's cell may."""
        return not self.unit and (self._in_order or isinstance(value, str)) and bool(COMPACT.fullmatch(text))

    def _counted(self, text: str) -> float:
        number, before = float(text), self.previous
        own = _unit_by_size(number)
        unit = self.unit or own
        if self._form is None and before is not None and abs(number) >= _SMALL:
            # A column may change its unit, as when a new version of a program writes to an old log.
            unit = min(unit, own, key=lambda choice: abs(number * choice[0] - before))
        seconds = (number - unit[1]) * unit[0]
        if not _EARLIEST <= seconds < _LATEST:
            raise ValueError(f"the time {text:.50} is not between the years 1 and 9999")
        if self._in_order and not self.unit:
            _refuse_days(number)
            self.unit = unit
        return seconds


def _all_iso(values: list[Any]) -> Seconds | None:
    """`None` unless all are strict ISO 8601, and all or none have offsets. Each shape is checked once."""
    try:
        shapes = set("\n".join(values).encode().translate(_DIGITS_TO_ZEROS).split(b"\n"))
        if not all(map(_ISO_SHAPE.fullmatch, shapes)):
            return None
        times = list(map(dt.datetime.fromisoformat, values))
        epoch = dt.datetime(1970, 1, 1, tzinfo=times[0].tzinfo and dt.UTC)
        spans = map(operator.sub, times, itertools.repeat(epoch))
        return np.fromiter(map(dt.timedelta.total_seconds, spans), np.float64, len(times))
    except (TypeError, ValueError):
        return None


def _is_arrow(values: Any) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and isinstance(values, pyarrow.Array | pyarrow.ChunkedArray)


def _refuse_days(first: float) -> None:
    if 25_569 < first < 73_051:  # the years 1970 to 2099 in a spreadsheet
        raise Ambiguous(
            "the time {:g} may count days or seconds; pass {time_format} spreadsheet or seconds", first
        )


def _unit_by_size(number: float) -> Unit:
    return list(_UNITS.values())[sum(abs(number) >= size for size in _SIZES)]


def _with_year(written: dt.datetime, previous: float | None) -> float:
    """In the year that puts it nearest the time before, or else in the latest that is not in the future."""
    # A local time passes for UTC, so today's may lie up to a day ahead.
    near = time.time() + _DAY if previous is None else previous
    year, candidates = 1970 + int(near // (365.2425 * _DAY)), []
    for offset in (0, 1, -1, *range(-2, -9, -1)):  # a 29 February may be eight years back
        with contextlib.suppress(ValueError):
            candidates.append(microseconds(written.replace(year=year + offset)) / 1e6)
            if previous is not None and abs(candidates[-1] - near) < 180 * _DAY:
                break
    if previous is None:
        return max(seconds for seconds in candidates if seconds <= near)
    return min(candidates, key=lambda seconds: abs(seconds - near))
