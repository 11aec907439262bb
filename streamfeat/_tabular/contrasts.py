"""The condition on a column that best tells the rows of one label from the rest."""

from __future__ import annotations

import bisect
import math
import operator
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.base import by_name
from .._kernels.tabular import Split, TableStream
from ..contrast import Contrast

Floats = NDArray[np.float64]

_COARSE_EDGES = 48  # among which both ends of a range are sought at once; each is then moved by itself
# A range's second end has to gain more than trimming off a few chance rows would: 5 nats over all rows,
# but no less than 1% of the score, and no more than 10%.
_END_NATS, _END_LEAST, _END_MOST = 5, 0.01, 0.1


class _Condition(NamedTuple):
    score: float
    own: float  # the weight of the label's rows that meet it
    rest: float  # and that of the others
    value: Hashable = None
    low: float | None = None
    high: float | None = None


def best_contrasts(stream: TableStream, label: Hashable, k: int) -> list[Contrast]:
    """Columns are searched in the order of their ceilings, until none of the rest can be among the best."""
    splits = ((name, stream.split(name, label)) for name in stream.kinds())
    ceilings = [(_place(split.ceiling(), name), name) for name, split in splits if split is not None]
    best: list[Contrast] = []
    for ceiling, name in sorted(ceilings, key=operator.itemgetter(0)):
        if len(best) == k and (not best or ceiling > _place_of(best[-1])):
            break
        split = stream.split(name, label)
        if split is not None and (contrast := _best_contrast(name, split)) is not None:
            bisect.insort(best, contrast, key=_place_of)
            del best[k:]
    return best


def _place(score: float, name: Hashable) -> tuple[float, str]:
    """Scores that differ only by rounding tie, and go by name."""
    return -round(score, 12), by_name(name)


def _place_of(contrast: Contrast) -> tuple[float, str]:
    return _place(contrast.score, contrast.column)


def _best_contrast(name: Hashable, split: Split) -> Contrast | None:
    """`None` if the label's rows meet no condition more often than the others do."""
    own, rest = np.array(split.own), np.array(split.rest)
    own_absent, rest_absent = _less(split.own_total, own.sum()), _less(split.rest_total, rest.sum())
    best = _Condition(float(_scores(own_absent, rest_absent, split)), own_absent, rest_absent)
    found = _best_range(own, rest, split) if split.highs else _best_value(own, rest, split)
    if found.score >= best.score:
        best = found
    if not best.score > 0:
        return None
    shares = min(1.0, best.own / split.own_total), min(1.0, best.rest / split.rest_total)
    return Contrast(name, best.value, best.low, best.high, *shares, best.score)


def _less(whole: float, part: float) -> float:
    return float(whole - part) if whole - part > 1e-9 * whole else 0.0


def _scores(own: Any, rest: Any, split: Split) -> Any:
    """The mutual information of each 2 × 2 table; 0 unless the label's share is the greater."""
    total = split.own_total + split.rest_total
    if not min(split.own_total, split.rest_total) > 0:
        return np.zeros(np.shape(own))
    label, a, b = split.own_total / total, own / total, rest / total
    cells = _x_log_x(a) + _x_log_x(b) + _x_log_x(label - a) + _x_log_x(1 - label - b)
    margins = _x_log_x(a + b) + _x_log_x(1 - a - b) + _x_log_x(label) + _x_log_x(1 - label)
    return np.where(own / split.own_total > rest / split.rest_total + 1e-9, np.maximum(cells - margins, 0), 0)


def _x_log_x(x: Any) -> Any:
    return x * np.log(np.maximum(x, 1e-300)) * (x > 0)


def _best_value(own: Floats, rest: Floats, split: Split) -> _Condition:
    scores = _scores(own, rest, split) * [key is not None for key in split.keys]
    if not (best := scores.max(initial=0)):
        return _Condition(0, 0, 0)
    place = min(np.flatnonzero(scores >= best * (1 - 1e-12)).tolist(), key=lambda i: by_name(split.keys[i]))
    return _Condition(float(scores[place]), float(own[place]), float(rest[place]), split.keys[place])


def _best_range(own: Floats, rest: Floats, split: Split) -> _Condition:
    """An edge is a place in the ascending `lows`. The first and the one past the last stand for infinity."""
    lows, places = np.unique(split.keys, return_inverse=True)
    own, rest = (np.append(0, np.cumsum(np.bincount(places, side))) for side in (own, rest))
    edges, end = np.arange(len(lows) + 1), len(lows)

    def best_of(starts: Any, stops: Any) -> tuple[float, int, int]:
        starts, stops = (side.ravel() for side in np.broadcast_arrays(starts, stops))
        scores = _scores(own[stops] - own[starts], rest[stops] - rest[starts], split) * (starts < stops)
        best = int(np.argmax(scores >= scores.max() * (1 - 1e-12)))
        return float(scores[best]), int(starts[best]), int(stops[best])

    progress = own / (own[-1] or 1) + rest / (rest[-1] or 1)
    coarse = np.searchsorted(progress, np.linspace(0, progress[-1], _COARSE_EDGES) * (1 - 1e-9))
    coarse = edges if end <= _COARSE_EDGES else np.union1d(coarse, np.maximum(coarse - 1, 0))
    closed = best_of(coarse[:, None], coarse)
    for _ in range(2 if end > _COARSE_EDGES else 0):
        closed = best_of(best_of(edges, closed[2])[1], edges)
    opened = max(best_of(edges, end), best_of(0, edges))
    margin = min(max(_END_NATS / split.n_rows, _END_LEAST * opened[0]), _END_MOST * opened[0])
    score, start, stop = closed if closed[0] > opened[0] + margin else opened

    def number_at(edge: int) -> float:
        if edge in (0, end):
            return math.inf if edge else -math.inf
        return _roundest(float(np.array(split.highs)[places < edge].max()), float(lows[edge]))

    weights = float(own[stop] - own[start]), float(rest[stop] - rest[start])
    return _Condition(score, *weights, None, number_at(start), number_at(stop))


def _roundest(below: float, number: float) -> float:
    """The shortest decimal that is above `below` and at most `number`. No row lies between the two."""
    if below < 0 <= number:
        return 0.0
    for digits in range(17):
        for near in (number, below / 2 + number / 2):
            if below < (rounded := float(f"{near:.{digits}e}")) <= number:
                return rounded
    return number
