"""The strategy `"diverse"`, for terms and columns alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any

from .._kernels.stats import Cmim
from .errors import SettingError
from .sample import Sample, View

POOL = 5000  # picks come from this many of the highest scores


def check_k(k: int) -> None:
    if k > POOL:
        raise SettingError("{strategy} 'diverse' picks at most {:,} features, but {k} is {:,}", POOL, k)


class Diverse(Sample):
    """Picks features by their exact scores, and by how far the sample shows them to repeat each other."""

    _studied: View | None = None
    _cmim: Cmim
    _reach: int  # how many of the highest scores the last picks needed; it changes the cost alone

    def _picks(self, highest: Callable[[int], Sequence[tuple[Any, float]]], k: int) -> dict[Hashable, float]:
        """The `k` picks with their gains. `highest(n)` ranks the first n features by exact score."""
        if self._studied is not self.view:
            view = self.view
            self._cmim = Cmim(
                rows=self._coded([row.features for row in view.rows]),
                labels=self._classes([row.label for row in view.rows]),
                weights=view.weights,
            )
            self._studied, self._reach = view, 0
        reach = min(max(self._reach, k + k // 2 + 1), POOL)
        while True:
            pool = highest(reach)
            picks = self._cmim.pick(pool, k)
            # No gain is above its feature's score, so nothing beyond the pool could have been picked.
            if len(pool) < reach or reach == POOL or min(picks.values(), default=pool[-1][1]) >= pool[-1][1]:
                self._reach = reach
                return picks
            reach = min(reach + reach // 2 + 1, POOL)

    def _coded(self, rows: list[Any]) -> list[Collection[Hashable]]:
        """The rows as `Cmim` takes them."""
        return rows

    def _classes(self, labels: list[Any]) -> Iterable[Hashable]:
        return labels
