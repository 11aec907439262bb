"""An estimator for each value of a field, all on one clock."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Self

from river import base

from ._base import batches, checks, roster_state
from ._base.alignment import check_aligned
from ._base.errors import SettingError, SettingTypeError
from ._base.forgetting import Time
from ._base.keyed_texts import KeyedTexts
from ._base.state_checks import State, require
from ._base.stateful import Stateful
from ._base.traits import Traits
from ._kernels.base import by_name, is_missing, microseconds
from ._kernels.per_key import MAX_KEYS, key_of, without
from ._kernels.topk import TextStream

__all__ = ["PerKey"]


# river's unions hand labels only to the two supervised classes; its pipelines go by `_supervised`.
class PerKey(
    base.MiniBatchSupervisedTransformer, Stateful, base.MiniBatchTransformer, base.SupervisedTransformer
):
    """Keeps a clone of an estimator for each value of one field, such as a service, a shop or a sensor.

    All clones follow one event clock, and each catches up when it is asked for, so moving the clock does
    not visit them. Spans that count documents count each key's own. Merging adds key to key; without
    event time, the other's keys count as seen last.

    Parameters
    ----------
    estimator
        Any streamfeat transformer, or a `TermClassifier`. Only its settings are used. It gets each event
        without the field `by`, so for text it needs `on`.
    by
        The field that holds the key. An event without one is an error.
    max_keys
        Past this many keys, the one seen longest ago is dropped; see `n_dropped`. By default no key is
        dropped while it holds counts, and a key past a million is refused. A key whose window of event time
        has emptied is always dropped.

    Examples
    --------
    >>> import streamfeat
    >>> shops = streamfeat.PerKey(streamfeat.TFIDF(on="text"), by="shop")
    >>> for shop, text in [("north", "red wine"), ("south", "green tea"), ("north", "red ale")]:
    ...     shops.learn_one({"shop": shop, "text": text})
    >>> shops.keys()
    ['north', 'south']
    >>> shops["north"].df("red")
    2.0

    """

    _nested = ("estimator",)

    def __init__(self, estimator: Any, *, by: Hashable, max_keys: int | None = None) -> None:
        if not isinstance(estimator, Stateful) or estimator._traits.takes == "values":
            raise SettingTypeError(
                "{estimator} must be a streamfeat transformer, such as TFIDF(on='text'), got {!r:.60}",
                estimator,
            )
        traits = estimator._traits
        if traits.fixed is not None:
            raise SettingError("{estimator} is a frozen selection, the same for every key; use it as it is")
        if traits.alerts:
            raise SettingError("{estimator} raises alerts, and takes {by} itself")
        if traits.by is not None:
            raise SettingError("{estimator} is a PerKey already; put both keys in one field, as a tuple")
        self.estimator: Any = estimator.clone()
        self.by = roster_state.checked_by(by, traits.on)
        self.max_keys = None if max_keys is None else checks.integer("max_keys", max_keys, 1)
        self._roster = roster_state.blank(self.estimator, self.max_keys)
        self._configure()

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        from .tfidf import TFIDF

        yield {"estimator": TFIDF(on="text"), "by": "key"}

    @property
    def _traits(self) -> Traits:
        return self._inner._replace(by=self.by)

    @property
    def _supervised(self) -> bool:
        return self._inner.needs_label

    @property
    def _last_step(self) -> Any:
        """river takes whatever has a last step for one of that kind, and its metrics ask for a classifier."""
        return self.estimator if isinstance(self.estimator, base.Classifier) else None

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"by", "estimator"}

    def _configure(self) -> None:
        self._inner: Traits = self.estimator._traits
        # A pipeline has every transformer transform, even its last.
        self._transform = "transform_one" if self._last_step is None else "predict_proba_one"
        self._roster.estimator = self.estimator

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change `by`, or with `{"estimator": {...}}` the mutable settings of every key's estimator."""
        inner = new_attrs.get("estimator", {})
        if not isinstance(inner, dict):
            raise ValueError("the estimator cannot be replaced; give a dict of the settings to change in it")
        self.estimator.clone().mutate(inner)  # refuses what is not mutable, before anything has changed
        with self._roster.guard:
            super().mutate(new_attrs)
            for member in self._roster.members.values():
                member.model.mutate(inner)

    def learn_many(self, X: Any, y: Any = ..., *, w: Any = None, t: Any = None) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned.

        Text is learned fastest from an Arrow or polars frame, with `t` and `w` as arrays.

        """
        check_aligned(X, y=y, w=w, t=t)
        labels = y if self._supervised else ...
        if self._inner.target == "categories" and y is not ...:
            labels = batches.label_sets(y)

        def learn(x: Any, y: Any, w: Any, t: Any) -> None:
            self.learn_one(x, y, w=w, t=t)

        if (rows := self._keyed_texts(X, labels, w, t)) is None:
            batches.learn_each(learn, self._rows(X), labels, w=w, t=t)
            return
        companions = batches.Companions.of(labels, None, None)
        companions.check_length(len(rows))
        done = rows.teach(self._roster, 0, len(rows), companions.y if self._supervised else None)
        if done < len(rows):
            batches.Companions.of(companions.y, w, t).learn(learn, list(self._rows(X))[done:], done)

    def _keyed_texts(self, X: Any, y: Any, w: Any, t: Any) -> KeyedTexts | None:
        """The batch as the kernels take it, if they can."""
        if type(self) is not PerKey or self._inner.on is None or (self._supervised and y is ...):
            return None
        if not isinstance(self.estimator._event_learner(), TextStream):
            return None
        return KeyedTexts.of(X, self._inner.on, self.by, w, t if self._inner.needs_time else 0)

    def learn_one(self, x: Any, y: Any = ..., *, w: float = 1.0, t: Time | None = None) -> None:
        """Hand an event to its key's estimator, with `y` if that takes a label. O(1) beside its own time."""
        inner = self._inner
        if inner.needs_label:
            if y is ...:
                raise TypeError(f"{type(self.estimator).__name__} needs a label, y")
            if is_missing(y):
                return
        self._roster.learn(key_of(x, self.by), without(x, self.by) if inner.on is None else x, y, w, t)

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without an event. An earlier `t` changes nothing."""
        self.estimator._blank_clone().advance(t)  # refuses where the estimator has no event time
        with self._roster.guard:
            self._roster.advance(microseconds(t))

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """What the key's estimator gives; for a key that is not held, what an empty one would.

        A classifier gives its probabilities.

        """
        result: dict[Any, Any] = self._ask(self._transform, x)
        return result

    def predict_one(self, x: Any) -> Any:
        """The label that the key's classifier predicts; `None` for a key that is not held."""
        return self._ask("predict_one", x)

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each label, by the key's classifier; none for a key that is not held."""
        result: dict[Any, float] = self._ask("predict_proba_one", x)
        return result

    def predict_many(self, X: Any) -> Any:
        """Each row's label by its key's classifier: a series for a frame, and otherwise a list."""
        return batches.series_like(X, batches.transform_each(self.predict_one, self._rows(X)))

    def predict_proba_many(self, X: Any) -> Any:
        """Each row's probabilities: for a frame, a frame with a column a label; otherwise dicts."""
        rows = batches.transform_each(self.predict_proba_one, self._rows(X))
        return batches.probabilities_like(X, rows, sorted({y for row in rows for y in row}, key=by_name))

    def _ask(self, method: str, x: Any) -> Any:
        key = key_of(x, self.by)
        with self._roster.guard:
            model = self[key] if key in self._roster.members else self.estimator
        return getattr(model, method)(without(x, self.by) if self._inner.on is None else x)

    def transform_many(self, X: Any) -> Any:
        """Transform each row. A list gives dicts, and a frame gives a frame of the same library.

        That has the features of all its rows' keys. Where a row lacks one, a number is 0 and a category null.

        """
        results = batches.transform_each(self.transform_one, self._rows(X))
        return batches.shaped_like(X, results, "(no PerKey features)")

    def keys(self) -> list[Any]:
        """The keys that are held, sorted by `str`."""
        with self._roster.guard:
            return sorted(self._roster.members, key=by_name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __contains__(self, key: object) -> bool:
        return key in self._roster.members

    def __getitem__(self, key: Hashable) -> Any:
        """The key's estimator, brought up to the shared clock. Ask for it again once the clock has moved."""
        with self._roster.guard:
            return self._roster.model(key)

    @property
    def n(self) -> float:
        """The total weight of the events that are remembered, over all keys. O(keys)."""
        with self._roster.guard:
            return math.fsum(self[key].n for key in self._roster.members)

    @property
    def n_late(self) -> int:
        """How many events came when the window had already passed them."""
        return self._roster.clock.late

    @property
    def n_dropped(self) -> int:
        """How many keys `max_keys` has pushed out."""
        return self._roster.n_dropped

    def _rows(self, X: Any) -> Iterable[Any]:
        on = self._inner.on
        if on is None or batches.native(X) is None:
            return batches.rows(X)
        return [text | key for text, key in zip(batches.rows(X, on), batches.rows(X, self.by), strict=True)]

    def _now(self) -> float:
        return self._roster.clock.seconds

    def _bytes_held(self) -> int:
        with self._roster.guard:
            return roster_state.bytes_held(self._roster)

    def _merge(self, other: Self) -> None:
        theirs = other.clone(include_attributes=True)._roster
        with self._roster.guard:
            self._roster.absorb(theirs)

    def _snapshot(self) -> State:
        with self._roster.guard:
            return roster_state.snapshot(self._roster)

    def _restore(self, state: State) -> None:
        roster_state.restore(self._roster, state, self.estimator)

    def _check(self) -> None:
        """Verify the limits on keys, and every invariant of their estimators."""
        roster, clock = self._roster, self._roster.clock
        require(len(roster.members) <= (self.max_keys or MAX_KEYS), "there are more keys than max_keys")
        for member in roster.oldest_first():
            require(clock.now - (clock.window or math.inf) < member.time <= clock.now, "a key overstays")
            self[member.key]._check()
