"""TF-IDF over a stream."""

from __future__ import annotations

from typing import Any, Unpack

from ._base import checks, forgetting
from ._base.forgetting import Duration
from ._base.traits import Traits
from ._kernels.estimators import TfidfStream
from ._text import options
from ._text.options import TextOptions
from ._text.weighting import TermWeights
from .ranking import Ranking

__all__ = ["TFIDF"]


@options.takes(options.ALL)
class TFIDF(TermWeights[TfidfStream]):
    """TF-IDF weights that equal scikit-learn's `TfidfVectorizer` over the documents seen so far.

    Parameters
    ----------
    normalize
        Whether to scale each transformed document to unit length.
    idf_formula
        `"smooth"` for ln((N + 1) / (df + 1)) + 1, or `"plain"` for ln(N / df), under which a
        transform leaves out unseen terms.
    sublinear_tf
        Whether a transform replaces each count by 1 + ln(count). That is negative for a count under 1/e.
    min_df, max_df
        Rankings and transforms leave out terms in fewer or more documents. An int is a count and a float
        a share. A transform keeps a term that it has never seen, unless `min_df` is above 0.
    k
        If set, a transform keeps only the terms of the current top k. `keywords` still sees every term.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_terms
        A hard cap on the terms held; see `error_bound`.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> tfidf = streamfeat.TFIDF()
    >>> tfidf.learn_many(["oil prices rise", "oil output falls", "wheat prices rise, wheat stocks fall"])
    >>> tfidf.transform_one("oil and wheat")
    {'oil': 0.403, 'and': 0.746, 'wheat': 0.530}
    >>> tfidf.top_k(1)[0]
    (feature='wheat', score=0.732)

    """

    def __init__(
        self,
        normalize: bool = True,
        *,
        idf_formula: str = "smooth",
        sublinear_tf: bool = False,
        min_df: float = 0,
        max_df: float = 1.0,
        k: int | None = None,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        self.normalize = checks.flag("normalize", normalize)
        self.idf_formula = checks.choice("idf_formula", idf_formula, "smooth", "plain")
        self.sublinear_tf = checks.flag("sublinear_tf", sublinear_tf)
        self._take_filters(min_df, max_df, k)
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self._begin(TfidfStream, text, memory, cap=memory["max_terms"] or 0)

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(measure="mean TF-IDF")

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "normalize", "idf_formula", "sublinear_tf", "min_df", "max_df", "k"}

    def _scoring_options(self) -> dict[str, Any]:
        return {
            "normalize": self.normalize,
            "plain": self.idf_formula == "plain",
            "sublinear": self.sublinear_tf,
            **self._filters(),
        }

    def top_k(self, k: int | None = None) -> Ranking:
        """The terms with the highest mean TF-IDF: (total count / N) × ln(N / df).

        Without `max_df` or `stop_words`, these are mostly stop words.

        """
        return self._ranking(k, self.k)
