"""The estimator that the options describe, and those that states hold."""

from __future__ import annotations

import argparse
import contextlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import streamfeat

from ..._base.contract import Estimator, as_estimator
from ..._base.errors import Setting, SettingError
from ..._base.saving import MissingCallables
from .._messages import Failure, in_options, option, spelled
from .._view.board import inner
from . import catalog, conflicts, settings, words


def build(options: argparse.Namespace) -> Estimator:
    """A new estimator. `options` are completed with its spans."""
    model = chosen(options)
    asked, defaults = given(options, model), dict(model.defaults)
    if isinstance(least := asked.get("min_df"), float) and least == defaults.get("max_df"):
        del defaults["max_df"]  # the library allows it, but next to no term would pass
    with _refusals():
        estimator = _made(getattr(streamfeat, model.estimator), defaults, asked)
        conflicts.settle(options, estimator._settings())
        if (by := joined(options.by)) is None:
            return estimator
        on = joined(options.text) or ("fields" if options.fields else "text")
        if estimator._traits.alerts:  # which keeps its keys itself
            return estimator.clone({"by": by, "on": on})
        return as_estimator(streamfeat.PerKey(reading(estimator, on), by=by, max_keys=options.max_keys))


def given(options: argparse.Namespace, model: catalog.Model) -> dict[str, Any]:
    """The settings that the options give, as the model's estimator takes them."""
    asked = settings.given(options)
    if model.measure is not None:
        asked.pop("measure", None)
    if options.multilabel is not None and model.label:
        asked["multilabel"] = True
    if options.fields and not options.text:
        asked.setdefault("analyzer", "fields")
    command = catalog.described(model) if model.measure is None else f"--measure {model.measure}"
    _refuse_foreign(asked, getattr(streamfeat, model.estimator), command)
    if "stop_words" in asked:
        asked["stop_words"] = words.stop_words(asked["stop_words"])
    if "tokenizer" in asked:
        words.segmenter()
        asked["tokenizer"] = words.jieba
    if "discrete" in asked:
        asked["discrete"] = True if "all" in asked["discrete"] else set(asked["discrete"])
    return asked


def joined(names: list[str] | None) -> str | None:
    """The one field that stands for the columns of a repeated option."""
    return None if names is None else ",".join(names)


def _made(kind: type, defaults: dict[str, Any], asked: dict[str, Any]) -> Estimator:
    """The estimator. A command's default gives way where it contradicts what was asked for."""
    try:
        return as_estimator(kind(**defaults | asked))
    except SettingError as error:
        at_odds = {part for part in error.parts if isinstance(part, Setting)} - asked.keys()
        if at_odds.isdisjoint(defaults):
            raise
        return _made(kind, {name: defaults[name] for name in defaults.keys() - at_odds}, asked)


def chosen(options: argparse.Namespace, saved: catalog.Model | None = None) -> catalog.Model:
    """The model that the options ask for; the one that was `saved`, if they leave the choice open."""
    models = [model for model in catalog.models(options.kind) if model.label == (options.label is not None)]
    if not models:
        raise Failure(f"{options.kind} needs --label COL")
    measure = settings.given(options).get("measure", saved and saved.measure)
    for model in models:
        if None in (model.measure, measure) or model.measure == measure:
            return model
    offered = " or ".join(str(model.measure) for model in models)
    raise Failure(f"--measure {measure} does not apply to {catalog.described(models[0])}; it takes {offered}")


def _change(estimator: Estimator, changes: dict[str, Any]) -> None:
    if changes:
        estimator.mutate({"estimator": changes} if estimator._nested else changes)


def rescore(estimator: Estimator, changes: dict[str, Any]) -> None:
    """Apply settings that change scores but not counts."""
    model, changes = inner(estimator), dict(changes)
    _refuse_foreign(changes, type(model), described(estimator))
    for name in sorted(changes.keys() - model._mutable_attributes):
        if changes.pop(name) != (was := getattr(model, name)):
            raise Failure(f"this state was learned with {option(name)} {spelled(was)}, which cannot change")
    with _refusals():
        _change(estimator, changes)


def reading(estimator: Estimator, on: Hashable) -> Estimator:
    """The estimator, which from now on finds its text, if it takes any, in the field `on`."""
    if estimator._traits.takes == "text":
        _change(estimator, {"on": on})
    return estimator


def merge(total: Estimator, other: Estimator) -> None:
    """Add `other`, though it may have found its text in another field, or list more or fewer features."""
    if described(total) != described(other):
        raise ValueError(f"one holds {described(total)}, and the other {described(other)}")
    if (total._traits.by is None) != (other._traits.by is None):
        raise ValueError("only one of them was learned with --by")
    ours = inner(total)._settings()
    _change(
        other, {name: ours[name] for name in ours.keys() & {"on", "k", "false_discovery_rate", "min_score"}}
    )
    total.merge(other)


def opened(path: str, load: Callable[..., Any] | None = None) -> Any:
    """A saved estimator. Ranking calls none of its functions, so any state can be shown."""
    load = load or streamfeat.load
    try:
        try:
            return load(path)
        except MissingCallables as error:
            return load(path, **{name: words.jieba if name == "tokenizer" else str for name in error.names})
    except ValueError as error:
        raise Failure(str(error)) from None


def check_mergeable(estimator: Estimator, purpose: str) -> None:
    if (obstacle := estimator._traits.merge_obstacle) is not None:
        raise Failure(f"{purpose} needs counts that merge, but one {in_options(obstacle)}")


def described(estimator: Estimator) -> str:
    """The commands that make such an estimator."""
    name = type(inner(estimator)).__name__
    return " or ".join(catalog.described(m) for m in catalog.MODELS if m.estimator == name) or f"a {name}"


def _refuse_foreign(asked: dict[str, Any], kind: type, command: str) -> None:
    if foreign := asked.keys() - inspect.signature(kind).parameters.keys():
        raise Failure(f"{option(min(foreign))} does not apply to {command}")


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None
