"""A frame's rows with their labels, weights and times, checked and in the form that the kernels take."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import batches
from .._kernels.base import amount
from .._kernels.tabular import TableStream
from . import frames
from .frames import Coded, Frame
from .settings import as_number, as_target

Cells = NDArray[np.float64] | Coded  # of a numeric feature, with NaN for the missing; or of a counted one


class Batch:
    """Whatever is amiss raises `TypeError` or `ValueError`. Only the rows in turn can tell where it is."""

    def __init__(self, frame: Frame, y: Any, w: Any, t: Any, stream: TableStream) -> None:
        self.frame, self._stream = frame, stream
        labels = frames.read(y)
        self.labels: Cells = (
            _finite(labels.floats(as_target)) if stream.rules.numeric_target else labels.coded()
        )
        self.is_labelled = (
            self.labels.codes >= 0 if isinstance(self.labels, Coded) else ~np.isnan(self.labels)
        )
        self.weights = None if w is None else self._weights(w)
        times = list(batches.column("t", t)) if isinstance(t, Iterable) else None
        if any(
            part is not None and len(part) != frame.n_rows for part in (self.is_labelled, self.weights, times)
        ):
            raise ValueError("the columns differ in length")
        self.times = None
        if (read := stream.clock.read) is not None:
            self.times = (
                np.full(frame.n_rows, read(t)) if times is None else np.array(list(map(read, times)), float)
            )

    def _weights(self, w: Any) -> NDArray[np.float64]:
        if not isinstance(w, Iterable):
            return np.full(self.frame.n_rows, amount("w", w))
        weights = frames.read(w).floats(functools.partial(amount, "w"))
        for extreme in (weights.min(initial=1), weights.max(initial=1)):
            amount("w", extreme)
        return np.where(weights < 1e-100, 0, weights)

    def columns(self) -> Iterator[tuple[Hashable, Cells]]:
        """Each column in the kind that its feature has, or else takes from its first value."""
        kinds = self._stream.kinds(self.frame.names)
        for position, name in enumerate(self.frame.names):
            column = frames.read(self.frame.series(position))
            if name not in kinds and isinstance(column, Coded) and len(set(map(type, column.values))) > 1:
                raise TypeError("a column of mixed types takes its kind from the first row that is learned")
            if kinds.get(name, column.starts_with_number() and not self._stream.rules.declares(name)):
                yield name, column.floats(functools.partial(as_number, name))
            else:
                yield name, column.coded()

    def label_list(self) -> list[Any]:
        """`None` where a label is missing."""
        if isinstance(self.labels, Coded):
            values = [*self.labels.values, None]
            return [values[code] for code in self.labels.codes.tolist()]
        return [y if y == y else None for y in self.labels.tolist()]


def _finite(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    if np.isinf(numbers).any():
        raise ValueError("a number is infinite")
    return numbers
