"""A seeded sample of a stream's rows that follows its weights and its forgetting.

It is a priority sample (Duffield, Lund and Thorup, 2007): a row's priority is its weight over a uniform
draw, and the highest are kept. Decay enters as a weight that grows with time, and a merge keeps the highest
of both sides. Under a window, a row is also kept in reserve until enough later ones outrank it (Babcock,
Datar and Motwani, 2002).

Readers see the sample as of its last refresh. Refreshes follow from the rows alone, never from reading.

Ctrl-C may end a call at any line. That leaves at worst one row unsampled or a refresh overdue, and both are
states like any other: they can be saved, and the next row catches up.
"""

from __future__ import annotations

import functools
import heapq
import itertools
import math
import operator
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple, Self

import numpy as np

from . import forgetting
from .forgetting import Duration
from .packing import pack_column, unpack_column
from .state_checks import State, checked_array, require

DEFAULT_SIZE = 2000
STALE = 1 / 8  # the share of the sample, or of a window, that may change between refreshes
_EAGER = 128  # each of a stream's first rows is shown at once, which costs little
_FADED = 20  # half-lives by which a row may trail the heaviest and still be shown
_MASK = 2**64 - 1

Content = tuple[Hashable, Collection[Hashable]]  # a label, and the row's features


class Row(NamedTuple):
    priority: float  # log2 of its weight, with decay, over its draw
    time: float  # in the clock's unit
    weight: float
    draw: float  # uniform in (0, 1]
    label: Hashable
    features: Any


class View(NamedTuple):
    """The sample as readers see it."""

    rows: list[Row]
    weights: list[float]  # what each row stands for, relative to the heaviest
    threshold: float  # the priority of the best row that is left out, or −inf
    total: float  # log2 of the weight, with decay, that the rows stand for


def split_mix(seed: int, n: Any) -> Any:
    """The n-th output of SplitMix64, for an int or a uint64 array. There is no generator state to save."""
    z = (seed + (n + 1) * 0x9E3779B97F4A7C15) & _MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & _MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & _MASK
    return z ^ z >> 31


