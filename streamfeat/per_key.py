"""An estimator for each value of a field, all on one clock."""

from __future__ import annotations

import math
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from river import base

from ._base import batches, checks, forgetting
from ._base.errors import SettingError, SettingTypeError
from ._base.forgetting import Time
from ._base.roster import Roster
from ._base.state_checks import State, checked_array, require
from ._base.stateful import Stateful
from ._base.traits import Traits
from ._file_format import Keys
from ._kernels.document import amount, is_missing
from ._kernels.order import by_name

__all__ = ["PerKey"]

_SAMPLED = 64  # how many keys `_bytes_held` looks at


@dataclass(slots=True)
class _Held:
    """All that is learned. Times are microseconds, and 0 throughout for an estimator without event time."""

    now: float
    roster: Roster[Any] = field(default_factory=Roster)
    due: float = math.inf  # no key's window empties before this
    n_dropped: int = 0
    n_late: int = 0


# river's unions hand labels only to the two supervised classes; its pipelines go by `_supervised`.
class PerKey(
    base.MiniBatchSupervisedTransformer, Stateful, base.MiniBatchTransformer, base.SupervisedTransformer
):
    """Keeps a clone of an estimator for each value of one field, such as a service, a shop or a sensor.

    All clones follow one event clock, and each catches up when it is asked for, so moving the clock does
    not visit them. Spans that count documents count each key's own.

    Parameters
    ----------
    estimator
        Any streamfeat transformer. Only its settings are used. It gets each event without the field `by`,
        so a text estimator needs `on`.
    by
        The field that holds the key.
    max_keys
        Past this many keys, the one seen longest ago is dropped; see `n_dropped`. A key whose window has
        emptied is dropped too.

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

    def __init__(self, estimator: Any, *, by: Hashable, max_keys: int = 10_000) -> None:
        if not isinstance(estimator, Stateful) or estimator._traits.takes == "values":
            raise SettingTypeError(
                "{estimator} must be a streamfeat transformer, such as TFIDF(on='text'), got {!r:.60}",
                estimator,
            )
        traits = estimator._traits
        if traits.fixed is not None:
            raise SettingError("{estimator} is a frozen selection, the same for every key; use it as it is")
        if traits.by is not None:
            raise SettingError("{estimator} is a PerKey already; put both keys in one field, as a tuple")
        if by is None or not isinstance(by, Hashable) or callable(by):
            raise SettingTypeError("{by} must be the name of a field, got {!r}", by)
        if by == traits.on:
            raise SettingError("{by} and {on} both name the field {!r}; the key must be another", by)
        self.estimator: Any = estimator.clone()
        self.by = by
        self.max_keys = checks.integer("max_keys", max_keys, 1)
        self._window = forgetting.length(traits.window) if traits.needs_time and traits.window else math.inf
        self._held = _Held(now=-math.inf if traits.needs_time else 0.0)
        self._lock = threading.RLock()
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
    def _mutable_attributes(self) -> set[str]:
        return {"by", "estimator"}

    def _configure(self) -> None:
        self._inner: Traits = self.estimator._traits

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change `by`, or with `{"estimator": {...}}` the mutable settings of every key's estimator."""
        inner = new_attrs.get("estimator", {})
        if not isinstance(inner, dict):
            raise ValueError("the estimator cannot be replaced; give a dict of the settings to change in it")
        self.estimator.clone().mutate(inner)  # refuses what is not mutable, before anything has changed
        with self._lock:
            super().mutate(new_attrs)
            for member in self._held.roster.members.values():
                member.value.mutate(inner)

    def learn_many(self, X: Any, y: Any = ..., *, w: Any = None, t: Any = None) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        labels = y if self._supervised else ...
        if self._inner.target == "categories" and y is not ...:
            labels = batches.label_sets(y)
        batches.learn_each(lambda x, y, w, t: self.learn_one(x, y, w=w, t=t), self._rows(X), labels, w=w, t=t)

    def learn_one(self, x: Any, y: Any = ..., *, w: float = 1.0, t: Time | None = None) -> None:
        """Hand an event to its key's estimator, with `y` if that takes a label. O(1) beside its own time."""
        traits, held = self._inner, self._held
        if traits.needs_label:
            if y is ...:
                raise TypeError(f"{type(self.estimator).__name__} needs a label, y")
            if is_missing(y):
                return
        time = forgetting.microseconds(t) if traits.needs_time else 0.0
        with self._lock:
            try:
                member = held.roster.members[x[self.by]]
            except (LookupError, TypeError):
                member, key = None, self._key(x)
            if time <= held.now - self._window:
                held.n_late += 1
                return
            model = self.estimator.clone() if member is None else member.value
            if time < held.now:  # a late event meets the same clock, whenever its key was last asked for
                model.advance(forgetting.moment(held.now))
            if traits.on is None:
                x = self._without_key(x)
            if traits.needs_label:
                model.learn_one(x, y, w=w, t=t)
            else:
                model.learn_one(x, w=w, t=t)
            if w == 1 or amount("w", w):
                if member is None:
                    self._add(key, model, time)
                else:
                    held.roster.see(member, time)
            if time > held.now:
                held.now = time
            if member is None or held.now >= held.due:
                self._drop()

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without an event. An earlier `t` changes nothing."""
        self.estimator.clone().advance(t)  # refuses where the estimator has no event time
        with self._lock:
            self._held.now = max(self._held.now, forgetting.microseconds(t))
            self._drop()

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """What the key's estimator gives; for a key that is not held, what an empty one would."""
        key = self._key(x)
        with self._lock:
            model = self[key] if key in self._held.roster.members else self.estimator
        result: dict[Any, Any] = model.transform_one(self._without_key(x) if self._inner.on is None else x)
        return result

    def transform_many(self, X: Any) -> Any:
        """Transform each row. A frame gives a frame of the same library; a list gives dicts."""
        results = batches.transform_each(self.transform_one, self._rows(X))
        return batches.shaped_like(X, results, "(no PerKey features)")

    def keys(self) -> list[Any]:
        """The keys that are held, sorted by `str`."""
        with self._lock:
            return sorted(self._held.roster.members, key=by_name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __contains__(self, key: object) -> bool:
        return key in self._held.roster.members

    def __getitem__(self, key: Hashable) -> Any:
        """The key's estimator, brought up to the shared clock. Ask for it again once the clock has moved."""
        with self._lock:
            model = self._held.roster.members[key].value
            if self._inner.needs_time and model._now() != self._now():
                model.advance(forgetting.moment(self._held.now))
            return model

    @property
    def n(self) -> float:
        """The total weight of the events that are remembered, over all keys. O(keys)."""
        with self._lock:
            return math.fsum(self[key].n for key in self._held.roster.members)

    @property
    def n_late(self) -> int:
        """How many events came when the window had already passed them."""
        return self._held.n_late

    @property
    def n_dropped(self) -> int:
        """How many keys `max_keys` has pushed out."""
        return self._held.n_dropped

    def _key(self, x: Any) -> Hashable:
        if not isinstance(x, Mapping):
            raise TypeError(f"by={self.by!r} needs a dict with that field, got {type(x).__name__}")
        key: Hashable = x.get(self.by)
        if is_missing(key):
            raise ValueError(f"by={self.by!r}, but the event has no key there; it has {list(x)!r:.200}")
        try:
            hash(key)
        except TypeError:
            raise TypeError(f"the key in {self.by!r} must be hashable, got {key!r:.60}") from None
        return key

    def _without_key(self, x: Any) -> dict[Any, Any]:
        rest = dict(x)
        del rest[self.by]
        return rest

    def _rows(self, X: Any) -> Iterable[Any]:
        on = self._inner.on
        if on is None or batches.native(X) is None:
            return batches.rows(X)
        return [text | key for text, key in zip(batches.rows(X, on), batches.rows(X, self.by), strict=True)]

    def _add(self, key: Hashable, model: Any, time: float) -> None:
        self._held.roster.add(key, model, time)
        self._held.due = min(self._held.due, time + self._window)

    def _drop(self) -> None:
        """Let go of the keys whose windows have emptied, and then of those past `max_keys`."""
        held = self._held
        while held.roster.drop_oldest(held.now - self._window):
            pass
        while len(held.roster.members) > self.max_keys and held.roster.drop_oldest(math.inf):
            held.n_dropped += 1
        held.due = held.roster.earliest() + self._window

    def _now(self) -> float:
        return self._held.now / 1e6 if self._inner.needs_time else -math.inf

    def _bytes_held(self) -> int:
        with self._lock:
            members = list(self._held.roster.members.values())
            sample = members[:: len(members) // _SAMPLED + 1]
            return len(members) * sum(4000 + m.value._bytes_held() for m in sample) // max(len(sample), 1)

    def _merge(self, other: Self) -> None:
        """Shared keys merge in copies, so that if one of them cannot, nothing has changed."""
        theirs = other.clone(include_attributes=True)._held
        with self._lock:
            held = self._held
            for key, member in theirs.roster.members.items():
                if key in held.roster.members:
                    member.value._merge(held.roster.members[key].value)
            for key, model, time in theirs.roster.oldest_first():
                if key in held.roster.members:
                    held.roster.members[key].value = model
                    held.roster.see(held.roster.members[key], time)
                else:
                    self._add(key, model, time)
            held.now = max(held.now, theirs.now)
            held.n_dropped += theirs.n_dropped
            held.n_late += theirs.n_late
            self._drop()

    def _snapshot(self) -> State:
        with self._lock:
            held, members = self._held, self._held.roster.oldest_first()
            return {
                "now": held.now,
                "n_dropped": held.n_dropped,
                "n_late": held.n_late,
                "keys": Keys(key for key, _, _ in members),
                "seen": np.array([time for _, _, time in members], np.float64),
                "states": [model._snapshot() for _, model, _ in members],
            }

    def _restore(self, state: State) -> None:
        held, now, keys = self._held, state["now"], state["keys"]
        limit = 1e18 if self._inner.needs_time else 0
        require(type(now) is float and (now == held.now or abs(now) <= limit), "the time is out of range")
        for name in ("n_dropped", "n_late"):
            require(type(state[name]) is int and state[name] >= 0, f"{name} is not a count")
        require(isinstance(keys, list) and len(set(keys)) == len(keys), "the keys are not distinct")
        require(not any(map(is_missing, keys)), "a key is missing")
        seen = checked_array(state, "seen", np.float64, len(keys), -limit, limit)
        for key, time, inner in zip(keys, seen.tolist(), state["states"], strict=True):
            model = self.estimator.clone()
            model._restore(inner)
            self._add(key, model, time)
        held.now = max([now, *seen.tolist()])
        held.n_dropped, held.n_late = state["n_dropped"], state["n_late"]
        self._drop()

    def _check(self) -> None:
        """Verify the limits on keys, and every invariant of their estimators."""
        require(len(self.keys()) <= self.max_keys, "there are more keys than max_keys")
        for key, _, time in self._held.roster.oldest_first():
            require(self._held.now - self._window < time <= self._held.now, "a key overstays")
            self[key]._check()
