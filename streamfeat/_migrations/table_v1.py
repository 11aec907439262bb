"""A `FeatureSelector` of format version 1, whose weights were integers and whose numbers were all sampled."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._base.exact_weights import UNIT, unpack_weights
from .._base.packing import distinct, pack_column, unpack_column
from .._base.state_checks import State, checked_array, require

_SETTINGS = {"k", "discrete", "n_neighbors", "max_samples", "window", "seed"}


def settings(old: dict[str, Any]) -> dict[str, Any]:
    """It had no `method`, and its default sample size was written out. A subclass keeps its own arguments."""
    if old.keys() != _SETTINGS:
        return old
    new = old | {"method": "auto" if old["discrete"] is True else "neighbors"}
    return new | {"max_samples": None} if old["max_samples"] == 2000 else new


def state(state: State, settings: dict[str, Any]) -> State:
    new = {name: state[name] for name in ("now", "n_late", "names")} | {"landmark": -math.inf}
    if "rows" in state:
        features = [_in_window(part) for part in state["features"]]
        return new | {"rows": state["rows"], "features": features}
    keys = distinct(state["labels"]["keys"])
    places = {key: place for place, key in enumerate(keys)}
    labels = _weights(state["labels"]["weights"], len(keys))
    features = [
        (_counted if part["kind"] == "counted" else _numeric)(part, places) for part in state["features"]
    ]
    # Squared weights were not kept. Rows of equal weight are the best guess, and only a merge can need it.
    total, n_rows = labels["weights"].sum(), max((part["n_rows"] for part in features), default=1)
    labels |= {"keys": keys, "square": np.array([total * min(1, total / n_rows), 0])}
    return new | {"labels": labels, "features": features}


def _in_window(part: State) -> State:
    if part["kind"] != "numeric":
        return part
    samples = {name: part["samples"][name] for name in ("seen", "serials", "values")}
    return {"kind": "numeric", "rows": part["rows"], **samples}


def _weights(packed: State, size: int) -> State:
    """Each weight as the nearest float, and what that leaves out."""
    exact = unpack_weights(packed, size)
    lows = [weight - int(float(weight)) for weight in exact]
    return {"weights": np.array(exact, float) / UNIT, "lows": np.array(lows, float) / UNIT}


def _places(labels: Iterable[Hashable], places: dict[Hashable, int]) -> Any:
    return np.array([places[label] for label in labels], np.uint32)


def _cells(lines: Any, labels: Any, weights: State) -> State:
    return {"lines": lines, "labels": labels, "rows": np.ones(len(lines), np.uint32)} | weights


def _counted(part: State, places: dict[Hashable, int]) -> State:
    table = part["table"]
    values = pack_column(unpack_column(table["values"], None))
    size = len(values["ids"])
    labels = _places(unpack_column(table["labels"], size), places)
    cells = _cells(values["ids"], labels, _weights(table["weights"], size))
    rows = cells["weights"] * part["seen"] / (cells["weights"].sum() or 1)  # were all of one weight
    return {name: part[name] for name in ("kind", "seen", "reported", "dropped")} | {
        "n_rows": part["seen"],
        "values": values["keys"],
        "cells": cells | {"rows": np.clip(np.rint(rows), 1, 2**32 - 1).astype(np.uint32)},
    }


def _numeric(part: State, places: dict[Hashable, int]) -> State:
    samples, present = part["samples"], _places(distinct(part["labels"]["keys"]), places)
    cells = _cells(np.zeros_like(present), present, _weights(part["labels"]["weights"], len(present)))
    values = checked_array(samples, "values", np.float64, None, -math.inf, math.inf)
    labels = _places(unpack_column(samples["labels"], len(values)), places)
    require(np.isin(labels, present).all(), "a sample's label has no weight")
    return {
        "kind": part["kind"],
        "n_rows": samples["seen"],
        "histograms": [],
        "samples": {"serials": samples["serials"], "values": values, "labels": labels, "cells": cells},
    }
