"""A batch of events, and how an estimator learns one."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._base import batches
from .._base.contract import Estimator
from .._base.forgetting import is_future
from .._base.keyed_texts import Records
from .._base.traits import Traits
from . import columns

# It is told the number of a bad row and the cause. It raises to stop there, or returns to skip the row.
Reject = Callable[[int, Exception], None]
Faults = tuple[type[Exception], ...]

_FAULTS = (ValueError, TypeError)
_WORTH_A_BATCH = 4


@dataclasses.dataclass
class Events:
    """Each part has a value for each event, or is `None`."""

    rows: NDArray[np.int64]  # the caller's number for each record, such as its line or offset
    X: Any  # bare documents, or else rows of features, as `learn_many` takes them
    y: list[Any] | None = None
    t: NDArray[np.float64] | None = None  # epoch seconds
    w: NDArray[np.float64] | None = None
    keys: list[Hashable] | None = None
    origin: Any = None  # whatever the caller keeps about the batch as a whole

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice | NDArray[Any]) -> Self:
        """The events of a slice, a mask, or an array of positions."""
        rows = part if isinstance(part, slice) or part.dtype != bool else np.flatnonzero(part)
        X, y, t, w, keys = [
            columns.selected(each, rows) for each in (self.X, self.y, self.t, self.w, self.keys)
        ]
        return type(self)(self.rows[rows], X, y, t, w, keys, self.origin)

    def teach(self, estimator: Estimator, reject: Reject, faults: Faults = _FAULTS) -> int:
        """Have the estimator learn the events, and return how many it did. It may refuse some as bad."""
        if not len(self):
            return 0
        traits = estimator._traits
        t, learned = self.t if traits.needs_time else None, 0
        if (
            len(self) >= _WORTH_A_BATCH and type(estimator) is estimator._kind()
        ):  # a subclass may learn its own way
            is_keyed_text = traits.on is not None and self.keys is not None
            X = Records({traits.on: self.X, traits.by: self.keys}) if is_keyed_text else self.shaped(traits)
            self._take_leap(estimator, traits)
            try:
                estimator.learn_many(X, *_given(self.y), w=self.w, t=t)
            except faults as error:
                learned = vars(error).get("row", 0)
            else:
                return len(self)
        rest = self[learned:] if learned else self
        return learned + sum(rest.teach_singly(estimator, traits, reject, faults))

    def shaped(self, traits: Traits) -> Any:
        """`X`, with the text and the key in the fields where the estimator looks for them."""
        on, by, keys = traits.on, traits.by, self.keys
        if keys is None:
            return self.X if on is None else [{on: text} for text in columns.values(self.X)]
        if on is None:
            return [{**row, by: key} for row, key in zip(batches.rows(self.X), keys, strict=True)]
        return [{on: text, by: key} for text, key in zip(columns.values(self.X), keys, strict=True)]

    def teach_singly(
        self, estimator: Estimator, traits: Traits, reject: Reject, faults: Faults = _FAULTS
    ) -> Iterator[bool]:
        """Each step has the estimator learn the next event, and tells whether it did."""
        self._take_leap(estimator, traits)
        named = {"w": self.w, "t": self.t if traits.needs_time else None}
        lists = {name: column.tolist() for name, column in named.items() if column is not None}
        for i, arguments in enumerate(zip(batches.rows(self.shaped(traits)), *_given(self.y), strict=True)):
            try:
                estimator.learn_one(*arguments, **{name: column[i] for name, column in lists.items()})
            except faults as error:
                reject(int(self.rows[i]), error)
                yield False
            else:
                yield True

    def _take_leap(self, estimator: Estimator, traits: Traits) -> None:
        """A first time that lies in the future has been believed by `Leaps`."""
        if traits.needs_time and self.t is not None and is_future(self.t[0]):
            estimator.advance(float(self.t[0]))


def _given(y: list[Any] | None) -> Iterable[list[Any]]:
    return () if y is None else (y,)
