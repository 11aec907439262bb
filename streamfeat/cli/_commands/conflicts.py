"""Options that cannot go together, refused before anything is read. An estimator checks its own settings."""

from __future__ import annotations

import argparse
import datetime as dt

from .._messages import Failure, option, spelled
from . import settings

_NEEDS = (
    ("changes", "every", "SPAN"),
    ("max_keys", "by", "COL"),
    ("multilabel", "label", "COL"),
    ("time_format", "time", "COL"),
)
_IN_ORDER = "follows the stream a row at a time, and workers do not"
_EXCLUDES = (
    ("every", "jobs", _IN_ORDER),
    ("every", "scheduler", _IN_ORDER),
    ("plot_ranks", "jobs", _IN_ORDER),
    ("plot_ranks", "scheduler", _IN_ORDER),
    ("plot_ranks", "by", "follows one ranking, and each key has its own"),
)


def check(options: argparse.Namespace) -> None:
    given = {name for name, value in vars(options).items() if value is not None and value is not False}
    for name, needed, value in _NEEDS:
        if name in given and needed not in given:
            raise Failure(f"{option(name)} needs {option(needed)} {value}")
    for name, other, reason in _EXCLUDES:
        if {name, other} <= given:
            raise Failure(f"{option(name)} cannot go with {option(other)}: it {reason}")
    if options.every is not None and options.format not in (None, "json"):
        raise Failure(f"--every writes JSON lines, so it cannot go with --format {options.format}")
    if options.per_label and "strategy" in given:
        raise Failure("--strategy chooses one list for all labels, so it cannot go with --per-label")
    if options.time is not None and not (_times(options) or given & {"every", "plot_ranks"}):
        spans = "--recent" if options.kind == "trends" else "--window or --half-life"
        raise Failure(f"--time needs a {spans} that is a time, such as 15m or 2d")
    if options.command == "worker" and options.multilabel:
        raise Failure("a worker takes each message's labels as a JSON list, so --multilabel takes no SEP")
    if options.command == "show" and isinstance(options.every, int):
        raise Failure(f"show reads no rows, so --every takes a time, such as {options.every}s")


def goes_by_arrival(options: argparse.Namespace, *, are_pipes: bool) -> bool:
    """Whether a span of time was given without `--time`, which only a pipe can make up for."""
    spans = _times(options) if options.time is None else []
    if spans and not are_pipes:
        raise Failure(f"{spans[0]} needs each row's time: pass --time COL; only a pipe goes by arrival")
    return bool(spans)


def _times(options: argparse.Namespace) -> list[str]:
    """The options that are spans of time, as they were typed."""
    spans = ((name, vars(options).get(name)) for name in (*settings.SPANS, "every"))
    return [f"{option(name)} {spelled(span)}" for name, span in spans if isinstance(span, dt.timedelta)]
