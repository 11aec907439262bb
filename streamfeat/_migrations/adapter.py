"""A scikit-learn adapter of format versions 1 and 2, which was pickled as its private attributes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from .._base.state_checks import State


class Category(NamedTuple):
    feature: Hashable
    value: Hashable


class Layout(NamedTuple):
    width: int | None = None
    names: tuple[Hashable, ...] | None = None


class Buckets:
    """Stood for a column for each of `_n` buckets."""

    _n: int


class Watch:
    """Held the columns of the last transform, and whether a change had been reported."""

    _first: Any = None
    _warned = False


def state(old: State, settings: dict[str, Any]) -> State:
    """Version 1 had no `n_jobs`, held a map from feature to column, and kept only the width of its input."""
    private = ("_positions", "_columns", "_layout", "_watch")
    new: State = {"attributes": {"n_jobs": 1} | {name: old[name] for name in old if name not in private}}
    if "estimator_" not in old:
        return new | {"fit": None}
    watch = old.get("_watch", Watch())
    fit = {
        "columns": _columns(old["_columns"] if "_columns" in old else old["_positions"]),
        "layout": tuple(old.get("_layout", Layout(old.get("n_features_in_")))),
        "last": None if watch._first is None else _columns(watch._first),
        "warned": watch._warned,
    }
    return new | {"fit": fit}


def _columns(old: Buckets | Iterable[Hashable]) -> State:
    features = range(old._n) if isinstance(old, Buckets) else old if isinstance(old, range) else list(old)
    categories = [i for i, feature in enumerate(features) if isinstance(feature, Category)]
    return {
        "features": features,
        "categories": categories,
        "places": range(len(features)),
        "width": len(features),
    }
