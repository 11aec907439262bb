"""BM25 over a stream."""

from __future__ import annotations

from typing import Any, Unpack

from ._base import checks, forgetting
from ._base.errors import SettingError
from ._base.forgetting import Duration
from ._base.traits import Traits
from ._kernels.estimators import Bm25Stream
from ._text import options
from ._text.options import TextOptions
from ._text.weighting import TermWeights
from .ranking import Ranking

__all__ = ["BM25"]


@options.takes(options.ALL)
class BM25(TermWeights[Bm25Stream]):
    """BM25 weights that equal those of bm25s' `"lucene"` method over the documents seen so far.

    A term weighs ln(1 + (N − df + ½) / (df + ½)) × tf / (tf + k1 (1 − b + b × length / mean length)).
    A document's length is the sum of its terms' counts, with n-grams and without stop words.

    Parameters
    ----------
    k1
        How slowly the repeats of a term lose their effect. At 0, only its presence counts.
    b
        How much a document's length counts, from 0 to 1.
    min_df, max_df
        Rankings and transforms leave out terms in fewer or more documents. An int is a count and a float
        a share. Such terms still count toward a document's length.
    k
        If set, a transform keeps only the terms of the current top k.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_terms
        A hard cap on the terms held; see `error_bound`.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> bm25 = streamfeat.BM25()
    >>> bm25.learn_many(["oil prices rise", "oil output falls", "wheat prices rise, wheat stocks fall"])
    >>> bm25.mean_length
    4.0
    >>> bm25.transform_one("wheat, wheat and oil")
    {'wheat': 0.560, 'and': 0.831, 'oil': 0.188}

    References
    ----------
    Kamphuis, de Vries, Boytsov and Lin (2020). Which BM25 do you mean? A large-scale reproducibility study of
    scoring variants.

    """

    def __init__(
        self,
        k1: float = 1.5,
        *,
        b: float = 0.75,
        min_df: float = 0,
        max_df: float = 1.0,
        k: int | None = None,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        self.k1 = checks.amount("k1", k1)
        if checks.is_number(b) and not 0 <= b <= 1:
            raise SettingError("{b} must lie between 0 and 1, got {!r}", b)
        self.b = checks.amount("b", b)
        self._take_filters(min_df, max_df, k)
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self._begin(Bm25Stream, text, memory, cap=memory["max_terms"] or 0, lengths=True)

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(measure="mean TF-IDF")

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "k1", "b", "min_df", "max_df", "k"}

    def _scoring_options(self) -> dict[str, Any]:
        return {"k1": self.k1, "b": self.b, **self._filters()}

    @property
    def mean_length(self) -> float:
        """The weighted mean number of terms in the documents that are remembered, or 0 without any.

        It stays exact under `max_terms`. While it is 0, every document is taken to be of mean length.

        """
        return self._stream.mean_length

    def top_k(self, k: int | None = None) -> Ranking:
        """The terms with the highest mean TF-IDF, as `TFIDF.top_k` lists them.

        Counts do not give a mean of BM25 weights, since each document's part changes with the mean length.

        """
        return self._ranking(k, self.k)
