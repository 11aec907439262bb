"""What the estimators share that weigh a document's terms by how rare they are."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from .._base import checks
from .._base.errors import SettingError
from .._kernels.batch import Bags
from .._kernels.estimators import TfidfStream
from ..ranking import Ranking
from .estimator import UnlabelledEstimator, df_filter

W = TypeVar("W", bound=TfidfStream)


class Weights(UnlabelledEstimator[W]):
    """Weights of terms, or of buckets."""

    _gives_counts = False

    def _kept_terms(self) -> None:
        return None  # the kernel applies the filters, and keeps terms that it has never seen

    def _transform_bags(self, bags: Bags, columns: Sequence[Any] | None) -> None:
        self._stream.transform_bags(bags, columns)


class TermWeights(Weights[W]):
    """Weights of terms, with filters on their document frequency and a top k."""

    min_df: float
    max_df: float
    k: int | None

    def _take_filters(self, min_df: float, max_df: float, k: int | None) -> None:
        self.min_df = checks.count_or_share("min_df", min_df)
        self.max_df = checks.count_or_share("max_df", max_df)
        if type(self.min_df) is type(self.max_df) and self.min_df > self.max_df:
            raise SettingError("{min_df}={!r} is above {max_df}={!r}, so no term could pass", min_df, max_df)
        self.k = None if k is None else checks.integer("k", k, 1)

    def _filters(self) -> dict[str, Any]:
        """As the kernel's `configure` takes them."""
        return {"k": checks.cut(self.k, 0), **df_filter("min", self.min_df), **df_filter("max", self.max_df)}

    def _matrix_columns(self) -> Sequence[Any]:
        return self._stream.columns() if self.k is None else super()._matrix_columns()

    def df(self, term: Hashable) -> float:
        """The weight of the documents that hold `term`."""
        return self._stream.frequencies(term)[0]

    def idf(self, term: Hashable) -> float:
        """The inverse document frequency. TF-IDF's plain one is infinite for an unseen term."""
        return self._stream.frequencies(term)[1]

    def transform_one(self, x: Any) -> dict[Any, float]:
        """Each term's weight, in time proportional to the document's length."""
        return self._stream.transform(x, True)

    def keywords(self, x: Any, k: int | None = None) -> Ranking:
        """One document's terms by weight, whether or not they are in the stream's top k."""
        return Ranking._of(self._stream.transform(x, False), checks.cut(k, self.k))
