"""The options for forgetting, and event time. The kernels' clock counts documents or microseconds."""

from __future__ import annotations

import datetime as dt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.base import MICROSECOND, Clock
from .._kernels.base import LateWarning as LateWarning
from .._kernels.base import LeapError as LeapError
from .._kernels.base import is_future as is_future
from .._kernels.base import microseconds as microseconds
from . import checks
from .errors import Setting, SettingError, SettingTypeError

Duration = float | dt.timedelta
Time = dt.date | float

_EARLIEST, _LATEST = microseconds(dt.datetime.min), microseconds(dt.datetime.max)
_MILLION = np.float64(1e6)  # of this type, so that narrower numbers are widened first


def check_duration(name: str, value: Any) -> Duration | None:
    """A `window`, `recent` or `half_life` in its plain form."""
    if value is None:
        return None
    if isinstance(value, np.timedelta64):
        value = value.astype("m8[us]").item()
    if isinstance(value, dt.timedelta):
        if value < MICROSECOND:
            raise SettingError("{} must be positive, got {!r}", Setting(name), value)
        return value // MICROSECOND * MICROSECOND
    if not checks.is_number(value):
        raise SettingTypeError(
            "{} must be a number of documents or a timedelta, got {!r}", Setting(name), value
        )
    if not 0 < value <= 2**53:
        raise SettingError("{} must be positive and at most 2**53 documents, got {!r}", Setting(name), value)
    if value == int(value):
        return int(value)
    if name != "half_life":
        raise SettingError(
            "{} counts whole documents, got {!r}; for time, pass a timedelta", Setting(name), value
        )
    return float(value)


def check_memory(window: Any, half_life: Any, cap_name: str = "", cap: Any = None) -> dict[str, Any]:
    """The options that bound an estimator's memory, in the form that it stores."""
    options: dict[str, Any] = {
        "window": check_duration("window", window),
        "half_life": check_duration("half_life", half_life),
    }
    if window is not None and half_life is not None:
        raise SettingError("give {window} or {half_life}, not both")
    if window is not None and cap is not None:
        raise SettingError(
            "{} cannot be combined with {window}; use {half_life} to forget under a cap", Setting(cap_name)
        )
    if cap_name:
        options[cap_name] = None if cap is None else checks.integer(cap_name, cap, 1, 2**31 - 1)
    return options


def is_timed(*durations: Duration | None) -> bool:
    return any(isinstance(duration, dt.timedelta) for duration in durations)


def check_advance(*durations: Duration | None) -> None:
    if not is_timed(*durations):
        raise ValueError("advance needs event time: a window or half_life that is a timedelta")


def merge_obstacle(**durations: Duration | None) -> SettingError | None:
    """Why estimators that forget in this way cannot merge, if they cannot."""
    for name, value in durations.items():
        if isinstance(value, int | float):
            return SettingError(
                "cannot merge with {} {}: it counts documents, and two streams have no common order; "
                "make it a span of time",
                Setting(name),
                value,
            )
    return None


def length(duration: Duration | None) -> float:
    """A duration in the clock's unit; 0 for none."""
    return duration / MICROSECOND if isinstance(duration, dt.timedelta) else duration or 0


def shortest(*durations: Duration | None) -> float:
    """In seconds, the shortest of those that are spans of time; 0 if none is."""
    return min((d.total_seconds() for d in durations if isinstance(d, dt.timedelta)), default=0.0)


def clock(window: Duration | None, half_life: Duration | None) -> Clock:
    """A new clock, at its start."""
    read = microseconds if is_timed(window, half_life) else None
    return Clock(window=length(window), half_life=length(half_life), read=read)


def microseconds_each(times: Any) -> NDArray[np.float64]:
    """`microseconds` of each time of a list or column, with NaN where that would raise."""
    values = times if isinstance(times, list | tuple) else np.asarray(times)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iufM":
        counted = values.astype("M8[us]").view(np.int64) if values.dtype.kind == "M" else values * _MILLION
        return np.where((counted >= _EARLIEST) & (counted <= _LATEST), np.rint(counted) + 0.0, np.nan)
    return np.fromiter(map(_microseconds_or_nan, values), np.float64)


def _microseconds_or_nan(t: Any) -> float:
    try:
        return microseconds(t)
    except (TypeError, ValueError):
        return np.nan
