"""A `FeatureSelector`'s settings: their checks, and the rules that the kernel follows under them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._base import checks, forgetting
from .._base.errors import SettingError
from .._base.sample import DEFAULT_SIZE
from .._kernels.base import by_name
from .._kernels.tabular import Rules
from .samples import NUMBERS, finite, hashable, is_number

Settings = dict[str, Any]


def check_discrete(value: Any) -> str | bool | tuple[Hashable, ...]:
    if value is True or value is np.True_:
        return True
    if isinstance(value, str) and value == "auto":
        return "auto"
    expected = f"discrete must be 'auto', True or a collection of feature names, got {value!r:.60}"
    if isinstance(value, str):
        raise ValueError(f"{expected}; put a single name in a list")
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise TypeError(expected)
    names = [hashable("a name in discrete", name) for name in value]
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise TypeError(f"{expected}; give names, not a mask")
    return tuple(sorted(dict.fromkeys(names), key=by_name)) or "auto"


def check_strategy(strategy: Any) -> str:
    if isinstance(strategy, str) and strategy == "per_label":
        raise SettingError("{strategy} 'per_label' ranks terms only; for a table, pass 'best' or 'diverse'")
    return checks.choice("strategy", strategy, "best", "diverse")


def check_method(method: Any, target: str, half_life: Any) -> str:
    if checks.choice("method", method, "auto", "bins", "neighbors") != "neighbors":
        return str(method)
    if half_life is not None:
        raise SettingError(
            "{method} 'neighbors' cannot weigh rows by {half_life}; pass 'bins', or a {window}"
        )
    if target == "number":
        raise SettingError(
            "{method} 'neighbors' needs labels that are categories; for {target} 'number' pass 'bins'"
        )
    return "neighbors"


def thins_numbers(settings: Settings) -> bool:
    """Whether only a sample is kept of a numeric feature, which is what cannot merge."""
    return (
        settings["method"] == "neighbors" and settings["window"] is None and settings["discrete"] is not True
    )


def merge_obstacle(settings: Settings) -> SettingError | None:
    if unordered := forgetting.merge_obstacle(window=settings["window"], half_life=settings["half_life"]):
        return unordered
    if thins_numbers(settings):
        return SettingError(
            "cannot merge numbers under {method} 'neighbors', whose samples do not add up; leave out "
            "{method}, or name every feature in {discrete}"
        )
    return None


def rules_of(settings: Settings) -> Rules:
    discrete, windowed = settings["discrete"], settings["window"] is not None
    return Rules(
        method=settings["method"],
        numeric_target=settings["target"] == "number",
        windowed=windowed,
        decays=settings["half_life"] is not None,
        n_neighbors=settings["n_neighbors"],
        capacity=0 if windowed else settings["max_samples"] or DEFAULT_SIZE,
        seed=settings["seed"],
        declared=True if discrete is True else frozenset(() if discrete == "auto" else discrete),
        is_number=is_number,
        as_number=as_number,
    )


def as_number(name: Hashable, value: Any) -> float:
    """A numeric feature's value."""
    if not isinstance(value, NUMBERS):
        raise TypeError(
            f"feature {name!r} has held numbers, but got {value!r:.60}; pass None for a missing value, "
            "or name the feature in `discrete` to count its values as categories"
        )
    return finite(f"feature {name!r}", value)


def as_target(y: Any) -> float:
    return finite('under target="number", a label', y)
