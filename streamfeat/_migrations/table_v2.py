"""A `FeatureSelector` of format version 2, which held a dict of arrays for each feature."""

from __future__ import annotations

import collections
import math
from typing import Any

import numpy as np

from .._base.packing import distinct
from .._base.state_checks import State, checked_array, require
from .._kernels.tabular import positions

_NUMERIC, _COUNTED = 0, 1

# Each kind of record of version 3, with the type of each field.
_FIELDS = {
    "labels": "weight:f8 weight_low:f8 count:f8 count_low:f8 first:f8 first_low:f8 second:f8 second_low:f8 "
    "fractional:f8 fractional_low:f8 n_rows:i8 bucket:i8 era:f8 shift:i8",
    "features": "n_rows:i8 n_seen:i8 kind:u4 n_grids:u4 n_values:u4 n_samples:u4",
    "grids": "era:f8 shift:u4 n_lines:u4 n_levels:u4 n_observations:u4",
    "lines": "key:i8 n_cells:i8",
    "cells": "weight:f8 low:f8 square:f8 label:u4 n_rows:u4",
    "levels": "stratum:u4 level:u4",
    "observations": "position:i8 label:i8 weight:f8",
    "samples": "serial:i8 value:f8 label:i8",
    "rows": "time:f8 weight:f8 target:f8 label:u4 size:u4",
    "entries": "content:i8 row:i8",
}


def settings(old: dict[str, Any]) -> dict[str, Any]:
    """Under `window` or `max_samples`, "auto" kept no histograms, and meant what "neighbors" means."""
    if old.get("method") != "auto" or old.get("half_life") is not None or old.get("target") == "number":
        return old
    if old.get("discrete") is True:  # it scores as it did, and 2,000 merged with the default
        return old | {"max_samples": None} if old.get("max_samples") == 2000 else old
    is_sampled = old.get("window") is not None or old.get("max_samples") is not None
    return old | {"method": "neighbors"} if is_sampled else old


def state(old: State, settings: dict[str, Any]) -> State:
    """A feature that was dropped for its many values has no counts, and starts anew."""
    parts = dict(zip(distinct(old["names"]), old["features"], strict=True))
    parts = {name: part for name, part in parts.items() if not part.get("dropped")}
    require(all(part["kind"] in ("counted", "numeric") for part in parts.values()), "a kind is unknown")
    records = _Records()
    keys = (
        _add_window(records, old["rows"], parts)
        if "rows" in old
        else _add_counts(records, old["labels"], parts)
    )
    new: State = {name: old[name] for name in ("now", "landmark", "n_late", "sample") if name in old}
    new |= {"names": list(parts), "values": records.values, "label_keys": keys}
    return new | {"selection": {"names": [], "came": 1.0, "left": 0.0}} | records.joined()


class _Records:
    def __init__(self) -> None:
        self.values: list[Any] = []
        self._runs: dict[str, list[tuple[int, State]]] = collections.defaultdict(list)

    def add(self, kind: str, size: int = 1, /, **fields: Any) -> None:
        """A field is an array or one value for all, and 0 unless it is given."""
        if size:
            self._runs[kind].append((size, fields))

    def joined(self) -> State:
        return {
            kind: {
                name: np.concatenate([np.full(size, fields.get(name, 0), dtype) for size, fields in runs])
                for name, dtype in (field.split(":") for field in _FIELDS[kind].split())
            }
            for kind, runs in self._runs.items()
        }


def _add_window(records: _Records, rows: State, parts: dict[Any, State]) -> list[Any]:
    label = rows.get("label", {"keys": [], "ids": 0})
    records.add(
        "rows",
        len(rows["time"]),
        time=rows["time"],
        weight=rows["weight"],
        target=rows.get("target", 0),
        label=label["ids"],
    )
    for part in parts.values():
        size = len(part["rows"])
        if part["kind"] == "counted":
            values = distinct(part["values"]["keys"])
            records.values += values
            records.add("features", n_rows=size, kind=_COUNTED, n_values=len(values))
            records.add("entries", size, content=part["values"]["ids"], row=part["rows"])
            continue
        numbers = checked_array(part, "values", np.float64, size, -math.inf, math.inf)
        records.add("entries", size, content=numbers.view(np.int64), row=part["rows"])
        n_samples = size if "serials" in part else 0
        records.add("features", n_rows=size, kind=_NUMERIC, n_seen=part.get("seen", 0), n_samples=n_samples)
        if n_samples:
            records.add(
                "samples", size, serial=part["serials"], value=numbers, label=label["ids"][part["rows"]]
            )
    return distinct(label["keys"])


