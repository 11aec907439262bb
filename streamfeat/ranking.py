"""The result of every `top_k`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, SupportsIndex, overload

from ._kernels import order

__all__ = ["Ranking"]


class _Entry(NamedTuple):
    feature: Any
    score: float

    def __repr__(self) -> str:
        return f"(feature={self.feature!r}, score={self.score!r})"


class Ranking(tuple[_Entry, ...]):
    """An immutable sequence of `(feature, score)` named tuples, best first.

    Scores that are equal to 12 significant digits tie, and ties are ordered by `str(feature)`.

    """

    __slots__ = ()

    @classmethod
    def _of(cls, scores: Mapping[Hashable, float], k: int) -> Ranking:
        """The `k` best of `scores`."""
        return cls(order.rank(list(scores), list(scores.values()), k, _Entry))

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> _Entry: ...
    @overload
    def __getitem__(self, index: slice, /) -> Ranking: ...
    def __getitem__(self, index: SupportsIndex | slice, /) -> _Entry | Ranking:
        if isinstance(index, slice):
            return Ranking(super().__getitem__(index))
        return super().__getitem__(index)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__
