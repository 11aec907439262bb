"""The result of every `top_k`."""

from __future__ import annotations

import importlib
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, overload

import numpy as np

from ._base import checks
from ._kernels.base import rank
from ._render import display

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Ranking"]


class Entry(NamedTuple):
    """One line of a `Ranking`."""

    feature: Any
    score: float

    def __repr__(self) -> str:
        return f"(feature={self.feature!r}, score={self.score!r})"


_Entry = Entry  # its name in released pickles


class Ranking(tuple[Entry, ...]):
    """An immutable sequence of `(feature, score)` named tuples, best first.

    Scores that are equal to 12 significant digits tie, and ties are ordered by `str(feature)`.
    A ranking prints as a table, and a notebook shows it with bars.

    Examples
    --------
    >>> import streamfeat
    >>> tfidf = streamfeat.TFIDF()
    >>> tfidf.learn_many(["oil prices", "wheat prices, wheat stocks"])
    >>> tfidf.top_k(2)
    rank  feature   score
       1  wheat    0.6931
       2  oil      0.3466

    """

    __slots__ = ()

    @classmethod
    def _of(cls, scores: Mapping[Hashable, float], k: int) -> Ranking:
        """The `k` best of `scores`."""
        return cls(rank(list(scores), list(scores.values()), k, Entry))

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> Entry: ...
    @overload
    def __getitem__(self, index: slice, /) -> Ranking: ...
    def __getitem__(self, index: SupportsIndex | slice, /) -> Entry | Ranking:
        if isinstance(index, slice):
            return Ranking(super().__getitem__(index))
        return super().__getitem__(index)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)

    def to_frame(self, library: str = "pandas") -> Any:
        """A data frame of `"pandas"` or `"polars"`, with the columns `feature` and `score`."""
        checks.choice("library", library, "pandas", "polars")
        try:
            frames = importlib.import_module(library)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(f"to_frame needs {library}: pip install {library}") from error
        scores = np.array([score for _, score in self], float)
        features = [feature for feature, _ in self]
        if library == "polars":
            features = frames.Series(features, strict=False)  # a column has one type, so a mix becomes text
        return frames.DataFrame({"feature": features, "score": scores})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a bar for each feature on `ax` or a new figure; return the axes. Needs the extra `plot`."""
        from ._render import charts

        ax = ax or charts.new_axes(charts.bars_size(len(self)))
        charts.bars(ax, [("", self)], charts.Lettering(feature for feature, _ in self))
        return ax

    @staticmethod
    def plot_ranks(history: Mapping[Any, Ranking], k: int = 10, ax: Axes | None = None) -> Axes:
        """Draw how the features that lead in the end moved along a stream. Needs the extra `plot`.

        Parameters
        ----------
        history
            Rankings in the order that they were taken, each under its place on the x axis: a number of
            documents, or a time. The chart reaches down to rank `2 * k` if they are that long.
        k
            How many features of the last ranking to follow.
        ax
            Where to draw; by default, on a new figure.

        """
        from ._render import charts

        if not isinstance(history, Mapping):
            raise TypeError(f"history must be a dict of position → ranking, got {type(history).__name__}")
        k = checks.integer("k", k, 1)
        ax = ax or charts.new_axes(charts.RANKS_SIZE)
        charts.ranks(ax, history, k)
        return ax