class Sample:
    """Times are microseconds, or `None` where the clock counts rows. The owner holds a lock."""

    def __init__(
        self, *, size: int | None, seed: int, window: Duration | None, half_life: Duration | None
    ) -> None:
        self._size, self._seed = size or DEFAULT_SIZE, seed
        self._window, self._half_life = forgetting.length(window), forgetting.length(half_life)
        self._seen = 0
        self._now = self._refreshed = -math.inf
        self._settled: list[Row] = []  # as of the last refresh, with a window's reserve
        self._pending: list[Row] = []
        self._change = 0.0  # the share of the view that the pending rows would replace
        self.view = View([], [], -math.inf, -math.inf)

    def wants(self, weight: float, time: float | None) -> bool:
        """Whether `offer` would keep the next row."""
        time = self._time_of(time)
        if self._window:
            return weight > 0 and time > self._now - self._window
        return weight > 0 and self._priority(weight, time, self._draw(self._seen)) > self.view.threshold

    def offer(self, weight: float, time: float | None, make: Callable[[], Content]) -> None:
        """Take note of a row. `make` is called only if it is kept. Amortised O(log size)."""
        at = self._time_of(time)
        if time is not None:
            self.advance(time)  # first, as a caller may have done
        is_wanted, serial = self.wants(weight, time), self._seen
        self._seen, self._now = serial + 1, max(self._now, at)
        if is_wanted:
            row = self._row(at, weight, self._draw(serial), *make())
            self._pending.append(row)
            if row.priority > self.view.threshold:
                share = 2 ** min(0.0, self._stands_for(row, self.view.threshold) - self.view.total)
                self._change += max(share, 1 / (len(self.view.rows) or 1))
        self.advance(at)

    def offer_many(self, weights: Any, times: Any, make: Callable[[int], Content]) -> None:
        """`offer` for each row, skipping in bulk those that are plainly too low."""
        for start in range(0, len(weights), 8192):
            seen, chunk = self._seen, slice(start, start + 8192)
            serials = np.arange(seen, seen + len(weights[chunk]), dtype=np.uint64)
            ticks = serials + 1.0 if times is None else times[chunk]
            with np.errstate(divide="ignore"):
                priorities = np.log2(weights[chunk] / self._draw(serials)) + self._growth(ticks)
            # Without a window the threshold only rises. The margin covers numpy's other rounding.
            least = -math.inf if self._window else self.view.threshold - 1e-9 * (1 + abs(self.view.threshold))
            latest = np.maximum.accumulate(ticks)
            for i in np.flatnonzero(priorities >= least).tolist():
                self._seen, self._now = seen + i, max(self._now, float(latest[i]))
                time = None if times is None else float(ticks[i])
                self.offer(float(weights[start + i]), time, functools.partial(make, start + i))
            self._seen, self._now = seen + len(serials), max(self._now, float(latest[-1]))

    def advance(self, time: float) -> None:
        """Many small steps give what one does: `PerKey` moves a clock whenever its key is asked for."""
        self._now = max(self._now, time)
        age, interval = self._now - self._refreshed, math.ceil(STALE * self._window)
        if self._change >= STALE or (self._pending and self._seen <= _EAGER):
            self._refresh(self._now)
        elif self._window and age >= interval:
            self._refresh(self._now - age % interval if math.isfinite(age) else self._now)

    def merge(self, other: Self) -> None:
        self._seen, self._now = self._seen + other._seen, max(self._now, other._now)
        self._pending += [*other._settled, *other._pending]
        self._refresh(self._now)

    def _time_of(self, time: float | None) -> float:
        return self._seen + 1.0 if time is None else time

    def _draw(self, serial: Any) -> Any:
        return ((split_mix(self._seed, serial) >> 11) + 1) / 2.0**53

    def _growth(self, time: Any) -> Any:
        return time / self._half_life if self._half_life else 0

    def _priority(self, weight: float, time: float, draw: float) -> float:
        return float(math.log2(weight / draw) + self._growth(time))

    def _row(self, time: float, weight: float, draw: float, label: Hashable, features: Any) -> Row:
        return Row(self._priority(weight, time, draw), time, weight, draw, label, features)

    def _stands_for(self, row: Row, threshold: float) -> float:
        """log2 of the weight that makes sums over the sample unbiased: the row's own, or the threshold."""
        return float(max(math.log2(row.weight) + self._growth(row.time), threshold))

    def _refresh(self, time: float) -> None:
        rows = self._settled + self._pending
        if self._window:
            rows = _contenders([row for row in rows if row.time > time - self._window], self._size + 1)
        rows.sort(key=_PRIORITY, reverse=True)
        self._settle(rows if self._window else rows[: self._size + 1], [], 0.0, time)

    def _settle(self, settled: list[Row], pending: list[Row], change: float, refreshed: float) -> None:
        """`settled` is in order of priority. All is replaced in one step, which Ctrl-C cannot part."""
        threshold = settled[self._size].priority if len(settled) > self._size else -math.inf
        rows = settled[: self._size]
        if self._half_life and rows:  # a row stands for at most its priority, so the faded ones need no look
            floor = self._stands_for(rows[0], threshold) - _FADED
            rows = list(itertools.takewhile(lambda row: row.priority >= floor, rows))
        logs = [self._stands_for(row, threshold) for row in rows]
        heaviest = max(logs, default=-math.inf)
        shown = [i for i, log in enumerate(logs) if not self._half_life or log > heaviest - _FADED]
        weights = [2 ** (logs[i] - heaviest) for i in shown]
        view = View([settled[i] for i in shown], weights, threshold, heaviest + math.log2(sum(weights) or 1))
        vars(self).update(_settled=settled, _pending=pending, _change=change, _refreshed=refreshed, view=view)

    def snapshot(self) -> State:
        rows = self._settled + self._pending
        return {
            "seen": self._seen,
            "now": self._now,
            "refreshed": self._refreshed,
            "change": self._change,
            "n_settled": len(self._settled),
            "time": np.array([row.time for row in rows], np.float64),
            "weight": np.array([row.weight for row in rows], np.float64),
            "draw": np.array([row.draw for row in rows], np.float64),
            "label": pack_column(row.label for row in rows),
            "size": np.array([len(row.features) for row in rows], np.uint32),
            "feature": pack_column(feature for row in rows for feature in row.features),
        } | self._pack_values([row.features for row in rows])

    def restore(self, state: State) -> None:
        seen, now, refreshed, change = (state[name] for name in ("seen", "now", "refreshed", "change"))
        require(type(seen) is int and 0 <= seen < 2**62, "the sample's number of rows is not a count")
        require(
            type(now) is type(refreshed) is float and refreshed <= now < 2**63, "the sample's time is wrong"
        )
        require(type(change) is float and 0 <= change < math.inf, "the sample's change is not a share")
        times = checked_array(state, "time", np.float64, None, -1e18, 1e18).tolist()
        n, n_settled = len(times), state["n_settled"]
        require(type(n_settled) is int and 0 <= n_settled <= n <= seen + 1, "the sample has too many rows")
        weights = checked_array(state, "weight", np.float64, n, 1e-100, 1e100).tolist()
        draws = checked_array(state, "draw", np.float64, n, 2.0**-53, 1).tolist()
        sizes = checked_array(state, "size", np.uint32, n, 0, math.inf).tolist()
        flat = iter(unpack_column(state["feature"], sum(sizes)))
        names = [tuple(itertools.islice(flat, size)) for size in sizes]
        require(all(len(set(row)) == len(row) for row in names), "a sampled row repeats a feature")
        labels, features = unpack_column(state["label"], n), self._unpack_values(state, names)
        rows = list(map(self._row, times, weights, draws, labels, features))
        self._seen, self._now = max(seen, n), max([now, *times])
        self._settle(
            sorted(rows[:n_settled], key=_PRIORITY, reverse=True), rows[n_settled:], change, refreshed
        )

    def _pack_values(self, rows: list[Any]) -> State:
        """What rows hold beside the names of their features."""
        return {}

    def _unpack_values(self, state: State, names: list[tuple[Hashable, ...]]) -> list[Any]:
        return names


_PRIORITY = operator.attrgetter("priority")


def _contenders(rows: list[Row], places: int) -> list[Row]:
    """The rows that may yet be among the highest `places`: fewer than that outrank and outlast them."""
    if len(rows) <= places:
        return rows
    kept: list[Row] = []
    highest = [-math.inf] * places
    for row in sorted(rows, key=operator.attrgetter("time", "priority"), reverse=True):
        if row.priority > highest[0]:
            heapq.heapreplace(highest, row.priority)
            kept.append(row)
    return kept
