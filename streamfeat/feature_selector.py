"""The features of a table that tell the most about a label."""

from __future__ import annotations

import functools
import threading
from collections.abc import Collection, Hashable, Iterator
from typing import Any, Self

from river import base

from ._base import batches, checks, diverse, evidence, forgetting, label_limit
from ._base.alignment import check_aligned
from ._base.errors import SettingError
from ._base.evidence import K, is_auto
from ._base.forgetting import Duration, Time
from ._base.sample import DEFAULT_SIZE
from ._base.stateful import State, Stateful
from ._base.traits import MEASURE_NAMES, Traits
from ._kernels.base import amount, by_name, is_missing
from ._kernels.tabular import MAX_FEATURES, kept_cells
from ._tabular import frames, samples, settings
from ._tabular import state as saved
from ._tabular.batch import LabelledFrame, UnreadableColumn
from ._tabular.contrasts import best_contrasts
from ._tabular.counts import TableCounts
from .contrast import Contrast
from .frozen import FrozenColumns, checked_row, kept_columns
from .ranking import Entry, Ranking

__all__ = ["FeatureSelector"]

_FEW_LABELS = 80  # too few to be warned of, which a ranking would do


class FeatureSelector(
    base.MiniBatchSupervisedTransformer, Stateful, base.MiniBatchTransformer, base.SupervisedTransformer
):
    """Ranks the features of dicts by their mutual information with a label, and keeps the best.

    A feature's first value fixes its kind. Numbers are put into bins, and strings, bools and other values are
    counted as categories. A value that is missing, `None` or NaN is absent, and absence is information too.
    There may be up to 1,000,000 features and 10,000 labels.

    Parameters
    ----------
    k
        How many features a transform keeps, and a ranking lists by default. `"auto"` keeps those that are
        beyond chance, which may be none.
    false_discovery_rate
        Under `k="auto"`, the expected share of the kept features that have nothing to do with the label.
    method
        How features are scored. `"bins"` puts numbers into bins, and subtracts from every score the amount
        expected by chance. `"neighbors"` gives the values of scikit-learn's `mutual_info_classif`, from a
        sample of the numbers. `"auto"` is `"bins"`, but gives scikit-learn's value for a number that has at
        most 200 rows, all of one weight, and a category of at most 10 values.
    target
        What a label is: a `"category"`, even if it is a float, or a `"number"`, for regression.
    strategy
        Which features are kept: the `"best"` by score, or a `"diverse"` set, each adding most to the others.
    discrete
        The names of features that are categories even if their values are numbers. `True` makes every feature
        one, and under `method="auto"` gives scikit-learn's scores.
    n_neighbors
        How many neighbours a number is compared with: more give less variance and more bias.
    max_samples
        The size of the samples that `"neighbors"` and `"diverse"` keep; 2,000 if `None`. Neighbours in a
        window use all its rows instead.
    seed
        Decides those samples, and how ties between neighbours are broken.
    window
        How much to remember: a number of rows, or a `timedelta` of event time.
    half_life
        Instead of a window, the age at which a row weighs half: a number of rows, or a `timedelta`.

    Examples
    --------
    >>> import streamfeat
    >>> selector = streamfeat.FeatureSelector(k=2)
    >>> for i in range(100):
    ...     row = {"celsius": i / 4, "sky": "clear" if i >= 30 else "grey", "weekend": i % 2 == 0}
    ...     selector.learn_one(row, "beach" if i >= 50 else "home")
    >>> dict(selector.top_k(3))
    {'celsius': 0.679, 'sky': 0.274, 'weekend': 0.0}
    >>> selector.transform_one({"celsius": 21.5, "sky": "grey", "weekend": True})
    {'celsius': 21.5, 'sky': 'grey'}

    """

    _warned_of_labels = False

    def __init__(
        self,
        k: K = 10,
        *,
        false_discovery_rate: float = 0.05,
        method: str = "auto",
        target: str = "category",
        strategy: str = "best",
        discrete: str | bool | Collection[Hashable] = "auto",
        n_neighbors: int = 3,
        max_samples: int | None = None,
        seed: int = 0,
        window: Duration | None = None,
        half_life: Duration | None = None,
    ) -> None:
        self.strategy = settings.check_strategy(strategy)
        self.k = evidence.check_k(k, self.strategy)
        if self.strategy == "diverse":
            diverse.check_k(int(self.k))
        self.false_discovery_rate = evidence.check_rate(false_discovery_rate)
        self.target = checks.choice("target", target, "category", "number")
        self.method = settings.check_method(method, self.target, half_life)
        self.discrete = settings.check_discrete(discrete)
        size = DEFAULT_SIZE if max_samples is None else max_samples
        self.n_neighbors, size, self.seed = samples.check_options(n_neighbors, size, seed)
        self.max_samples = None if max_samples is None else size
        memory = forgetting.check_memory(window, half_life)
        self.window, self.half_life = memory["window"], memory["half_life"]
        self._lock = threading.RLock()
        self._begin()

    def _begin(self) -> None:
        self._counts = TableCounts(self._settings(FeatureSelector))
        self._stream = self._counts.stream
        self._configure()

    @property
    def _traits(self) -> Traits:
        own = self._settings(FeatureSelector)
        return Traits(
            takes="rows",
            needs_label=True,
            target="number" if self.target == "number" else "category",
            needs_time=forgetting.is_timed(self.window, self.half_life),
            span=forgetting.shortest(self.window, self.half_life),
            window=self.window,
            ranks="column",
            measure=MEASURE_NAMES["mi"],
            merge_obstacle=settings.merge_obstacle(own),
            merges_sometimes=settings.thins_numbers(own),
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"k", "false_discovery_rate"}

    def _configure(self) -> None:
        with self._lock:
            self._best: frozenset[Hashable] | None = None  # what a transform keeps, until anything changes
            self._stream.keep_discoveries(self.false_discovery_rate if is_auto(self.k) else 0)

    @property
    def n(self) -> float:
        """The total weight of the rows that are remembered."""
        with self._lock:
            return self._stream.weight

    @property
    def n_late(self) -> int:
        """How many rows came when the window had already passed them."""
        return self._stream.clock.late

    @property
    def labels(self) -> list[Any]:
        """The labels that are held, sorted by `str`; none for a numeric target."""
        return sorted(self._stream.labels(), key=by_name)

    def learn_one(self, x: Any, y: Any, *, w: float = 1.0, t: Time | None = None) -> None:  # type: ignore[override]
        """Learn a row of weight `w` at time `t`, whole or not at all. One without a label is skipped."""
        self._learn(None, x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None) -> None:  # type: ignore[override]
        """Learn a pandas, polars or Arrow table, or a list of dicts, with the counts of a row at a time.

        A column of pandas' type `category`, or of Arrow's `dictionary`, is a category whatever its values. A
        bad row's error gives its position, and earlier rows stay learned.

        """
        check_aligned(X, y=y, w=w, t=t)
        y, w, t = (list(column) if isinstance(column, Iterator) else column for column in (y, w, t))
        if (frame := frames.frame_of(X)) is None or not self._learn_frame(frame, y, w, t):
            learn = functools.partial(self._learn, frozenset() if frame is None else frame.categories)
            batches.learn_each(learn, batches.rows(X), y, w=w, t=t)

    def _learn(self, categories: frozenset[Hashable] | None, x: Any, y: Any, w: Any, t: Any) -> None:
        if is_missing(y):
            return
        row = x if type(x) is dict else dict(checked_row(x))
        label = settings.as_target(y) if self.target == "number" else samples.hashable("a label", y)
        weight, read = amount("w", w), self._stream.clock.read
        time = None if read is None else read(t)
        with self._lock:
            self._best = None
            self._counts.learn(row, label, weight, time, categories)

    def _learn_frame(self, frame: frames.Frame, y: Any, w: Any, t: Any) -> bool:
        """False, with nothing learned, if the rows must be read one by one, as when one of them is bad."""
        if len(frame.names) > MAX_FEATURES:
            raise ValueError(
                f"X has {len(frame.names):,} columns, over the limit of {MAX_FEATURES:,} features"
            )
        try:
            batch = LabelledFrame(frame, y, w, t, self._stream)
        except UnreadableColumn:
            raise
        except (TypeError, ValueError):
            return False
        with self._lock:
            self._best = None
            return self._counts.learn_frame(batch)

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a row. An earlier `t` changes nothing."""
        forgetting.check_advance(self.window, self.half_life)
        with self._lock:
            self._best = None
            self._counts.advance(forgetting.microseconds(t))

    def score(self, name: Hashable) -> float:
        """MI(present; label) + share present × MI(value; label | present), in nats, less any chance.

        It lies between 0 and the label's entropy, and is 0 for an unseen feature.

        """
        return self._stream.score(name)

    def evidence(self, feature: Hashable) -> float:
        """How surely a feature has to do with the label, as the logarithm of an e-value.

        3 is odds of 20 to 1 against chance, for one feature named beforehand. An unseen feature has 0.

        Examples
        --------
        >>> import streamfeat
        >>> selector = streamfeat.FeatureSelector("auto")
        >>> for i in range(100):
        ...     selector.learn_one({"celsius": i / 4, "weekend": i % 2 == 0}, "beach" if i >= 50 else "home")
        >>> selector.evidence("celsius") > 20, selector.evidence("weekend") < 0
        (True, True)
        >>> [name for name, _ in selector.top_k()]
        ['celsius']

        """
        return self._stream.evidence(feature)

    def explain(self, label: Hashable, k: int = 10) -> list[Contrast]:
        """What is different about the rows of a label: a value or range for each of `k` columns, best first.

        The list is empty for a label that is not held, and until there are two.

        Examples
        --------
        >>> import streamfeat
        >>> selector = streamfeat.FeatureSelector()
        >>> for i in range(100):
        ...     row = {"ms": 10 * i, "region": "eu" if i >= 60 else "us"}
        ...     selector.learn_one(row, "failed" if i >= 80 else "fine")
        >>> [(found.condition, found.share, found.rest) for found in selector.explain("failed")]
        [('ms >= 800', 1.0, 0.0), ('region = eu', 1.0, 0.25)]

        """
        if self.target == "number":
            raise SettingError(
                "explain compares the rows of labels, and under {target} 'number' there are none"
            )
        size, label = checks.integer("k", k, 0), samples.hashable("label", label)
        with self._lock:
            return best_contrasts(self._stream, label, size)

    def top_k(self, k: K | None = None) -> Ranking:
        """The best features now, by the strategy; none until there are two labels.

        With `"auto"`, whatever the selector's own `k`, they are those that are beyond chance at this
        moment. The set that a selector with `k="auto"` keeps may be older, by up to 1/32 of its rows.

        """
        ranking = self._top(k)
        return Ranking() if ranking is None else ranking

    def _top(self, k: K | None) -> Ranking | None:
        with self._lock:
            if is_auto(k) or (k is None and is_auto(self.k)):
                names = self._stream.discoveries(self.false_discovery_rate) if k else self._stream.kept()
                ranking: Ranking | None = Ranking(self._stream.rank(names, Entry) or ())
            else:
                ranking = self._counts.top(checks.cut(self.k if k is None else k, None))
            n_labels, n = self._stream.n_labels, self._stream.weight
        if not self._warned_of_labels and self.target == "category":
            self._warned_of_labels = label_limit.warn_if_too_many(n_labels, n, has_target=True, stacklevel=4)
        return ranking

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The row's features that are in the current top k; all of them until there are two labels."""
        return kept_cells(x if type(x) is dict else dict(checked_row(x)), self._selection())

    def transform_many(self, X: Any) -> Any:
        """A frame's columns that are in the current top k, as they are; for a list of dicts, dicts."""
        kept = kept_columns(X, self._selection())
        return batches.transform_each(self.transform_one, batches.rows(X)) if kept is None else kept

    def freeze(self) -> FrozenColumns:
        """A transformer that keeps the current top k for good, and holds no counts."""
        with self._lock:
            return FrozenColumns._of(self.top_k(), self._categories)

    def _selection(self) -> frozenset[Hashable] | None:
        """The names that a transform keeps, or `None` for all."""
        with self._lock:
            if self._best is None:
                self._best = self._select()
            return self._best

    def _select(self) -> frozenset[Hashable] | None:
        stream = self._stream
        if stream.n_labels < 2:
            return None
        if self.k == "auto":
            forgets = stream.rules.windowed or stream.rules.decays
            return frozenset(stream.kinds(stream.kept())) if forgets else stream.kept()
        if self.strategy == "best" and stream.n_features <= self.k and stream.n_labels <= _FEW_LABELS:
            return frozenset(stream.kinds())  # all are kept, whatever their scores
        ranking = self._top(None)
        return None if ranking is None else frozenset(dict(ranking))

    def _categories(self, name: Hashable) -> list[Any] | None:
        """The values that are held of a category, or the commonest of very many; `None` for a numeric one."""
        return self._stream.categories(name)

    def _kinds(self) -> dict[Hashable, bool]:
        """Whether each feature that is held is numeric."""
        return self._stream.kinds()

    def _now(self) -> float:
        return self._stream.clock.seconds

    def _bytes_held(self) -> int:
        return self._stream.__sizeof__() if self.strategy == "best" else super()._bytes_held()

    def _merge(self, other: Self) -> None:
        with other._lock:  # first, so that no call holds two locks
            theirs, kinds = other._counts.snapshot(), other._kinds()
        with self._lock:
            if self._traits.merges_sometimes:
                for name, is_numeric in (*self._kinds().items(), *kinds.items()):
                    if is_numeric:
                        raise SettingError(
                            "cannot merge: feature {!r} is scored by neighbours under {method} 'neighbors', "
                            "and samples do not add up; only its bins or counts would",
                            name,
                        )
            self._best = None
            self._counts.absorb(theirs)

    def _snapshot(self) -> State:
        with self._lock:
            return saved.packed(self._counts.snapshot())

    def _restore(self, state: State) -> None:
        if "samples" in state and self.method != "neighbors":  # a subclass may have no way to say so
            vars(self)["method"] = settings.check_method("neighbors", self.target, self.half_life)
            self._begin()
        self._counts.restore(state)
