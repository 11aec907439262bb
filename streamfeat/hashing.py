"""TF-IDF in bounded memory, by feature hashing."""

from __future__ import annotations

from typing import Any, Unpack

from ._base import checks, forgetting
from ._base.forgetting import Duration
from ._base.traits import Traits
from ._kernels.estimators import HashingStream
from ._text import options
from ._text.options import TextOptions
from ._text.weighting import Weights
from .ranking import Ranking

__all__ = ["HashingTFIDF"]


@options.takes(options.ALL)
class HashingTFIDF(Weights[HashingStream]):
    """TF-IDF by hash bucket, with a document count and a name for each bucket in use.

    It equals scikit-learn's `HashingVectorizer(alternate_sign=False, norm=None)` followed by
    `TfidfTransformer`. Terms must be strings. `transform_many` gives a pandas frame for any series or frame,
    since no other can have the buckets' numbers as names.

    Parameters
    ----------
    n_features
        The number of buckets, which bounds the memory however many terms come.
    normalize
        Whether to scale each transformed document to unit length.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time. A window stores its documents.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> hashing = streamfeat.HashingTFIDF(1024)
    >>> hashing.learn_many(["oil prices", "oil output"])
    >>> [hashing.term(bucket) for bucket in hashing.transform_one("oil prices")]
    ['oil', 'prices']

    References
    ----------
    Weinberger, Dasgupta, Langford, Smola and Attenberg (2009). Feature hashing for large scale multitask
    learning. Boyer and Moore (1991). MJRTY: a fast majority vote algorithm.

    """

    def __init__(
        self,
        n_features: int = 2**20,
        *,
        normalize: bool = True,
        window: Duration | None = None,
        half_life: Duration | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        self.n_features = checks.integer("n_features", n_features, 1, 2**31 - 1)
        self.normalize = checks.flag("normalize", normalize)
        self._begin(
            HashingStream, text, forgetting.check_memory(window, half_life), n_buckets=self.n_features
        )

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(measure="mean TF-IDF", buckets=self.n_features)

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "normalize"}

    def _scoring_options(self) -> dict[str, Any]:
        return {"normalize": self.normalize}

    def _matrix_columns(self) -> range:
        return range(self.n_features)

    @property
    def n_terms(self) -> int:
        """How many buckets are in use, each with its one name."""
        return self._stream.n_pairs

    def df(self, term: str) -> float:
        """The weight of the documents that hold any term of this term's bucket."""
        return self._stream.frequencies(term)[0]

    def idf(self, term: str) -> float:
        """The smooth inverse document frequency of this term's bucket."""
        return self._stream.frequencies(term)[1]

    def term(self, bucket: int) -> str | None:
        """The term behind over half of the bucket's occurrences; else one of its terms; `None` if empty."""
        return self._stream.term(checks.integer("bucket", bucket, 0, self.n_features - 1))

    def transform_one(self, x: Any) -> dict[Any, float]:
        """Each bucket's count times its IDF, keyed by the bucket's number."""
        return self._stream.transform(x, True)

    def top_k(self, k: int | None = None) -> Ranking:
        """The buckets with the highest mean TF-IDF, each shown as its `term`."""
        return self._ranking(k, None)
