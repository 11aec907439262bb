"""The features of a table that tell the most about a label."""

from __future__ import annotations

import threading
from collections.abc import Collection, Hashable, Iterator
from typing import Any, Self

from river import base

from ._base import batches, checks, forgetting, label_limit
from ._base.errors import SettingError
from ._base.forgetting import Duration, Time
from ._base.stateful import State, Stateful
from ._base.traits import MEASURE_NAMES, Traits
from ._kernels.base import amount, by_name, is_missing
from ._kernels.tabular import MAX_FEATURES, kept_cells
from ._tabular import frames, samples, settings
from ._tabular.batch import Batch
from ._tabular.columns import Columns
from .frozen import FrozenColumns, checked_row, kept_columns
from .ranking import Ranking

__all__ = ["FeatureSelector"]


class FeatureSelector(
    base.MiniBatchSupervisedTransformer, Stateful, base.MiniBatchTransformer, base.SupervisedTransformer
):
    """Ranks the features of dicts by their mutual information with a label, and keeps the best.

    A feature's first value fixes its kind: numbers are binned or compared with their neighbours, and
    strings, bools and other values are counted. A value that is missing, `None` or NaN is absent, and
    absence is information too. There may be up to 1,000,000 features and 10,000 labels.

    Parameters
    ----------
    k
        How many features a transform keeps, and a ranking lists by default.
    method
        How numbers are scored: `"bins"`, from a histogram of every row; `"neighbors"`, from a sample or the
        window; or `"auto"`, by neighbours for a feature's first 2,000 rows and by bins after that. `"auto"`
        means bins under `half_life` or a numeric target, and else neighbours under `max_samples` or `window`.
    target
        What a label is: a `"category"`, even if it is a float, or a `"number"`, for regression.
    strategy
        Which features are kept: the `"best"` by score, or a `"diverse"` set, each adding most to the others.
    discrete
        The names of features to count whatever their values, or `True` for all. Any other counted feature
        is left out, with one warning, while it looks like an identifier.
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
    {'celsius': 0.683, 'sky': 0.274, 'weekend': 0.0}
    >>> selector.transform_one({"celsius": 21.5, "sky": "grey", "weekend": True})
    {'celsius': 21.5, 'sky': 'grey'}

    """

    _warned_of_labels = False

    def __init__(
        self,
        k: int = 10,
        *,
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
        self.k = checks.integer("k", k, 1)
        self.method = checks.choice("method", method, "auto", "bins", "neighbors")
        self.target = checks.choice("target", target, "category", "number")
        self.strategy = settings.check_strategy(strategy, self.k)
        self.discrete = settings.check_discrete(discrete)
        size = settings.SAMPLE_SIZE if max_samples is None else max_samples
        self.n_neighbors, size, self.seed = samples.check_options(n_neighbors, size, seed)
        self.max_samples = None if max_samples is None else size
        memory = forgetting.check_memory(window, half_life)
        self.window, self.half_life = memory["window"], memory["half_life"]
        self._columns = Columns(self._settings(FeatureSelector))
        self._stream = self._columns.stream
        self._lock = threading.RLock()
        self._best: frozenset[Hashable] | None = None  # the top k, until anything changes

    @property
    def _traits(self) -> Traits:
        own = self._settings(FeatureSelector)
        return Traits(
            takes="rows",
            needs_label=True,
            target="number" if self.target == "number" else "category",
            needs_time=forgetting.is_timed(self.window, self.half_life),
            window=self.window,
            ranks="column",
            measure=MEASURE_NAMES["mi"],
            merge_obstacle=settings.merge_obstacle(own),
            merges_sometimes=settings.thins_numbers(own),
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"k"}

    def _configure(self) -> None:
        with self._lock:
            self._best = None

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
        self._learn(x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None) -> None:  # type: ignore[override]
        """Learn a frame, or dicts. A bad row's error gives its position, and earlier rows stay learned."""
        y, w, t = (list(column) if isinstance(column, Iterator) else column for column in (y, w, t))
        if (frame := frames.frame_of(X)) is None or not self._learn_frame(frame, y, w, t):
            batches.learn_each(self._learn, batches.rows(X), y, w=w, t=t)

    def _learn(self, x: Any, y: Any, w: Any, t: Any) -> None:
        if is_missing(y):
            return
        row = x if type(x) is dict else dict(checked_row(x))
        label = settings.as_target(y) if self.target == "number" else samples.hashable("a label", y)
        weight, read = amount("w", w), self._stream.clock.read
        time = None if read is None else read(t)
        with self._lock:
            self._best = None
            self._columns.learn(row, label, weight, time)

    def _learn_frame(self, frame: frames.Frame, y: Any, w: Any, t: Any) -> bool:
        """False, with nothing learned, if the rows must be read one by one, as when one of them is bad."""
        if len(frame.names) > MAX_FEATURES:
            raise ValueError(
                f"X has {len(frame.names):,} columns, over the limit of {MAX_FEATURES:,} features"
            )
        try:
            batch = Batch(frame, y, w, t, self._stream)
        except (TypeError, ValueError):
            return False
        with self._lock:
            self._best = None
            return self._columns.learn_batch(batch)

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a row. An earlier `t` changes nothing."""
        forgetting.check_advance(self.window, self.half_life)
        with self._lock:
            self._best = None
            self._columns.advance(forgetting.microseconds(t))

    def score(self, name: Hashable) -> float:
        """MI(present; label) + share present × MI(value; label | present), in nats, less any chance.

        It lies between 0 and the label's entropy, and is 0 for an unseen feature or an identifier.

        """
        return self._stream.score(name)

    def top_k(self, k: int | None = None) -> Ranking:
        """The best features now, by the strategy; none until there are two labels."""
        ranking = self._top(checks.cut(k, self.k))
        return Ranking() if ranking is None else ranking

    def _top(self, k: int) -> Ranking | None:
        with self._lock:
            ranking, n_labels, n = self._columns.top(k), self._stream.n_labels, self._stream.weight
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
            if self._best is None and (ranking := self._top(checks.cut(None, self.k))) is not None:
                self._best = frozenset(dict(ranking))
            return self._best

    def _categories(self, name: Hashable) -> list[Any] | None:
        """The values that are held of a counted feature; `None` for a numeric one."""
        return self._stream.categories(name)

    def _kinds(self) -> dict[Hashable, bool]:
        """Whether each feature that is held is numeric."""
        return self._stream.kinds()

    def _now(self) -> float:
        return self._stream.clock.seconds

    def _bytes_held(self) -> int:
        return self._stream.__sizeof__() if self.strategy == "best" else super()._bytes_held()

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        """Every state of format version 1 names a sample size, and that of 2,000 was the default."""
        alike = {self.max_samples, other.max_samples} == {None, settings.SAMPLE_SIZE}
        return [found for found in super()._differences(other) if not (alike and found[0] == "max_samples")]

    def _merge(self, other: Self) -> None:
        theirs, kinds = other._snapshot(), other._kinds()  # first, so that no call holds two locks
        with self._lock:
            if self._traits.merges_sometimes or other._traits.merges_sometimes:
                for name, is_numeric in (*self._kinds().items(), *kinds.items()):
                    if is_numeric:
                        raise SettingError(
                            "cannot merge: feature {!r} is scored by neighbours under {max_samples} or "
                            "{method}, and samples do not add up; only its bins or counts would",
                            name,
                        )
            self._best = None
            self._columns.absorb(theirs)

    def _snapshot(self) -> State:
        with self._lock:
            return self._columns.snapshot()

    def _restore(self, state: State) -> None:
        self._columns.restore(state)
