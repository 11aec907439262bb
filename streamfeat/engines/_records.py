"""What both engines share: which estimators they take, and how a record is learned."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from .._base import dotted, forgetting
from .._base.stateful import Stateful
from .._base.times import Times

FAR = "more than a day beyond this machine's clock"
TIMES = Times(in_order=False)
PLAIN_SECONDS = 1e10  # up to here a number is epoch seconds as it stands, and is spared the parser
_SCALARS = frozenset({str, float, int, bool, type(None)})


class Event(NamedTuple):
    """What an estimator takes from a record."""

    x: Any
    y: Any = None
    t: Any = None
    seconds: float = -math.inf  # `t` since 1970, where the estimator keeps event time


class Fields:
    """Where a record keeps its label and time. Creating one refuses an estimator that cannot be spread."""

    def __init__(self, estimator: Any, label: Hashable, time: Hashable) -> None:
        if not isinstance(estimator, Stateful) or estimator._traits.takes == "values":
            raise TypeError(
                f"estimator must be a streamfeat estimator such as TFIDF(), got {estimator!r:.80}"
            )
        kind, traits = type(estimator).__name__, estimator._traits
        if traits.fixed is not None:
            raise ValueError(f"a {kind} learns nothing; spread the selector, and freeze the result")
        # Even an obstacle that may not apply: the data would decide that, after the work is done.
        if traits.merge_obstacle is not None:
            raise traits.merge_obstacle
        if traits.needs_label and label is None:
            raise ValueError(f"{kind} learns from labels: name their field with label=")
        if label is not None and not traits.needs_label:
            raise ValueError(f"{kind} takes no label, got label={label!r}; use TermSelector or leave it out")
        self.traits, self.label, self.time = traits, label, time
        self.own = _given(traits.on, traits.by)  # the fields that the estimator looks up itself
        self.names = _given(*self.own, label, time)

    def event(self, record: Any, t: Any = None) -> Event:
        """Raises `ValueError` or `TypeError` for a bad record. `t` serves where no field holds the time."""
        if self.names and type(record) is not dict and not isinstance(record, Mapping):
            raise TypeError(f"a record must be a dict with the fields {self.names}, got {record!r:.60}")
        x = {} if self.traits.on is not None else self._rest(record) if self.names else record
        for name in self.own:
            x[name] = _find(record, name)
        y = None if self.label is None else _find(record, self.label)
        t = t if self.time is None else _find(record, self.time)
        if not self.traits.needs_time:
            return Event(x, y)
        if type(t) in (float, int) and 0 <= t < PLAIN_SECONDS:
            return Event(x, y, t, t)
        t = TIMES.read(t)
        return Event(x, y, t, forgetting.microseconds(t) / 1e6)

    def learn(self, estimator: Any, event: Event) -> None:
        """Learn one event, or raise and change nothing."""
        arguments = (event.x,) if self.label is None else (event.x, event.y)
        if self.traits.needs_time:
            estimator.learn_one(*arguments, t=event.t)
        else:
            estimator.learn_one(*arguments)

    def _rest(self, record: Mapping[Any, Any]) -> dict[Any, Any]:
        """The record, flattened, without the fields that are named."""
        rest = dict(record)
        for name in self.names:
            rest.pop(name, None)
        if _SCALARS.issuperset(map(type, rest.values())):
            return rest
        return {name: value for name, value in dotted.flattened(rest).items() if name not in self.names}


def _find(record: Mapping[Any, Any], name: Hashable) -> Any:
    if (value := dotted.find(record, name)) is dotted.ABSENT:
        raise ValueError(f"the record has no field {name!r}; it has {list(record)!r:.200}")
    return value


def _given(*names: Hashable) -> list[Hashable]:
    return [name for name in dict.fromkeys(names) if name is not None]
