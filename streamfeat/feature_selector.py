"""The features of a table that tell the most about a label."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from river import base

from ._base import batches, checks, forgetting, label_limit
from ._base.errors import SettingError, SettingWarning
from ._base.forgetting import Duration, Time
from ._base.stateful import State, Stateful
from ._base.traits import MEASURE_NAMES, Traits
from ._kernels.document import amount, is_missing
from ._kernels.order import by_name
from ._tabular import samples
from ._tabular.columns import Columns
from ._tabular.features import MAX_VALUES, Counted, Feature
from ._tabular.tally import UNIT, exact, hashable
from .ranking import Ranking

__all__ = ["FeatureSelector"]


class FeatureSelector(
    base.MiniBatchSupervisedTransformer, Stateful, base.MiniBatchTransformer, base.SupervisedTransformer
):
    """Ranks the features of dicts by their mutual information with a label, and keeps the best.

    Numbers are scored by nearest neighbours, as in `KNNMutualInfo`; strings, bools and other values by
    counts, as in `MutualInfo`. A feature's first value fixes its kind. A value that is missing, `None` or
    NaN is absent, and absence is information too. Labels are categories, even if they are floats.

    Parameters
    ----------
    k
        How many features a transform keeps, and a ranking lists by default.
    discrete
        The names of features to count whatever their values, or `True` for all. Any other counted feature
        is left out, with one warning, while it looks like an identifier.
    n_neighbors
        How many neighbours a number is compared with: more give less variance and more bias.
    max_samples
        The size of each numeric feature's uniform sample of the stream. A window uses all its rows instead.
    seed
        Decides that sample, and how ties between numbers are broken.
    window
        How much to remember: a number of rows, or a `timedelta` of event time.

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
        discrete: str | bool | Collection[Hashable] = "auto",
        n_neighbors: int = 3,
        max_samples: int = 2000,
        seed: int = 0,
        window: Duration | None = None,
    ) -> None:
        self.k = checks.integer("k", k, 1)
        self.discrete = _check_discrete(discrete)
        self.n_neighbors, self.max_samples, self.seed = samples.check_options(n_neighbors, max_samples, seed)
        self.window = forgetting.check_duration("window", window)
        self._columns = Columns(self._settings(FeatureSelector))
        self._lock = threading.RLock()
        self._best: frozenset[Hashable] | None = None  # the top k, until anything changes

    @property
    def _traits(self) -> Traits:
        unordered = forgetting.merge_obstacle(window=self.window)
        sampled = SettingError(
            "cannot merge neighbour estimates, only counts; bin numbers, and name all in {discrete}"
        )
        return Traits(
            takes="rows",
            needs_label=True,
            needs_time=forgetting.is_timed(self.window),
            ranks="column",
            measure=MEASURE_NAMES["mi"],
            merge_obstacle=unordered or (None if self.discrete is True else sampled),
            merges_sometimes=unordered is None,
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
            return self._columns.labels.total / UNIT

    @property
    def n_late(self) -> int:
        """How many rows came when the window had already passed them."""
        return self._columns.n_late

    @property
    def labels(self) -> list[Any]:
        """The labels that are held, sorted by `str`."""
        with self._lock:
            return sorted(self._columns.labels.weights, key=by_name)

    def learn_one(self, x: Any, y: Any, *, w: float = 1.0, t: Time | None = None) -> None:  # type: ignore[override]
        """Learn a row of weight `w` at time `t`. One whose label is `None` or NaN is skipped."""
        self._learn(x, y, w, t)

    def learn_many(self, X: Any, y: Any, *, w: Any = None, t: Any = None) -> None:  # type: ignore[override]
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        batches.learn_each(self._learn, batches.rows(X), y, w=w, t=t)

    def _learn(self, x: Any, y: Any, w: Any, t: Any) -> None:
        if is_missing(y):
            return
        row, label, weight = _check_row(x), hashable("a label", y), exact(amount("w", w))
        time = None if self._columns.clock is None else self._columns.clock(t)
        with self._lock:
            self._best = None
            identifiers = _new_identifiers(self._columns.learn(row, label, weight, time))
        _warn_of(identifiers)

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a row. An earlier `t` changes nothing."""
        forgetting.check_advance(self.window)
        with self._lock:
            self._best = None
            self._columns.advance(forgetting.microseconds(t))

    def score(self, name: Hashable) -> float:
        """MI(present; label) + share present × MI(value; label | present), in nats.

        It lies between 0 and the label's entropy, and is 0 for an unseen feature or an identifier.

        """
        with self._lock:
            feature = self._columns.features.get(name)
            return 0.0 if feature is None or feature.is_identifier else self._columns.score(feature)

    def top_k(self, k: int | None = None) -> Ranking:
        """The best features now; none until there are two labels. It scores every feature."""
        cut = checks.cut(k, self.k)
        with self._lock:
            columns = self._columns
            features = columns.features.values() if len(columns.labels.weights) > 1 else ()
            ranking = Ranking._of({f.name: columns.score(f) for f in features if not f.is_identifier}, cut)
            n_labels, n = len(columns.labels.weights), self.n
        if not self._warned_of_labels and label_limit.warn_if_too_many(n_labels, n):
            self._warned_of_labels = True
        return ranking

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The row's features that are in the current top k; all of them until there are two labels."""
        row, best = _check_row(x), self._selection()
        return {name: value for name, value in row.items() if best is None or name in best}

    def transform_many(self, X: Any) -> Any:
        """A frame's columns that are in the current top k, as they are; for a list of dicts, dicts."""
        frame = batches.native(X)
        if frame is None or not hasattr(frame, "columns"):
            return batches.transform_each(self.transform_one, batches.rows(X))
        best = self._selection()
        kept = [position for position, name in enumerate(frame.columns) if best is None or name in best]
        # narwhals loses the index when it selects none of a pandas frame's columns.
        return X.iloc[:, kept] if frame.implementation.is_pandas_like() else frame[:, kept].to_native()

    def _selection(self) -> frozenset[Hashable] | None:
        """The names that a transform keeps, or `None` for all."""
        with self._lock:
            if self._best is None and len(self._columns.labels.weights) > 1:
                self._best = frozenset(name for name, _ in self.top_k())
            return self._best

    def _categories(self, name: Hashable) -> list[Any] | None:
        """The values that are held of a counted feature; `None` for a numeric one."""
        with self._lock:
            feature = self._columns.features[name]
            return list(feature.table.values.weights) if isinstance(feature, Counted) else None

    def _merge(self, other: Self) -> None:
        theirs = other.clone(include_attributes=True)._columns  # a copy, so that no call holds two locks
        with self._lock:
            self._best = None
            self._columns.absorb(theirs)
            identifiers = _new_identifiers(self._columns.features.values())
        _warn_of(identifiers)

    def _snapshot(self) -> State:
        with self._lock:
            return self._columns.snapshot()

    def _restore(self, state: State) -> None:
        self._columns.restore(state)


def _check_discrete(value: Any) -> str | bool | tuple[Hashable, ...]:
    if value is True or value is np.True_:
        return True
    if isinstance(value, str) and value == "auto":
        return "auto"
    expected = f"discrete must be 'auto', True or a collection of feature names, got {value!r:.60}"
    if isinstance(value, str):
        raise ValueError(f"{expected}; put a single name in a list")
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise TypeError(expected)
    names = [hashable("a name in discrete", name) for name in value]
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise TypeError(f"{expected}; give names, not a mask")
    return tuple(sorted(dict.fromkeys(names), key=by_name)) or "auto"


def _check_row(x: Any) -> Mapping[Any, Any]:
    if isinstance(x, dict | Mapping):
        return x
    if is_missing(x):
        return {}
    raise TypeError(f"x must be a dict of feature name to value, got {type(x).__name__}")


def _new_identifiers(features: Iterable[Feature]) -> list[Hashable]:
    return [feature.name for feature in features if feature.newly_identifier()]


def _warn_of(identifiers: list[Hashable]) -> None:
    for name in identifiers:
        warning = SettingWarning(
            "feature {!r} looks like an identifier, so it is left out while over half of its values, or over "
            "{:,}, are distinct; name it in `{discrete}` to keep it",
            name,
            MAX_VALUES,
        )
        warnings.warn(warning, stacklevel=4)
