"""Words that occur together."""

from __future__ import annotations

import statistics
from collections.abc import Hashable, Iterable
from typing import Any, Unpack

from ._base import checks, forgetting
from ._base.errors import Setting, SettingError
from ._base.forgetting import Duration
from ._base.traits import MEASURE_NAMES, Traits
from ._kernels.estimators import PAIR_MEASURES, PairStream
from ._kernels.tokenize import Reader
from ._text import options
from ._text.estimator import UnlabelledEstimator
from ._text.options import WordOptions
from .ranking import Ranking

__all__ = ["Cooccurrence"]


@options.takes(options.WORDS)
class Cooccurrence(UnlabelledEstimator[PairStream]):
    """Counts word pairs, and scores them by pointwise mutual information and its kin.

    Probabilities are the pair's count, its row sum and its column sum, over the total of all pairs. With
    `span=None` they are shares of the documents. Each Han or kana character is a word of its own.

    Parameters
    ----------
    k
        How many pairs a transform looks for, and a ranking lists by default.
    span
        The pair `(a, b)` counts whenever `b` is among the `span − 1` tokens after `a`. With `None`, it counts
        once for each document that holds both. Only then may a document be a dict of counts.
    symmetric
        Whether `(b, a)` counts too.
    breaks
        Whether a pair stops at a dropped token, and at punctuation other than a hyphen or an apostrophe. It
        needs a `span` and the built-in tokenizer. A list of tokens has no breaks, and a line end is none,
        since text is often wrapped.
    measure
        What rankings go by: `"pmi"`, `"npmi"`, or `"mi"`, which lists only pairs of positive PMI.
    min_count
        Rankings leave out pairs with a lower count.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_pairs
        A hard cap on the pairs held; see `error_bound`.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> pairs = streamfeat.Cooccurrence(min_count=2)
    >>> pairs.learn_many(["from new york to paris", "new york in winter", "to rome in spring"])
    >>> dict(pairs.top_k())
    {('new', 'york'): 1.609}
    >>> pairs.transform_one("I love New York")
    {'new york': 1}
    >>> pairs.phrases("I love New York in June")
    ['love', 'new york', 'in', 'june']

    References
    ----------
    Church and Hanks (1990). Word association norms, mutual information, and lexicography.
    Bouma (2009). Normalized (pointwise) mutual information in collocation extraction.
    Turney (2002). Thumbs up or thumbs down? Semantic orientation applied to unsupervised classification of
    reviews.

    """

    def __init__(
        self,
        k: int = 100,
        *,
        span: int | None = 2,
        symmetric: bool = False,
        breaks: bool = False,
        measure: str = "pmi",
        min_count: float = 5,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_pairs: int | None = None,
        **text: Unpack[WordOptions],
    ) -> None:
        self.k = checks.integer("k", k, 1)
        self.span = None if span is None else checks.integer("span", span, 2, 2**31 - 1)
        self.symmetric = checks.flag("symmetric", symmetric)
        self.breaks = checks.flag("breaks", breaks)
        self.measure = checks.choice("measure", measure, *PAIR_MEASURES)
        self.min_count = checks.amount("min_count", min_count)
        memory = forgetting.check_memory(window, half_life, "max_pairs", max_pairs)
        self._begin(
            PairStream,
            text,
            memory,
            cap=memory["max_pairs"] or 0,
            span=self.span or 0,
            symmetric=self.symmetric,
            breaks=self.breaks,
        )

    def _new_reader(self, checked: dict[str, Any]) -> Reader:
        if self.breaks:
            _check_breaks(self.span, checked)
        # This estimator finds words as pairs, so it takes Han and kana one character at a time.
        return options.reader(checked, bigrams=False, breaks=self.breaks)

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(
            needs_order=self.span is not None, ranks="pair", measure=MEASURE_NAMES[self.measure]
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "k", "measure", "min_count"}

    def _scoring_options(self) -> dict[str, Any]:
        return {"measure": self.measure, "k": checks.cut(self.k, 0), "min_count": self.min_count}

    @property
    def n_pairs(self) -> int:
        """How many pairs are held. An unordered pair is held once."""
        return self._stream.n_pairs

    def count(self, a: Hashable, b: Hashable) -> float:
        """The weighted count of the pair. O(1), as are `pmi`, `npmi` and `mi`."""
        return self._stream.measure_pair(a, b)[0]

    def pmi(self, a: Hashable, b: Hashable) -> float:
        """ln(p(a, b) / (p(a) × p(b))), or −inf if the two were never together."""
        return self._stream.measure_pair(a, b)[1]

    def npmi(self, a: Hashable, b: Hashable) -> float:
        """PMI / −ln p(a, b): from −1 for never together to 1 for only together."""
        return self._stream.measure_pair(a, b)[2]

    def mi(self, a: Hashable, b: Hashable) -> float:
        """The mutual information of the pair's 2×2 table, which is G² / 2N."""
        return self._stream.measure_pair(a, b)[3]

    def total_mi(self) -> float:
        """The mutual information between a pair's first word and its second. O(pairs)."""
        if self.span is None:
            raise ValueError("total_mi needs a span: with span=None the pairs form no joint distribution")
        return self._stream.total_mi()

    def top_k(self, k: int | None = None) -> Ranking:
        """The best pairs now, as tuples. An unordered pair is listed once, sorted."""
        if self.measure != "mi":
            self._warn_if_unreliable("min_count", self.min_count)
        return self._ranking(k, self.k)

    def neighbors(self, term: Hashable, k: int | None = None) -> Ranking:
        """The term's partners on either side, each with the better of its two scores.

        The first call builds an index in O(pairs); later ones take O(the term's partners).

        """
        cut = checks.cut(k, self.k)
        if self.measure != "mi":
            self._warn_if_unreliable("min_count", self.min_count)
        return Ranking._of(self._stream.partners(term), cut)

    def polarity(
        self, term: Hashable, positive: Iterable[Hashable], negative: Iterable[Hashable] = ()
    ) -> float:
        """The term's mean PMI with the positive words, minus that with the negative ones.

        Pairs count in either order, with 0.01 added. Words that were never seen are left out of the means,
        and a term that was never seen scores 0.

        """
        if isinstance(positive, str) or isinstance(negative, str):
            raise TypeError("positive and negative are collections of words; put a single word in a list")
        good = list(positive)
        pmis = self._stream.smoothed_pmis(term, [*good, *negative], 0.01)
        sides = ([pmi for pmi in side if pmi is not None] for side in (pmis[: len(good)], pmis[len(good) :]))
        toward, against = (statistics.fmean(side or [0.0]) for side in sides)
        return toward - against

    def transform_one(self, x: Any) -> dict[Any, int]:
        """The counts of the document's pairs that are in the current top k, keyed `"a b"`."""
        return self._stream.transform(x)

    def phrases(self, x: Any) -> list[Any]:
        """The document's tokens, with adjacent ones that are among the top k pairs joined by a space.

        It goes from left to right, and joins no token twice.

        """
        return self._stream.phrases(x)


def _check_breaks(span: int | None, text: dict[str, Any]) -> None:
    if span is None:
        raise SettingError(
            "{breaks} needs a {span} of tokens: pairs by document ignore where the words stand"
        )
    for name in ("tokenizer", "tokenizer_pattern"):
        if text[name] is not None:
            raise SettingError(
                "{breaks} cannot be combined with {}, which does not tell what lay between its tokens; "
                "split the text into clauses, and learn each as a document",
                Setting(name),
            )
