"""What the text estimators share that rank and transform."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, TypeVar

from .._base import batches, checks
from .._base.alignment import check_aligned
from .._base.errors import CapWarning, Setting
from .._base.forgetting import Time
from .._base.traits import Traits
from .._kernels.batch import (
    Bags,
    MatrixColumns,
    Slice,
    column_order,
)
from .._kernels.topk import TextStream
from ..ranking import Entry, Ranking
from .batch import raise_error
from .counter import TextCounter
from .transformer import SparseBatch, TextReader

S = TypeVar("S", bound=TextStream)


class TextEstimator(TextCounter[S], TextReader):
    """A transformer that keeps counts in a kernel."""

    _warned = False

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(ranks="term")

    def _learn_matrix(
        self, X: Any, y: Any = None, *, w: Any = None, t: Any = None, n_jobs: Any = 1
    ) -> SparseBatch:
        if type(self) is not self._kind():  # a user's subclass may learn or transform in a way of its own
            X = list(X) if isinstance(X, Iterator) else X
            self.learn_many(X, *[y] * self._traits.needs_label, w=w, t=t)  # type: ignore[call-arg]
            return self.transform_sparse(X, n_jobs=n_jobs)
        check_aligned(X, y=y, w=w, t=t)
        batch = self._batch(X, n_jobs)
        companions = batches.Companions.of(y if self._traits.needs_label else ..., w, t)
        companions.check_length(len(batch))
        any_row, kept = self._transforms_bags(), []

        def read(part: Slice) -> Iterator[Slice | Bags]:
            return batch.bags(part) if any_row or part.is_text else iter([part])

        with batch.map(read, batch.slices()) as pieces:
            for piece in pieces:
                self._learn_pieces([piece], companions)
                if isinstance(piece, Bags):
                    raise_error(piece)
                kept.append(piece)
        columns = self._matrix_columns()
        return SparseBatch(self._matrix_of(batch, kept, columns), columns)

    def _matrix_columns(self) -> Sequence[Any]:
        features = [feature for feature, _ in self._chosen()]
        if self._traits.ranks == "pair":
            features = list({f"{a} {b}" for a, b in features})
        return MatrixColumns(sorted(features, key=column_order))

    def _chosen(self) -> Ranking:
        """What a transform keeps."""
        return self.top_k()  # type: ignore[attr-defined, no-any-return]

    def _ranking(self, k: int | None, own: int | None, label: Hashable = None) -> Ranking:
        return Ranking(self._stream.top(checks.cut(k, own), Entry, label))

    def _warn_if_unreliable(self, name: str, least: float) -> None:
        """PMI favours rare entries, whose counts a cap distorts the most."""
        if not self._warned and (bound := self.error_bound) > least:
            self._warned = True
            warning = CapWarning(
                "the cap has made counts uncertain by up to {:g}, more than {} ({:g}), so this PMI ranking "
                "is unreliable; raise the cap or {}, or set {measure} to 'mi'",
                bound,
                Setting(name),
                least,
                Setting(name),
            )
            warnings.warn(warning, stacklevel=3)


class UnlabelledEstimator(TextEstimator[S]):
    def learn_one(self, x: Any, *, w: float = 1.0, t: Time | None = None) -> None:
        """Count a document of weight `w` at time `t`, in time proportional to its length."""
        self._stream.learn(x, None, w, t)

    def learn_many(self, X: Any, *, w: Any = None, t: Any = None, n_jobs: int | None = 1) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned.

        `n_jobs` threads read the text, or with -1 one a core. The result is the same for any number.

        """
        self._learn_many(X, ..., w, t, n_jobs)


def df_filter(side: str, limit: float) -> dict[str, Any]:
    """`min_df` or `max_df` as the kernels take it: a count and a share, of which one is 0."""
    count, share = (0, limit) if isinstance(limit, float) else (limit, 0)
    return {f"{side}_count": count, f"{side}_share": share}
