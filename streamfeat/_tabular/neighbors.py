"""Ross's sums over labelled points on a line, kept up as points come and go.

A point's ball reaches to its k-th nearest neighbour of the same label, and m counts the points of any label
strictly inside it. A new point resizes at most 2k balls, and lies in at most 2k of each other label.
Points are distinct integers, so no distance is rounded.
"""

from __future__ import annotations

import functools
import itertools
from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable

_ONE = 1 << 62  # digammas are summed in fixed point, so that the sum cannot drift


@functools.cache
def _digammas(bits: int) -> list[int]:
    """ψ(n) + γ for each n under 2**bits. Euler's γ cancels in Ross's formula."""
    return [0, 0, *itertools.accumulate(_ONE // n for n in range(1, (1 << bits) - 1))]


class _Group:
    """One label's points in order, each with its ball's ends and its m. The ends are in order too."""

    __slots__ = ("highs", "lows", "ms", "points")

    def __init__(self, points: list[int]) -> None:
        self.points, self.lows, self.highs = points, points.copy(), points.copy()
        self.ms = [0] * len(points)


class Neighborhoods:
    """Adding or removing a point takes O(labels × (k + log n)) steps, and a few moves of a list's tail."""

    def __init__(self, k: int, labelled_points: Iterable[tuple[int, Hashable]]) -> None:
        by_label: dict[Hashable, list[int]] = {}
        for point, label in labelled_points:
            by_label.setdefault(label, []).append(point)
        self._k = k
        # A label's only point has no neighbour, so it takes no part until a second one comes.
        self._alone = {label: points[0] for label, points in by_label.items() if len(points) == 1}
        self._groups = {label: _Group(sorted(ps)) for label, ps in by_label.items() if len(ps) > 1}
        self.points = sorted(point for group in self._groups.values() for point in group.points)
        self._sum = 0  # of ψ(m)
        for group in self._groups.values():
            self._measure(group, 0, len(group.points))

    def sizes(self) -> list[int]:
        """How many points each label has, for the labels that have several."""
        return [len(group.points) for group in self._groups.values()]

    def estimate(self) -> float:
        """ψ(N) + mean ψ(k) − mean ψ(N_label) − mean ψ(m). It needs a label with two points."""
        n, k, psi = len(self.points), self._k, self._psi()
        by_label = sum(size * (psi[min(k, size - 1)] - psi[size]) for size in self.sizes())
        return (n * psi[n] + by_label - self._sum) / (n * _ONE)

    def add(self, point: int, label: Hashable) -> None:
        group = self._groups.get(label)
        if group is None:
            if label not in self._alone:
                self._alone[label] = point
                return
            group = self._groups[label] = _Group([self._alone.pop(label)])
            self._enter(group.points[0], group)
        self._enter(point, group)
        i = bisect_left(group.points, point)
        for column in (group.points, group.lows, group.highs):
            column.insert(i, point)
        group.ms.insert(i, 0)
        self._measure(group, i - self._k, i + self._k + 1)

    def remove(self, point: int, label: Hashable) -> None:
        group = self._groups.get(label)
        if group is None:
            del self._alone[label]
            return
        i, psi = bisect_left(group.points, point), self._psi()
        self._sum -= psi[group.ms[i]]
        del group.points[i], group.lows[i], group.highs[i], group.ms[i]
        self._leave(point, group)
        if len(group.points) > 1:
            self._measure(group, i - self._k, i + self._k)
        else:
            self._sum -= psi[group.ms[0]]
            self._leave(group.points[0], group)
            self._alone[label] = self._groups.pop(label).points[0]

    def _psi(self) -> list[int]:
        # An m that is yet to be measured anew may still count a point that has just left.
        return _digammas((len(self.points) + 1).bit_length())

    def _enter(self, point: int, own: _Group) -> None:
        insort(self.points, point)
        self._recount(point, own, +1)

    def _leave(self, point: int, own: _Group) -> None:
        self._recount(point, own, -1)
        del self.points[bisect_left(self.points, point)]

    def _recount(self, point: int, own: _Group, step: int) -> None:
        """Change m for the other labels' balls that hold `point`."""
        psi, change = self._psi(), 0
        for group in self._groups.values():
            if group is not own:
                ms = group.ms
                for i in range(bisect_right(group.highs, point), bisect_left(group.lows, point)):
                    m = ms[i]
                    ms[i] = m + step
                    change += psi[m + step] - psi[m]
        self._sum += change

    def _measure(self, group: _Group, start: int, stop: int) -> None:
        """Find the balls of a run of one label's points anew."""
        points, everyone, psi = group.points, self.points, self._psi()
        k = min(self._k, len(points) - 1)
        # A point and its k neighbours are points[first : first + k + 1], and `first` never moves back.
        first, last = max(0, start - k), len(points) - k - 1
        for i in range(max(0, start), min(stop, len(points))):
            point = points[i]
            while first < last and points[first + k + 1] - point < point - points[first]:
                first += 1
            radius = max(point - points[first], points[first + k] - point)
            low, high = group.lows[i], group.highs[i] = point - radius, point + radius
            m = bisect_left(everyone, high) - bisect_right(everyone, low)
            self._sum += psi[m] - psi[group.ms[i]]
            group.ms[i] = m
