"""The estimator that the options describe, new or resumed."""

from __future__ import annotations

import argparse
import contextlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import streamfeat

from ..._base.contract import Estimator
from ..._base.errors import Setting, SettingError
from ..._base.saving import MissingCallables
from .._input.names import folded
from .._messages import Failure, in_options, option, spelled
from . import catalog, settings, words


def build(options: argparse.Namespace) -> Estimator:
    """A new estimator."""
    given = settings.given(options)
    model = _chosen(options)
    if model.measure is not None:
        given.pop("measure", None)
    if options.multilabel is not None:
        given["multilabel"] = True
    kind = getattr(streamfeat, model.estimator)
    command = catalog.described(model) if model.measure is None else f"--measure {model.measure}"
    _refuse_foreign(given, kind, command)
    if "stop_words" in given:
        given["stop_words"] = words.stop_words(given["stop_words"])
    if "tokenizer" in given:
        words.segmenter()
        given["tokenizer"] = words.jieba
    if "discrete" in given:
        given["discrete"] = True if "all" in given["discrete"] else set(given["discrete"])
    defaults = dict(model.defaults)
    if isinstance(least := given.get("min_df"), float) and least == defaults.get("max_df"):
        del defaults["max_df"]  # the library allows it, but next to no term would pass
    with _refusals():
        estimator = _made(kind, defaults, given)
        if options.by is None:
            return estimator
        cap = {} if options.max_keys is None else {"max_keys": options.max_keys}
        return streamfeat.PerKey(reading(estimator, options.text or "text"), by=options.by, **cap)


def _made(kind: type, defaults: dict[str, Any], given: dict[str, Any]) -> Any:
    """The estimator. A command's default gives way where it contradicts what was asked for."""
    try:
        return kind(**defaults | given)
    except SettingError as error:
        at_odds = {part for part in error.parts if isinstance(part, Setting)} - given.keys()
        if at_odds.isdisjoint(defaults):
            raise
        return _made(kind, {name: defaults[name] for name in defaults.keys() - at_odds}, given)


def _chosen(options: argparse.Namespace) -> catalog.Model:
    models = [model for model in catalog.models(options.kind) if model.label == (options.label is not None)]
    measure = settings.given(options).get("measure")
    for model in models:
        if None in (model.measure, measure) or model.measure == measure:
            return model
    offered = " or ".join(str(model.measure) for model in models)
    raise Failure(f"--measure {measure} does not apply to {catalog.described(models[0])}; it takes {offered}")


def inner(estimator: Estimator) -> Estimator:
    """The estimator whose settings count: under `--by`, the one that each key has a clone of."""
    return estimator if estimator._traits.by is None else estimator.estimator


def _change(estimator: Estimator, changes: dict[str, Any]) -> None:
    if changes:
        estimator.mutate(changes if estimator._traits.by is None else {"estimator": changes})


def rescore(estimator: Estimator, options: argparse.Namespace) -> None:
    """Apply the options that change scores but not counts."""
    changes = settings.given(options)
    model = inner(estimator)
    _refuse_foreign(changes, type(model), _described(estimator))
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
    if _described(total) != _described(other):
        raise ValueError(f"one holds {_described(total)}, and the other {_described(other)}")
    if (total._traits.by is None) != (other._traits.by is None):
        raise ValueError("only one of them was learned with --by")
    ours = inner(total)._settings()
    _change(other, {name: ours[name] for name in ours.keys() & {"on", "k", "min_score"}})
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


def resumed(path: str, new: Estimator, options: argparse.Namespace) -> Estimator:
    """The estimator saved at `path`, which must have the settings of `new`, as built from the options."""
    saved: Estimator = opened(path)
    if type(inner(saved)) is not type(inner(new)):
        raise Failure(f"{path} holds {_described(saved)}, but this is {catalog.described(_chosen(options))}")
    if "preprocessor" in saved._callables():
        raise Failure(f"{path} was saved with a preprocessor, so only Python code can carry on from it")
    # Tuning an alert must not cost what is known to be usual.
    _change(saved, {name: value for name, value in inner(new)._settings().items() if name == "min_score"})
    if differences := [
        f"{option(name)} was {spelled(was)} and is now {spelled(now)}"
        for name, was, now in _differences(saved, new)
    ]:
        raise Failure(f"{path} was saved with other settings: {'; '.join(differences)}")
    return saved


def _differences(saved: Estimator, new: Estimator) -> Iterator[tuple[str, Any, Any]]:
    """Those that an option can mend. A state from Python keeps its other settings."""
    was_by, now_by = saved._traits.by, new._traits.by
    if (was_by is None) != (now_by is None) or folded(str(was_by)) != folded(str(now_by)):
        yield "by", was_by, now_by
    elif was_by is not None and saved.max_keys != new.max_keys:
        yield "max_keys", saved.max_keys, new.max_keys
    for name, was, now in inner(saved)._differences(inner(new)):
        if name in settings.FLAGS or name == "multilabel":
            yield name, was, now


def check_mergeable(estimator: Estimator, purpose: str) -> None:
    if (obstacle := estimator._traits.merge_obstacle) is not None:
        raise Failure(f"{purpose} needs counts that merge, but one {in_options(obstacle)}")


def _described(estimator: Estimator) -> str:
    """The commands that make such an estimator."""
    name = type(inner(estimator)).__name__
    return " or ".join(catalog.described(m) for m in catalog.MODELS if m.estimator == name) or f"a {name}"


def _refuse_foreign(given: dict[str, Any], kind: type, command: str) -> None:
    if foreign := given.keys() - inspect.signature(kind).parameters.keys():
        raise Failure(f"{option(min(foreign))} does not apply to {command}")


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None
