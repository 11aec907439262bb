"""What `Alerts` reports."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from .._base.state_checks import State, require
from .._file_format import Keys
from .._kernels.base import microseconds, moment


class Alert(NamedTuple):
    """The opening or the closing of an incident.

    Attributes
    ----------
    event
        `"open"` or `"close"`. An incident has one of each.
    id
        The same for both, also after a restart.
    kind
        `"surge"`, or `"silence"` for a key that had a steady rate and now has no events.
    time
        When it was noticed, in event time and UTC.
    key
        The value of the field `by`, or `None` without one.
    terms
        The terms that rose together, best first. A silence has none.
    count
        How many recent documents hold the first term. For a silence, how many the key has.
    expected
        How many were expected when the incident opened.
    score
        The G statistic of that difference.
    example
        The latest document that held the first term then, or the last one before a silence.

    """

    event: Literal["open", "close"]
    id: str
    kind: Literal["surge", "silence"]
    time: dt.datetime
    key: Hashable
    terms: tuple[Hashable, ...]
    count: float  # type: ignore[assignment]
    expected: float
    score: float
    example: str | None

    def to_dict(self) -> dict[str, Any]:
        """The fields, with the time in ISO 8601, as `json.dumps` takes them."""
        return self._asdict() | {"time": self.time.isoformat(), "terms": list(self.terms)}


Alert.__module__ = "streamfeat.alerts"


def utc(time: float) -> dt.datetime:
    return moment(time).replace(tzinfo=dt.UTC)


def snapshot(alert: Alert) -> State:
    key = Keys([] if alert.key is None else [alert.key])
    return alert._asdict() | {"time": microseconds(alert.time), "key": key, "terms": Keys(alert.terms)}


def restored(state: State) -> Alert:
    plain: State = {
        "time": utc(state["time"]),
        "key": next(iter(state["key"]), None),
        "terms": tuple(state["terms"]),
    }
    alert = Alert(**state | plain)
    require(alert.event in ("open", "close") and type(alert.id) is str, "an alert's event or id is wrong")
    require(alert.kind == ("surge" if alert.terms else "silence"), "an alert's kind does not fit its terms")
    numbers = (alert.count, alert.expected, alert.score)
    require(all(type(n) is float and 0 <= n < 1e300 for n in numbers), "an alert's counts are wrong")
    require(isinstance(alert.example, str | None), "an alert's example is not text")
    hash(alert)
    return alert
