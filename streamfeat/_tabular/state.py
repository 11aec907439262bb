"""A table's snapshot on its way to and from a file. What comes from one, nobody has vouched for.

The kernel has an array of records for each kind of thing. A file has an array for each field of those, and
leaves out the kinds of which there is none.
"""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from .._base.packing import distinct
from .._base.state_checks import State, checked_array, require
from .._file_format import Keys
from .._kernels.base import Clock
from .._kernels.tabular import HASHED, NUMERIC, RECORDS, TOP_LEVEL, Rules

_KEYS = ("names", "values", "label_keys")  # the lists that hold users' own objects

_FINITE = (-sys.float_info.max, sys.float_info.max)
_WEIGHT, _SUM, _LOW = (math.ulp(0), 1e150), (0, 1e300), (-1e300, 1e300)
_COUNT, _ROWS = (0, 2**62), (1, 2**62)
_MOMENTS = ("count", "first", "second", "fractional")
# The range of each field that the kernel does not check as an index.
_RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "labels": {"weight": _WEIGHT, "weight_low": _LOW, "n_rows": _ROWS, "era": _FINITE, "shift": (0, 63)}
    | dict.fromkeys(_MOMENTS, _SUM)
    | {f"{moment}_low": _LOW for moment in _MOMENTS},
    "features": {"n_rows": _ROWS, "n_seen": _COUNT, "kind": (NUMERIC, HASHED)},
    "grids": {"era": _FINITE, "shift": (0, 63), "n_lines": _ROWS},
    "lines": {"n_cells": (1, 2**32)},
    "cells": {"weight": _WEIGHT, "low": _LOW, "square": _SUM, "n_rows": _ROWS},
    "levels": {"level": (0, TOP_LEVEL)},
    "observations": {"weight": _WEIGHT},
    "mentions": {"n_rows": _ROWS},
    "samples": {"value": _FINITE},
    "rows": {"weight": (1e-100, 1e100), "target": _FINITE},
}


def packed(state: State) -> State:
    """The kernel's snapshot as a file holds it."""
    new = {name: Keys(part) if name in _KEYS else part for name, part in state.items() if name not in RECORDS}
    new["selection"] = state["selection"] | {"names": Keys(state["selection"]["names"])}
    for name, dtype in RECORDS.items():
        if len(state[name]):
            new[name] = {field: state[name][field] for field in dtype.names or ()}
    return new


def unpacked(state: State, rules: Rules, clock: Clock) -> State:
    """Undoes `packed`, and checks the result. `clock` is at its start."""
    _check_times(state, clock)
    new = state | {name: _records(state, name) for name in RECORDS}
    names, features = distinct(state["names"]), new["features"]
    require(isinstance(state["values"], list), "'values' is not a list")
    require(len(names) == len(features), "names and features differ in number")
    for place in np.flatnonzero(features["kind"] == NUMERIC).tolist():
        require(not rules.declares(names[place]), f"feature {names[place]!r} is of the wrong kind")
    n_keys = len(distinct(state["label_keys"]))
    if rules.windowed:
        _check_window(new, clock)
    else:
        require(n_keys == (0 if rules.numeric_target else len(new["labels"])), "a label has no weight")
        _check_counts(new, rules)
    selection = state["selection"]
    distinct(selection["names"])
    shares = selection["came"], selection["left"]
    require(all(type(share) is float and 0 <= share <= 1 for share in shares), "a share is out of range")
    return new


def _records(state: State, name: str) -> Any:
    dtype, ranges = RECORDS[name], _RANGES.get(name, {})
    records = np.empty(0, dtype)
    for place, field in enumerate(dtype.names or () if name in state else ()):
        least, most = ranges.get(field, (-math.inf, math.inf))
        values = checked_array(
            state[name], field, dtype[field].type, len(records) if place else None, least, most
        )
        records = records if place else np.empty(len(values), dtype)
        records[field] = values
    return records


def _check_times(state: State, clock: Clock) -> None:
    now, landmark, n_late = state["now"], state["landmark"], state["n_late"]
    latest = 1e18 if clock.read else 2**53 if clock.window or clock.half_life else 0
    require(type(now) is type(landmark) is float and clock.now <= now <= latest, "the time is out of range")
    is_near = not clock.half_life or landmark == now or 0 < now - landmark <= 64 * clock.half_life
    require(is_near, "the landmark is too far from the time")
    require(type(n_late) is int and 0 <= n_late <= (2**63 if clock.read else 0), "n_late is wrong")


def _check_window(state: State, clock: Clock) -> None:
    times = state["rows"]["time"]
    require(
        np.all((times > state["now"] - clock.window) & (times <= state["now"])), "a row is out of its window"
    )
    require(np.all(np.diff(times) >= (0 if clock.read else 1)), "the rows are out of order")
    require(not len(state["labels"]), "a window holds rows, not counts")
    labels = state["samples"]["label"]
    require(
        not len(labels) or np.isin(labels, state["rows"]["label"]).all(), "a sample's label has no weight"
    )


def _check_counts(state: State, rules: Rules) -> None:
    labels, features, grids, cells = (state[name] for name in ("labels", "features", "grids", "cells"))
    sums = [(labels[name], labels[f"{name}_low"]) for name in ("weight", *_MOMENTS)]
    for weight, low in (*sums, (cells["weight"], cells["low"])):
        require(np.all(abs(low) <= 1e-15 * weight), "a weight's rounding error is too large")
    require(rules.decays or not (labels["era"].any() or grids["era"].any()), "an era is wrong")
    require(np.all(features["n_grids"] > 0), "a feature's counts are missing")
    owners = np.arange(len(features))
    for counts, owned in (
        (features["n_grids"], grids),
        (grids["n_lines"], state["lines"]),
        (state["lines"]["n_cells"], cells),
    ):
        require(counts.sum() == len(owned), "the counts and their owners differ in number")
        owners = owners.repeat(counts)
    require(np.all(cells["label"] < len(labels)), "a cell has no label")
    pairs, places = np.unique(owners * len(labels) + cells["label"], return_inverse=True)
    is_over = np.bincount(places, cells["weight"]) > labels["weight"][pairs % max(len(labels), 1)] * (
        1 + 1e-6
    )
    for pair in pairs[is_over][:1].tolist():
        raise ValueError(f"feature {state['names'][pair // len(labels)]!r} outweighs a label")
