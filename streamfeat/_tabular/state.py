"""A table's snapshot on its way to and from a file. What comes from one, nobody has vouched for."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from .._base.packing import distinct
from .._base.state_checks import State, checked_array, require
from .._file_format import Keys
from .._kernels.base import Clock
from .._kernels.tabular import Rules

_LARGEST = sys.float_info.max
_HEAVIEST = 1e150


def with_keys(state: State) -> State:
    """Mark the lists that hold users' own objects, in place."""
    state["names"] = Keys(state["names"])
    holders = [state["rows"].get("label", {}) if "rows" in state else state["labels"]]
    for part in state["features"]:
        if part["kind"] == "counted" and "rows" in state:
            holders.append(part["values"])
        elif part["kind"] == "counted":
            part["values"] = Keys(part["values"])
    for holder in holders:
        if "keys" in holder:
            holder["keys"] = Keys(holder["keys"])
    return state


def check(state: State, rules: Rules, clock: Clock) -> None:
    """`clock` is at its start."""
    now, landmark, n_late = state["now"], state["landmark"], state["n_late"]
    latest = 1e18 if clock.read else 2**53 if clock.window or clock.half_life else 0
    require(type(now) is type(landmark) is float and clock.now <= now <= latest, "the time is out of range")
    is_near = not clock.half_life or landmark == now or 0 < now - landmark <= 64 * clock.half_life
    require(is_near, "the landmark is too far from the time")
    require(type(n_late) is int and 0 <= n_late <= (2**63 if clock.read else 0), "n_late is wrong")
    names, parts = distinct(state["names"]), state["features"]
    require(isinstance(parts, list) and len(names) == len(parts), "names and features differ in number")
    for name, part in zip(names, parts, strict=True):
        kinds = ("counted",) if rules.declares(name) else ("counted", "numeric")
        require(part["kind"] in kinds, f"feature {name!r} is of the wrong kind")
        require(part["kind"] == "numeric" or type(part["reported"]) is bool, "'reported' is not a flag")
    if clock.window:
        n_rows = _check_rows(state["rows"], rules, clock, now)
        for part in parts:
            _check_entries(part, rules, n_rows)
        return
    totals = _check_labels(state["labels"], rules, clock)
    for name, part in zip(names, parts, strict=True):
        _check_count(part["n_rows"], 1)
        if part["kind"] == "counted":
            require(not (part["dropped"] and rules.declares(name)), "a discrete feature is dropped")
            sums = [_check_counted(part, len(totals))]
        else:
            sums = _check_numeric(part, clock, len(totals))
        require(
            all(np.all(own <= totals * (1 + 1e-6)) for own in sums), f"feature {name!r} outweighs a label"
        )


def _check_count(count: Any, least: int) -> None:
    require(type(count) is int and least <= count < 2**62, "a feature's number of rows is wrong")


def _check_rows(rows: State, rules: Rules, clock: Clock, now: float) -> int:
    times = checked_array(rows, "time", np.float64, None, math.nextafter(now - clock.window, math.inf), now)
    require(np.all(np.diff(times) >= (0 if clock.read else 1)), "the rows are out of order")
    checked_array(rows, "weight", np.float64, len(times), 1e-100, 1e100)
    if rules.numeric_target:
        checked_array(rows, "target", np.float64, len(times), -_LARGEST, _LARGEST)
    else:
        _check_column(rows["label"], len(times))
    return len(times)


def _check_column(column: State, size: int) -> None:
    checked_array(column, "ids", np.uint32, size, 0, len(distinct(column["keys"])) - 1)


def _check_entries(part: State, rules: Rules, n_rows: int) -> None:
    rows = checked_array(part, "rows", np.uint32, None, 0, n_rows - 1)
    require(len(rows) and np.all(rows[1:] > rows[:-1]), "a feature's rows are wrong")
    if part["kind"] == "counted" or rules.neighbors:
        _check_count(part["seen"], len(rows))
    if part["kind"] == "counted":
        _check_column(part["values"], len(rows))
        return
    checked_array(part, "values", np.float64, len(rows), -_LARGEST, _LARGEST)
    if rules.neighbors:
        checked_array(part, "serials", np.int64, len(rows), 0, part["seen"] - 1)


def _check_weights(part: State, size: int | None) -> Any:
    weights = checked_array(part, "weights", np.float64, size, math.ulp(0), _HEAVIEST)
    lows = checked_array(part, "lows", np.float64, len(weights), -_HEAVIEST, _HEAVIEST)
    require(np.all(abs(lows) <= 1e-15 * weights), "a weight's rounding error is too large")
    return weights


def _check_labels(labels: State, rules: Rules, clock: Clock) -> Any:
    """Returns each one's weight."""
    totals = _check_weights(labels, None if rules.numeric_target else len(distinct(labels["keys"])))
    require(
        checked_array(labels, "square", np.float64, 2, -_HEAVIEST, _HEAVIEST)[0] >= 0, "'square' is negative"
    )
    if rules.numeric_target:
        farthest = _LARGEST if clock.half_life else 0
        checked_array(labels, "buckets", np.int64, len(totals), -math.inf, math.inf)
        checked_array(labels, "eras", np.float64, len(totals), -farthest, farthest)
        checked_array(labels, "shifts", np.uint32, len(totals), 0, 63)
    return totals


def _check_cells(cells: State, n_lines: int, n_labels: int) -> Any:
    """Returns their weight by label, as the checks below do."""
    lines = checked_array(cells, "lines", np.uint32, None, 0, n_lines - 1)
    checked_array(cells, "rows", np.uint32, len(lines), 1, math.inf)
    labels = checked_array(cells, "labels", np.uint32, len(lines), 0, n_labels - 1)
    return np.bincount(labels, _check_weights(cells, len(lines)), n_labels)


def _check_counted(part: State, n_labels: int) -> Any:
    sums = _check_cells(part["cells"], len(distinct(part["values"])), n_labels)
    _check_count(part["seen"], part["n_rows"])
    require(part["dropped"] is (not sums.any()), "a feature's counts are missing")
    return sums


def _check_numeric(part: State, clock: Clock, n_labels: int) -> list[Any]:
    binned = np.zeros(n_labels)
    require(isinstance(part["histograms"], list), "'histograms' is not a list")
    for histogram in part["histograms"]:
        era, shift = histogram["era"], histogram["shift"]
        require(type(era) is float and abs(era) <= (_LARGEST if clock.half_life else 0), "an era is wrong")
        require(type(shift) is int and 0 <= shift < 64, "a shift is out of range")
        size = len(checked_array(histogram, "buckets", np.int64, None, -math.inf, math.inf))
        labels = checked_array(histogram, "labels", np.uint32, None, 0, n_labels - 1)
        weights = checked_array(histogram, "weights", np.float64, size * len(labels), 0, _HEAVIEST)
        binned += np.bincount(labels.repeat(size), weights, n_labels)
        binned += _check_cells(histogram["cells"], size, n_labels)
    if (samples := part["samples"]) is None:
        require(binned.any(), "a feature's counts are missing")
        return [binned]
    values = checked_array(samples, "values", np.float64, None, -_LARGEST, _LARGEST)
    checked_array(samples, "serials", np.int64, len(values), 0, part["n_rows"] - 1)
    present = _check_cells(samples["cells"], 1, n_labels)
    labels = checked_array(samples, "labels", np.uint32, len(values), 0, n_labels - 1)
    require(present[labels].all(), "a sample's label has no weight")
    return [binned, present]