def _add_counts(records: _Records, labels: State, parts: dict[Any, State]) -> list[Any]:
    """Only the weight that counted as one row was kept, so every row is taken to have had that weight."""
    weights = checked_array(labels, "weights", np.float64, None, math.ulp(0), 1e150)
    total, n_rows = weights.sum() or 1, max((part["n_rows"] for part in parts.values()), default=1)
    unit = checked_array(labels, "square", np.float64, 2, -1e150, 1e150)[0] / total or 1
    records.add(
        "labels",
        len(weights),
        weight=weights,
        weight_low=labels["lows"],
        n_rows=np.clip(np.rint(weights / total * n_rows), 1, 2**61),
        **dict.fromkeys(("count", "first", "second"), unit * weights),
        **{name: labels.get(f"{name}s", 0) for name in ("bucket", "era", "shift")},
    )
    for part in parts.values():
        if part["kind"] == "counted":
            values = distinct(part["values"])
            records.values += values
            records.add("features", n_rows=part["n_rows"], kind=_COUNTED, n_grids=1, n_values=len(values))
            records.add("grids", n_lines=_add_lines(records, np.arange(len(values)), part["cells"], unit))
        elif part["histograms"]:
            records.add("features", n_rows=part["n_rows"], kind=_NUMERIC, n_grids=len(part["histograms"]))
            for histogram in part["histograms"]:
                _add_histogram(records, histogram, part["samples"])
        else:
            samples, size = part["samples"], len(part["samples"]["values"])
            records.add(
                "features",
                n_rows=part["n_rows"],
                n_seen=part["n_rows"],
                kind=_NUMERIC,
                n_grids=1,
                n_samples=size,
            )
            records.add("grids", n_lines=_add_lines(records, np.zeros(1, int), samples["cells"], unit))
            records.add(
                "samples", size, serial=samples["serials"], value=samples["values"], label=samples["labels"]
            )
    return distinct(labels.get("keys", []))


def _add_lines(records: _Records, keys: Any, cells: State, unit: float) -> int:
    """Those that have cells. It gives their number."""
    places = checked_array(cells, "lines", np.uint32, None, 0, len(keys) - 1)
    order, (used, sizes) = np.argsort(places, kind="stable"), np.unique(places, return_counts=True)
    weights, lows, labels, rows = (cells[name][order] for name in ("weights", "lows", "labels", "rows"))
    records.add("lines", len(used), key=keys[used], n_cells=sizes)
    records.add(
        "cells", len(order), weight=weights, low=lows, square=unit * weights, label=labels, n_rows=rows
    )
    return len(used)


def _add_histogram(records: _Records, histogram: State, samples: State | None) -> None:
    """Two labels' weights were kept apart from the other cells. A short table's samples were all its rows."""
    buckets, paired = histogram["buckets"], histogram["labels"]
    weights = checked_array(histogram, "weights", np.float64, len(buckets) * len(paired), 0, math.inf)
    held = np.flatnonzero(weights)
    more = {
        "lines": held % max(len(buckets), 1),
        "labels": paired.repeat(len(buckets))[held],
        "weights": weights[held],
    }
    more |= {"lows": np.zeros(len(held)), "rows": np.ones(len(held))}
    cells = {name: np.append(old, more[name].astype(old.dtype)) for name, old in histogram["cells"].items()}
    grid = {
        "era": histogram["era"],
        "shift": histogram["shift"],
        "n_lines": _add_lines(records, buckets, cells, 0),
    }
    if samples is not None and histogram["shift"]:
        numbers = checked_array(samples, "values", np.float64, None, -math.inf, math.inf)
        mean, strata = cells["weights"].sum() / len(numbers), np.unique(samples["labels"])
        records.add("levels", len(strata), stratum=strata)
        records.add(
            "observations",
            len(numbers),
            position=positions(numbers).view(np.int64),
            label=samples["labels"],
            weight=mean,
        )
        grid |= {"n_levels": len(strata), "n_observations": len(numbers)}
    records.add("grids", **grid)
