"""One form of call for learning an event, whatever the estimator takes."""

from __future__ import annotations

from typing import Any, Protocol


class Learner(Protocol):
    def learn(self, x: Any, y: Any, w: Any, t: Any, /) -> None:
        """`y` is ignored where no label is needed."""


class ByLearnOne:
    __slots__ = ("_estimator", "_takes_label")

    def __init__(self, estimator: Any) -> None:
        self._estimator, self._takes_label = estimator, estimator._traits.needs_label

    def learn(self, x: Any, y: Any, w: Any, t: Any, /) -> None:
        if self._takes_label:
            self._estimator.learn_one(x, y, w=w, t=t)
        else:
            self._estimator.learn_one(x, w=w, t=t)
