"""A classifier of text that needs no tuning, and whose whole state is counts."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Unpack

from river import base

from ._base import batches, forgetting
from ._base.forgetting import Duration, Time
from ._base.traits import Traits
from ._kernels.base import by_name
from ._kernels.estimators import ClassifierStream
from ._text import options
from ._text.counter import TextCounter
from ._text.options import TextOptions
from .ranking import Entry, Ranking

__all__ = ["TermClassifier"]


@options.takes(options.ALL)
class TermClassifier(TextCounter[ClassifierStream], base.MiniBatchClassifier):
    """Predicts a document's label from the counts of its terms by label.

    The counts are those of a `TermSelector`, so it forgets, merges and saves exactly, and the order of the
    documents does not matter. A label's logit is the logarithm of its number of documents, plus what each of
    the document's known terms adds to it, once. A prediction takes O(terms × labels).

    Parameters
    ----------
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_terms
        A hard cap on the terms held; see `error_bound`.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> model = streamfeat.TermClassifier()
    >>> texts = ["win cash now", "win a prize", "lunch now?", "late lunch"]
    >>> model.learn_many(texts, ["spam", "spam", "ham", "ham"])
    >>> model.predict_one("win a cruise")
    'spam'
    >>> model.predict_proba_one("win a cruise")
    {'spam': 0.870, 'ham': 0.130}
    >>> dict(model.explain("win cash for lunch"))
    {'win': 0.696, 'cash': 0.516, 'lunch': -1.403}

    """

    def __init__(
        self,
        *,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self._begin(ClassifierStream, text, memory, cap=memory["max_terms"] or 0)

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(needs_label=True)

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on"}

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT, base.tags.POSITIVE_INPUT}

    def _scoring_options(self) -> dict[str, Any]:
        return {}

    @property
    def labels(self) -> list[Any]:
        """The labels that are held, sorted by `str`."""
        return sorted(self._stream.labels(), key=by_name)

    def learn_one(self, x: Any, y: Any, *, w: float = 1.0, t: Time | None = None) -> None:
        """Count a document with the label `y`. One whose label is `None` or NaN is skipped."""
        self._stream.learn(x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None, n_jobs: int | None = 1) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned.

        `n_jobs` threads read the text, or with -1 one a core. The result is the same for any number.

        """
        self._learn_many(X, y, w, t, n_jobs)

    def predict_one(self, x: Any, **unused: Any) -> Any:
        """The likeliest label, with ties by `str`; `None` until a document has been learned."""
        return self._stream.predict(x, False)

    def predict_proba_one(self, x: Any, **unused: Any) -> dict[Any, float]:
        """Each label's probability. A document without known terms gets the labels' shares."""
        return self._stream.predict(x, True)  # type: ignore[no-any-return]

    def predict_many(self, X: Any) -> Any:
        """Each row's likeliest label: a series for a series or frame, and otherwise a list."""
        labels = batches.transform_each(self.predict_one, self._batch(X, 1))
        return batches.series_like(X, labels)

    def predict_proba_many(self, X: Any) -> Any:
        """Each row's probabilities: for a series or frame, a frame with a column a label; otherwise dicts."""
        rows = batches.transform_each(self.predict_proba_one, self._batch(X, 1))
        return batches.probabilities_like(X, rows, self.labels)

    def explain(self, x: Any, label: Hashable = None) -> Ranking:
        """The known terms of `x`, by what each adds to the logit of `label`, or of the predicted label."""
        return Ranking(self._stream.explain(x, label, Entry))
