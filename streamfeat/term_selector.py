"""The terms that tell the most about a label."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self, Unpack

from river import base

from ._base import batches, checks, diverse, evidence, forgetting, label_limit
from ._base.errors import SettingError
from ._base.evidence import K
from ._base.forgetting import Duration, Time
from ._base.learner import Learner
from ._base.stateful import State
from ._base.traits import MEASURE_NAMES, Traits
from ._file_format import Keys
from ._kernels.base import Clock, by_name
from ._kernels.estimators import TERM_MEASURES, SelectorStream
from ._kernels.tokenize import Reader
from ._text import options
from ._text.diverse import DiverseTerms
from ._text.estimator import TextEstimator, df_filter
from ._text.options import TextOptions
from .frozen import FrozenTerms
from .ranking import Entry, Ranking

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
        How many terms a transform keeps, and a ranking lists by default. `"auto"` keeps those that are beyond
        chance, which may be none. It chooses again whenever 1/32 of the documents held have come or gone.
    false_discovery_rate
        The most that the expected share of chance terms may be among those that `"auto"` keeps.
    measure
        `"mi"` for mutual information in nats, as scikit-learn's `mutual_info_score(present, y)`; `"chi2"` for
        Pearson's statistic, uncorrected; or `"pmi"` for the highest pointwise mutual information with any
        label, which needs a `min_df` to be of use.
    min_df
        Rankings leave out terms in fewer documents: an int is a count, a float a share.
    window, half_life
        How to forget: a number of documents, or a `timedelta` of event time.
    max_terms
        A hard cap on the terms held; see `error_bound`. Each takes memory for every label that it has met.
    strategy
        Which k terms make the set. `"best"` takes the highest scores. With `"per_label"` the labels take
        turns, the heaviest first, and each takes its best term that is left. `"diverse"` takes, one by one,
        the term that adds most to those taken, judged from a sample; it needs `measure="mi"`.
    multilabel
        Whether `y` is a collection of labels, or a dict of label → bool. A term's overall score is then the
        sum of its scores for each label against the rest; for `"pmi"`, the highest.
    max_samples
        How many documents `"diverse"` keeps as its sample; 2,000 if `None`.
    seed
        Decides that sample.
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
    Wang and Ramdas (2022). False discovery rate control with e-values.

    """

    _warned_of_labels = False
    _diverse: DiverseTerms | None = None

    def __init__(
        self,
        k: K = 100,
        *,
        false_discovery_rate: float = 0.05,
        measure: str = "mi",
        min_df: float = 0,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        strategy: str = "best",
        multilabel: bool = False,
        max_samples: int | None = None,
        seed: int = 0,
        **text: Unpack[TextOptions],
    ) -> None:
        self.measure = checks.choice("measure", measure, *TERM_MEASURES)
        self.min_df = checks.count_or_share("min_df", min_df)
        self.strategy = checks.choice("strategy", strategy, "best", "per_label", "diverse")
        self.k = evidence.check_k(k, self.strategy)
        self.false_discovery_rate = evidence.check_rate(false_discovery_rate)
        self.multilabel = checks.flag("multilabel", multilabel)
        self.max_samples = None if max_samples is None else checks.integer("max_samples", max_samples, 2)
        self.seed = checks.integer("seed", seed, 0, 2**64 - 1)
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self._begin(SelectorStream, text, memory, cap=memory["max_terms"] or 0, multilabel=self.multilabel)
        if self.strategy == "diverse":
            diverse.check_k(self._size)
            if self.measure != "mi":
                raise SettingError(
                    "{strategy} 'diverse' picks by mutual information, so {measure} must be 'mi', got {!r}; "
                    "'per_label' works with any",
                    self.measure,
                )

    def _start_empty(self, reader: Reader, clock: Clock) -> None:
        super()._start_empty(reader, clock)
        if self.strategy == "diverse":
            self._diverse = DiverseTerms(
                self._stream,
                self._reader,
                multilabel=self.multilabel,
                size=self.max_samples,
                seed=self.seed,
                window=self.window,
                half_life=self.half_life,
            )

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(
            needs_label=True,
            target="categories" if self.multilabel else "category",
            ranks_by_label=True,
            measure=MEASURE_NAMES[self.measure],
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "k", "false_discovery_rate", "measure", "min_df", "strategy"}

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change settings that affect scoring but not counting: all of those given, or none."""
        strategy = new_attrs.get("strategy", self.strategy)
        if strategy != self.strategy and "diverse" in (strategy, self.strategy):
            raise SettingError(
                "{strategy} cannot change from {!r} to {!r}: 'diverse' keeps a sample from the first "
                "document on, so make a new selector",
                self.strategy,
                strategy,
            )
        super().mutate(new_attrs)

    @property
    def _size(self) -> int:
        """`k` as the kernel takes it, with 0 for `"auto"`."""
        return 0 if self.k == "auto" else checks.cut(self.k, 0)

    def _scoring_options(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "k": self._size,
            "false_discovery_rate": self.false_discovery_rate,
            "per_label": self.strategy == "per_label",
            **df_filter("min", self.min_df),
        }

    def _configure(self) -> None:
        with self._changing():
            super()._configure()

    @property
    def labels(self) -> list[Any]:
        """The labels that are held, sorted by `str`."""
        return sorted(self._stream.labels(), key=by_name)

    def learn_one(self, x: Any, y: Any, *, w: float = 1.0, t: Time | None = None) -> None:  # type: ignore[override]
        """Count a document with the label `y`. If that is `None` or NaN, nothing changes, not even time."""
        (self._diverse or self._stream).learn(x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None, n_jobs: int | None = 1) -> None:  # type: ignore[override]
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned.

        `n_jobs` threads read the text, or with -1 one a core. The result is the same for any number.

        """
        self._learn_many(X, batches.label_sets(y) if self.multilabel else y, w, t, n_jobs)

    @property
    def _row_learner(self) -> Learner:
        return self._diverse or self._stream

    def _chosen(self) -> Ranking:
        return self._top(None, None)

    def _top(self, k: K | None, label: Hashable) -> Ranking:
        if evidence.is_auto(self.k if k is None else k):
            return Ranking(self._stream.top_beyond_chance(Entry, label, k is not None))
        size = checks.cut(k, self._size)
        if label is None and self._diverse is not None:
            return self._diverse.top(size)
        return self._ranking(size, None, label)

    def _kept_terms(self) -> Sequence[Any] | None:
        return self._matrix_columns() if self._stream.has_ranking else None

    transform_many = TextEstimator.transform_many

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The document's terms that are in the current top k; all of them until there are two labels."""
        return (self._stream if self._diverse is None else self._diverse.kept(self._size)).transform(x)

    def count(self, term: Hashable, label: Hashable = None) -> float:
        """The weight of the documents that hold `term`, among all or among those of one label."""
        return self._stream.measure_term(term, label)[0]

    def score(self, term: Hashable, label: Hashable = None) -> float:
        """The term's score against all labels, or for one label against the rest, either way. O(labels)."""
        return self._stream.measure_term(term, label)[1]

    def evidence(self, term: Hashable) -> float:
        """How far the term is beyond chance: the logarithm of an e-value against independence of the label.

        For one term named beforehand, 3 means odds of 20 to 1. An unseen term has 0. O(labels).

        """
        return self._stream.evidence(term)

    def top_k(self, k: K | None = None, label: Hashable = None) -> Ranking:
        """The best terms now.

        Parameters
        ----------
        k
            How many, or `"auto"` for all that are beyond chance at this moment, which takes a pass over the
            terms. By default, those that a transform keeps.
        label
            If given, only the terms that are more common in this label, each scored against the rest.

        """
        if self.measure == "pmi":
            self._warn_if_unreliable(
                "min_df", self.min_df * (self.n if isinstance(self.min_df, float) else 1)
            )
        if not self._warned_of_labels and label_limit.warn_if_too_many(self._stream.n_labels, self.n):
            self._warned_of_labels = True
        return self._top(k, label)

    def freeze(self) -> FrozenTerms:
        """A transformer that keeps the current top k for good, and holds no counts."""
        return FrozenTerms._of(self.top_k(), {name: getattr(self, name) for name in self._text_options})

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a document. An earlier `t` changes nothing."""
        with self._changing():
            super().advance(t)
            if self._diverse is not None:
                self._diverse.advance(forgetting.microseconds(t))

    def _changing(self) -> AbstractContextManager[Any]:
        return nullcontext() if self._diverse is None else self._diverse.changing()

    def _merge(self, other: Self) -> None:
        if self._diverse is None:
            super()._merge(other)
            return self._stream.keep_chosen(None, 0)
        other = other.clone(include_attributes=True)  # a copy, so that no call holds two locks
        assert other._diverse is not None
        with self._changing():
            super()._merge(other)
            self._diverse.merge(other._diverse)

    def _snapshot(self) -> State:
        with self._changing():
            state = super()._snapshot()
            if self._diverse is not None:
                state["sample"] = self._diverse.snapshot()
        if "chosen" in state:
            state["chosen"]["keys"] = Keys(state["chosen"]["keys"])
        return state

    def _restore(self, state: State) -> None:
        super()._restore(state)
        if self.k == "auto":
            self._stream.keep_chosen(state["chosen"]["keys"], state["chosen"]["staleness"])
        if self._diverse is not None:
            self._diverse.restore(state["sample"])
