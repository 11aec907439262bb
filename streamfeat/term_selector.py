"""The terms that tell the most about a label."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Unpack

from river import base

from ._base import batches, checks, forgetting, label_limit
from ._base.forgetting import Duration, Time
from ._base.traits import MEASURE_NAMES, Traits
from ._kernels.order import by_name
from ._kernels.selector import SelectorStream
from ._kernels.term_scores import MEASURES
from ._text import options
from ._text.estimator import TextEstimator, df_filter
from ._text.options import TextOptions
from .ranking import Ranking

__all__ = ["TermSelector"]


# river's pipelines transform with a step only if it is a Transformer, and its unions hand labels only to
# the two supervised classes.
@options.takes(options.ALL)
class TermSelector(
    base.MiniBatchSupervisedTransformer, TextEstimator[SelectorStream], base.SupervisedTransformer
):
    """Ranks terms by what their presence and absence say about a label, and keeps the best.

    Parameters
    ----------
    k
        How many terms a transform keeps, and a ranking lists by default.
    measure
        `"mi"` for mutual information in nats, `"chi2"` for Pearson's statistic, or `"pmi"` for the highest
        pointwise mutual information with any label.
    min_df
        Rankings leave out terms in fewer documents: an int is a count, a float a share.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_terms
        A hard cap on the terms held; see `error_bound`.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> selector = streamfeat.TermSelector(k=2)
    >>> texts = ["win cash now", "win a prize", "lunch now?", "late lunch"]
    >>> selector.learn_many(texts, ["spam", "spam", "ham", "ham"])
    >>> dict(selector.top_k())
    {'lunch': 0.693, 'win': 0.693}
    >>> selector.transform_one("win win win a cruise")
    {'win': 3}

    References
    ----------
    Manning, Raghavan and Schütze (2008). Introduction to Information Retrieval, section 13.5.

    """

    _warned_of_labels = False

    def __init__(
        self,
        k: int = 100,
        *,
        measure: str = "mi",
        min_df: float = 0,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        self.k = checks.integer("k", k, 1)
        self.measure = checks.choice("measure", measure, *MEASURES)
        self.min_df = checks.count_or_share("min_df", min_df)
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self._begin(SelectorStream, text, memory, cap=memory["max_terms"] or 0)

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(
            needs_label=True, ranks_by_label=True, measure=MEASURE_NAMES[self.measure]
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "k", "measure", "min_df"}

    def _configure(self) -> None:
        super()._configure()
        self._stream.configure(measure=self.measure, k=checks.cut(self.k, 0), **df_filter("min", self.min_df))

    @property
    def labels(self) -> list[Any]:
        """The labels that are held, sorted by `str`."""
        return sorted(self._stream.labels(), key=by_name)

    def learn_one(self, x: Any, y: Any, *, w: float = 1.0, t: Time | None = None) -> None:  # type: ignore[override]
        """Count a document with the label `y`. One whose label is `None` or NaN is skipped."""
        self._stream.learn(x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None) -> None:  # type: ignore[override]
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        batches.learn_each(self._stream.learn, self._rows(X), y, w=w, t=t)

    transform_many = TextEstimator.transform_many

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The document's terms that are in the current top k; all of them until there are two labels."""
        return self._stream.transform(x)

    def count(self, term: Hashable, label: Hashable = None) -> float:
        """The weight of the documents that hold `term`, among all or among those of one label."""
        return self._stream.measure_term(term, label)[0]

    def score(self, term: Hashable, label: Hashable = None) -> float:
        """The term's score against all labels, or for one label against the rest. O(labels)."""
        return self._stream.measure_term(term, label)[1]

    def top_k(self, k: int | None = None, label: Hashable = None) -> Ranking:
        """The best terms now. With a `label`, those that are more common in it, scored against the rest."""
        if self.measure == "pmi":
            self._warn_if_unreliable(
                "min_df", self.min_df * (self.n if isinstance(self.min_df, float) else 1)
            )
        if not self._warned_of_labels and label_limit.warn_if_too_many(self._stream.n_labels, self.n):
            self._warned_of_labels = True
        return self._ranking(k, self.k, label)
