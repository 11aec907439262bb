"""A run that goes on from a state takes from it whatever the command line does not give."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..._base.contract import Estimator
from ..._records.lines import LOG_FORMATS
from .._messages import Failure, as_typed, in_options, note, option, spelled
from .._read.names import folded
from .._read.source import FORMATS, suffix_of
from .._view.board import inner
from . import catalog, conflicts, estimators

# The options that say what a record's columns mean. Those of a group are given, or taken, together.
_COLUMNS = (
    ("input_format", "pattern"),
    ("text", "fields"),
    ("label",),
    ("multilabel",),
    ("time", "time_format"),
    ("by",),
    ("weight",),
    ("ignore",),
    ("missing",),
)
# Tuning an alert or a selection must not cost what has been learned.
_TUNABLE = {"false_discovery_rate", "min_score", "min_ratio", "min_count"}


def columns(options: argparse.Namespace) -> dict[str, Any]:
    """What a run saves of its options, under "columns" in its progress. The estimator holds the others."""
    named = {name: vars(options).get(name) for group in _COLUMNS for name in group}
    if named["input_format"] not in LOG_FORMATS:  # only a log could later pass for plain lines
        del named["input_format"]
    return {name: value for name, value in named.items() if value not in (None, [])}


def resumed(path: str, options: argparse.Namespace) -> tuple[Estimator, dict[str, Any]]:
    """The estimator saved at `path`, and its run's progress. `options` are completed from both."""
    from ...storage import load_with_progress

    saved, progress = estimators.opened(path, lambda path, **given: load_with_progress(path, given))
    progress = progress or {}
    if "preprocessor" in saved._callables():
        raise Failure(f"{path} was saved with a preprocessor, so only Python code can carry on from it")
    taken = {}
    if options.command != "worker":  # a topic's fields need not be those of its history
        taken = _columns_left_out(options, progress.get("columns", {}), is_timed=saved._traits.needs_time)
        vars(options).update(taken)
    if options.by is None and saved._traits.by is not None:
        options.by = [str(saved._traits.by)]
    if options.multilabel is None and saved._traits.target == "categories":
        options.multilabel = ""
    given = estimators.given(options, _model(path, saved, options))
    tuned = {name: given.pop(name) for name in given.keys() & _TUNABLE}
    try:
        differences = [
            f"{option(name)} was {spelled(was)} and is now {spelled(now)}"
            for name, was, now in _differences(saved, given, options)
        ]
    except (ValueError, TypeError) as error:
        differences = [in_options(error)]
    if differences:
        raise Failure(f"{path} was saved with other settings: {'; '.join(differences)}")
    estimators.rescore(saved, tuned)
    conflicts.settle(options, inner(saved)._settings())
    if taken:
        note(f"going on with the state's {' '.join(_as_options(taken))}")
    return saved, progress


def _columns_left_out(
    options: argparse.Namespace, saved: Mapping[str, Any], *, is_timed: bool
) -> dict[str, Any]:
    settled = set(columns(options))
    if not is_timed:  # a time only paced that run's output
        settled.add("time")
    if options.input_format == "lines":  # which have no columns
        settled.add("text")
    if _tell_the_format(options):
        settled.add("input_format")
    groups = (group for group in _COLUMNS if settled.isdisjoint(group))
    return {name: saved[name] for group in groups for name in group if name in saved}


def _tell_the_format(options: argparse.Namespace) -> bool:
    """Whether an option or a file's name says how to read."""
    is_named = any(suffix_of(path) in FORMATS or os.path.isdir(path) for path in options.files)
    return bool(is_named or options.input_format or options.delimiter or options.no_header)


def _as_options(taken: Mapping[str, Any]) -> Iterator[str]:
    for name, values in taken.items():
        for value in values if isinstance(values, list) else [values]:
            yield as_typed(option(name), value) if value else option(name)


def _model(path: str, saved: Estimator, options: argparse.Namespace) -> catalog.Model:
    """Which of the command's models the state holds, unless the options ask for another."""
    name, held = type(inner(saved)).__name__, estimators.described(saved)
    model = next((model for model in catalog.models(options.kind) if model.estimator == name), None)
    if model is None:
        raise Failure(f"{path} holds {held}, but this is {options.kind}")
    if model.label and options.label is None:
        raise Failure(f"{path} holds {held}, but not the name of the label's column: pass --label COL")
    asked = estimators.chosen(options, model)
    if asked != model:
        raise Failure(f"{path} holds {held}, but this is {catalog.described(asked)}")
    return asked


def _differences(
    saved: Estimator, given: dict[str, Any], options: argparse.Namespace
) -> Iterator[tuple[str, Any, Any]]:
    """Each setting that was given and is not the state's: its name, what it was, and what it is now."""
    was_by, now_by = saved._traits.by, estimators.joined(options.by)
    if (was_by is None) != (now_by is None) or folded(str(was_by)) != folded(str(now_by)):
        yield "by", was_by, now_by
    elif options.max_keys is not None and was_by is not None and saved.max_keys != options.max_keys:
        yield "max_keys", saved.max_keys, options.max_keys
    model = inner(saved)
    yield from model._differences(model.clone(given))
