"""A `FeatureSelector`'s settings: their checks, and the rules that the kernel follows under them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._base import checks, diverse, forgetting
from .._base.errors import SettingError
from .._kernels.base import by_name
from .._kernels.tabular import SHORT, Rules
from .samples import NUMBERS, finite, hashable, is_number

Settings = dict[str, Any]

SAMPLE_SIZE = 2000  # where `max_samples` is None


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


def check_strategy(strategy: Any, k: int) -> str:
    if isinstance(strategy, str) and strategy == "per_label":
        raise SettingError("{strategy} 'per_label' ranks terms only; for a table, pass 'best' or 'diverse'")
    if checks.choice("strategy", strategy, "best", "diverse") == "diverse":
        diverse.check_k(k)
    return str(strategy)


def method_of(settings: Settings) -> str:
    """What `method` means beside the other settings. It stays "auto" where the number of rows decides."""
    method: str = settings["method"]
    if method == "neighbors" and settings["half_life"] is not None:
        raise SettingError(
            "{method} 'neighbors' cannot weigh rows by {half_life}; pass 'bins', or a {window}"
        )
    if method == "neighbors" and settings["target"] == "number":
        raise SettingError(
            "{method} 'neighbors' needs labels that are categories; for {target} 'number' pass 'bins'"
        )
    if method != "auto":
        return method
    if settings["half_life"] is not None or settings["target"] == "number":
        return "bins"
    return "auto" if settings["max_samples"] is None and settings["window"] is None else "neighbors"


def thins_numbers(settings: Settings) -> bool:
    """Whether only a sample is kept of a numeric feature, which is what cannot merge."""
    return (
        method_of(settings) == "neighbors" and settings["window"] is None and settings["discrete"] is not True
    )


def merge_obstacle(settings: Settings) -> SettingError | None:
    if unordered := forgetting.merge_obstacle(window=settings["window"], half_life=settings["half_life"]):
        return unordered
    if thins_numbers(settings):
        return SettingError(
            "cannot merge numbers that are scored by neighbours, whose samples do not add up; leave out "
            "{max_samples} and {method}, or name every feature in {discrete}"
        )
    return None


def rules_of(settings: Settings) -> Rules:
    method, discrete, windowed = method_of(settings), settings["discrete"], settings["window"] is not None
    capacity = SHORT if method == "auto" else 0 if windowed else settings["max_samples"] or SAMPLE_SIZE
    return Rules(
        bins=method != "neighbors",
        neighbors=method != "bins",
        numeric_target=settings["target"] == "number",
        windowed=windowed,
        sampling={"n_neighbors": settings["n_neighbors"], "capacity": capacity, "seed": settings["seed"]},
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
