"""The estimator that the options describe, new or resumed."""

from __future__ import annotations

import argparse
import datetime as dt
import functools
import inspect
import logging
import warnings
from collections.abc import Callable, Hashable
from typing import Any

import streamfeat

from ..._base.saving import MissingCallables
from .._input.source import UNDECODED, Source
from .._messages import Failure, in_options, option, quoted, require
from .option_types import spelled

# In any language, a term that more than one document in ten holds is seldom what they are about.
UNLABELLED_MAX_DF = 0.1
_SCORING = ("measure", "min_df", "max_df", "min_count")
_SETTINGS = (
    *_SCORING,
    *("span", "symmetric", "ngram_range", "stop_words", "lowercase", "strip_accents"),
    *("tokenizer", "tokenizer_pattern", "window", "half_life", "max_terms", "max_pairs"),
    *("discrete", "n_neighbors", "max_samples", "seed"),
)
_COMMANDS = {
    "TFIDF": "terms without --label",
    "TermSelector": "terms with --label",
    "Cooccurrence": "pairs",
    "FeatureSelector": "columns",
}


def jieba(text: str) -> list[str]:
    """Chinese text as words, without its spaces and punctuation."""
    return [word for word in _segmenter()(text) if any(map(str.isalnum, word))]


@functools.cache
def _segmenter() -> Any:
    require("jieba", "chinese", "--tokenizer jieba")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its source is older than several deprecations
        import jieba as segmenter
    segmenter.setLogLevel(logging.WARNING)
    return segmenter.cut


def build(options: argparse.Namespace) -> Any:
    """A new estimator."""
    settings = {name: value for name, value in vars(options).items() if name in _SETTINGS}
    kind: Any
    if options.kind == "columns":
        kind = streamfeat.FeatureSelector
    elif options.kind == "pairs":
        kind = streamfeat.Cooccurrence
    elif options.label is not None:
        kind = streamfeat.TermSelector
    else:
        kind = streamfeat.TFIDF
        settings.setdefault("stop_words", "english")
        settings.setdefault("max_df", UNLABELLED_MAX_DF if settings.get("min_df", 0) % 1 < 0.1 else 1.0)
    _refuse_foreign(settings, kind)
    _check_time(options, settings)
    if "stop_words" in settings:
        settings["stop_words"] = _stop_words(settings["stop_words"])
    if "tokenizer" in settings:
        _segmenter()
        settings["tokenizer"] = jieba
    if "discrete" in settings:
        settings["discrete"] = True if "all" in settings["discrete"] else set(settings["discrete"])
    try:
        return kind(**settings)
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None


def rescore(estimator: Any, options: argparse.Namespace) -> None:
    """Apply the options that change scores but not counts."""
    changes = {name: value for name, value in vars(options).items() if name in _SCORING}
    _refuse_foreign(changes, type(estimator))
    try:
        estimator.mutate(changes)
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None


def opened(path: str, load: Callable[..., Any] | None = None) -> Any:
    """A saved estimator. Ranking calls none of its functions, so any state can be shown."""
    load = load or streamfeat.load
    try:
        try:
            return load(path)
        except MissingCallables as error:
            return load(path, **{name: jieba if name == "tokenizer" else str for name in error.names})
    except ValueError as error:
        raise Failure(str(error)) from None


def resumed(path: str, new: Any) -> Any:
    """The estimator saved at `path`, which must have the settings of `new`."""
    saved = opened(path)
    if type(saved) is not type(new):
        raise Failure(f"{path} holds {_command(type(saved))}, but this is {_command(type(new))}")
    if getattr(saved, "preprocessor", None) is not None:
        raise Failure(f"{path} was saved with a preprocessor, so only Python code can carry on from it")
    settings = [(name, getattr(saved, name, None), getattr(new, name, None)) for name in _SETTINGS]
    if differences := [
        f"{option(name)} was {spelled(was)} and is now {spelled(now)}"
        for name, was, now in settings
        # The count 1 is not the share 1.0.
        if was != now or (name.endswith("_df") and was == 1 and type(was) is not type(now))
    ]:
        raise Failure(f"{path} was saved with other settings: {'; '.join(differences)}")
    return saved


def reading(estimator: Any, on: Hashable) -> Any:
    """The estimator, which from now on finds its text, if it takes any, in the field `on`."""
    estimator.mutate({"on": on} if hasattr(estimator, "on") else {})
    return estimator


def check_mergeable(estimator: Any, purpose: str) -> None:
    if getattr(estimator, "discrete", True) is not True:
        raise Failure(
            f"{purpose} needs --discrete all: counts can be merged, but estimates for numbers cannot"
        )
    for name in ("window", "half_life"):
        if isinstance(length := getattr(estimator, name, None), int | float):
            raise Failure(
                f"{purpose} cannot go with {option(name)} {length}, since workers see no common order of "
                "documents; give a time, such as 15m"
            )


def _command(kind: type) -> str:
    return _COMMANDS.get(kind.__name__, f"a {kind.__name__}")


def _refuse_foreign(settings: dict[str, Any], kind: type) -> None:
    if foreign := settings.keys() - inspect.signature(kind).parameters.keys():
        raise Failure(f"{option(min(foreign))} does not apply to {_command(kind)}")


def _check_time(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    timed = [name for name in ("window", "half_life") if isinstance(settings.get(name), dt.timedelta)]
    if timed and options.time is None and options.command != "worker":  # Kafka stamps each message
        raise Failure(
            f"{option(timed[0])} {spelled(settings[timed[0]])} needs each row's time: pass --time COL"
        )
    if options.time is not None and not timed:
        raise Failure("--time needs a --window or --half-life that is a time, such as 15m or 2d")
    if options.time is None and getattr(options, "time_format", None):
        raise Failure("--time-format needs --time COL")


def _stop_words(given: str) -> set[str] | str | None:
    if given in ("english", "none"):
        return None if given == "none" else given
    try:
        source = Source(given)
    except FileNotFoundError:
        raise Failure(
            f"--stop-words takes english, none or a file, and there is no file {quoted(given)}"
        ) from None
    text = "".join(source.lines())
    if UNDECODED in text:
        raise Failure(f"{given} is in an unknown encoding; save it as UTF-8")
    return set(text.split())
