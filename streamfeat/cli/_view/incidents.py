"""Alerts and open incidents, for a terminal."""

from __future__ import annotations

from rich.console import Group, RenderableType
from rich.text import Text

from ..._render import display
from ...alerts import Alert
from .._messages import counted, moment
from .board import Board

_LINES = 3  # that an incident takes
_TERMS = 6


def as_line(alert: Alert) -> str:
    counts = f" ({_counts(alert)})" if alert.event == "open" else ""
    return f"{alert.time:%Y-%m-%d %H:%M:%S} {alert.event:5} {_summary(alert)}{counts}"


def view(board: Board, room: int | None = None) -> RenderableType:
    """The open incidents, the newest first, in `room` lines."""
    with board.lock:
        incidents = board.estimator.incidents[::-1]
    now = f" at {time:%Y-%m-%d %H:%M:%S} UTC" if (time := moment(board.time)) else ""
    title = counted(len(incidents), "open incident") if incidents else "No open incident"
    listed = incidents if room is None else incidents[: max(1, room // _LINES)]
    lines = [Text.assemble((title, "bold"), (now, "dim"))]
    for alert in listed:
        lines += [
            Text(_summary(alert), "red" if alert.kind == "surge" else "yellow"),
            Text(f"  since {alert.time:%Y-%m-%d %H:%M:%S}, with {_counts(alert)}"),
            Text(f"  {display.printable(alert.example or '')}", "dim"),
        ]
    if len(listed) < len(incidents):
        lines.append(Text(f"{len(incidents) - len(listed):,} older not shown", "dim"))
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*(line for line in lines if line.plain.strip()))


def _summary(alert: Alert) -> str:
    where = "" if alert.key is None else f" in {display.tail(display.shown(alert.key), 32)}"
    terms = ", ".join(map(display.shown, alert.terms[:_TERMS]))
    return f"{alert.kind}{where}{terms and ': '}{terms}"


def _counts(alert: Alert) -> str:
    return f"{alert.count:,.0f} recent, {alert.expected:,.1f} expected"
