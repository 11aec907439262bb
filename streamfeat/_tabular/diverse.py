"""Columns that say different things about the label."""

from __future__ import annotations

import collections
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._base.diverse import Diverse
from .._base.packing import pack_column, unpack_column
from .._base.state_checks import State, require
from .._kernels.base import by_name
from .._kernels.stats import MAX_CODE
from ..ranking import Ranking

_BINS = 8  # two columns and a label must leave several sampled rows in each cell


class DiverseColumns(Diverse):
    """A row's features are a dict, without its absent cells. Floats are binned; all else is a category."""

    def __init__(self, *, numeric_target: bool, **settings: Any) -> None:
        super().__init__(**settings)
        self._numeric_target = numeric_target

    def pick(self, scores: Mapping[Hashable, float], k: int) -> Ranking:
        """`k` of the features, each with its gain, given their exact scores."""
        return Ranking._of(self._picks(lambda n: Ranking._of(scores, n), k), k)

    def _coded(self, rows: list[Any]) -> list[Collection[Hashable]]:
        columns = collections.defaultdict(list)
        for row in rows:
            for name, value in row.items():
                columns[name].append(value)
        codes = {name: iter(_codes(values)) for name, values in columns.items()}
        return [{name: next(codes[name]) for name in row} for row in rows]

    def _classes(self, labels: list[Any]) -> Iterable[Hashable]:
        return _codes(labels) if self._numeric_target and labels else labels

    def _pack_values(self, rows: list[Any]) -> State:
        """Floats go into an array, in which NaN stands for the next of the other values."""
        values = [value for row in rows for value in row.values()]
        return {
            "number": np.array(
                [value if isinstance(value, float) else np.nan for value in values], np.float64
            ),
            "category": pack_column(value for value in values if not isinstance(value, float)),
        }

    def _unpack_values(self, state: State, names: list[tuple[Hashable, ...]]) -> list[Any]:
        numbers = np.asarray(state["number"], np.float64)
        require(numbers.shape == (sum(map(len, names)),), "the sample's features and values differ in number")
        categories = iter(unpack_column(state["category"], int(np.isnan(numbers).sum())))
        values = (number if number == number else next(categories) for number in numbers.tolist())
        return [{name: next(values) for name in row} for row in names]


def _codes(values: list[Any]) -> list[int]:
    """From 1 up: a number's bin by rank, or a category's place among the commonest, the rest sharing one."""
    counts = collections.Counter(values)
    if len(counts) > _BINS and all(isinstance(value, float) for value in counts):
        ordered = np.sort(values)
        # Equal values take their middle rank, so that a mass of zeros does not swallow its neighbours.
        ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
        return list((1 + ranks * _BINS // (2 * len(values))).tolist())
    commonest = sorted(counts, key=lambda value: (-counts[value], by_name(value)))
    codes = dict(zip(commonest, range(1, MAX_CODE), strict=False))
    return [codes.get(value, MAX_CODE) for value in values]
