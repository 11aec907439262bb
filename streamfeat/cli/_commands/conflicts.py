"""Options that cannot go together, refused before anything is read. An estimator checks its own settings."""

from __future__ import annotations

import argparse
import datetime as dt
from collections.abc import Mapping
from typing import Any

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
    given = _given(options)
    for name, other, reason in _EXCLUDES:
        if {name, other} <= given:
            raise Failure(f"{option(name)} cannot go with {option(other)}: it {reason}")
    if options.every is not None and options.format not in (None, "json"):
        raise Failure(f"--every writes JSON lines, so it cannot go with --format {options.format}")
    if options.per_label and "strategy" in given:
        raise Failure("--strategy chooses one list for all labels, so it cannot go with --per-label")
    if options.k == "auto" and vars(options).get("strategy", "best") != "best":
        raise Failure("-k auto lists all that are beyond chance, so --strategy has nothing to choose")
    if options.command == "worker" and options.multilabel:
        raise Failure("a worker takes each message's labels as a JSON list, so --multilabel takes no SEP")
    if options.command == "show" and isinstance(options.every, int):
        raise Failure(f"show reads no rows, so --every takes a time, such as {options.every}s")


def settle(options: argparse.Namespace, held: Mapping[str, Any]) -> None:
    """Note the spans among an estimator's settings, and refuse the options that nothing needs.

    A state may give what an option needs, so this waits until the estimator is known.

    """
    spans = {name: held.get(name) for name in settings.SPANS} | {"every": options.every}
    options.spans = [
        f"{option(name)} {spelled(span)}" for name, span in spans.items() if isinstance(span, dt.timedelta)
    ]
    vars(options).update({name: None for name in ("time", "weight") if vars(options)[name] in ("", [""])})
    given = _given(options)
    implied = (
        {"time"} if options.spans and given & {"pattern", "input_format"} else set()
    )  # a log has its own
    for name, needed, value in _NEEDS:
        if name in given and needed not in given | implied:
            raise Failure(f"{option(name)} needs {option(needed)} {value}")
    if "time" in given and not (options.spans or given & {"every", "plot_ranks"}):
        needed = "--recent" if options.kind == "trends" else "--window or --half-life"
        raise Failure(f"--time needs a {needed} that is a time, such as 15m or 2d")


def goes_by_arrival(options: argparse.Namespace, *, are_pipes: bool) -> bool:
    """Whether there is a span of time but no `--time`, which only a pipe can make up for."""
    spans = options.spans if options.time is None else []
    if spans and not are_pipes:
        raise Failure(
            f"{spans[0]} needs each row's time: pass --time COL, or for a log of plain lines --input-format "
            "syslog, access or logfmt, or --pattern; only a pipe goes by arrival"
        )
    return bool(spans)


def _given(options: argparse.Namespace) -> set[str]:
    return {name for name, value in vars(options).items() if value is not None and value is not False}
