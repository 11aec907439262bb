"""A frame's rows with their labels, weights and times, checked and in the form that the kernels take."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import forgetting
from .._kernels.base import amount
from .._kernels.tabular import TableStream
from . import frames
from .frames import Coded, Frame
from .settings import as_number, as_target

Cells = NDArray[np.float64] | Coded  # of a numeric feature, with NaN for the missing; or of a categorical one


class UnreadableColumn(ValueError):
    """Its library cannot give its cells, so reading the rows in turn would fail too."""


class LabelledFrame:
    """Whatever is amiss raises `TypeError` or `ValueError`. Only the rows in turn can tell where it is."""

    def __init__(self, frame: Frame, y: Any, w: Any, t: Any, stream: TableStream) -> None:
        self.frame, self._stream = frame, stream
        labels = _read("y", y)
        self.labels: Cells = (
            _finite(labels.floats(as_target)) if stream.rules.numeric_target else labels.coded()
        )
        self.is_labelled = (
            self.labels.codes >= 0 if isinstance(self.labels, Coded) else ~np.isnan(self.labels)
        )
        self.weights = None if w is None else self._weights(w)
        self.times = self._times(t)
        parts = (self.is_labelled, self.weights, self.times)
        if any(part is not None and len(part) != frame.n_rows for part in parts):
            raise ValueError("the columns differ in length")

    def _weights(self, w: Any) -> NDArray[np.float64]:
        if not isinstance(w, Iterable):
            return np.full(self.frame.n_rows, amount("w", w))
        weights = _read("w", w).floats(functools.partial(amount, "w"))
        for extreme in (weights.min(initial=1), weights.max(initial=1)):
            amount("w", extreme)
        return np.where(weights < 1e-100, 0, weights)

    def _times(self, t: Any) -> NDArray[np.float64] | None:
        """`None` where the clock counts rows."""
        if self._stream.clock.read is None:
            if isinstance(t, Iterable) and len(t) != self.frame.n_rows:  # type: ignore[arg-type]
                raise ValueError("the columns differ in length")
            return None
        if not isinstance(t, Iterable):
            return np.full(self.frame.n_rows, forgetting.microseconds(t))
        times = forgetting.microseconds_each(t)
        if np.isnan(times).any():
            raise ValueError("a time is missing or bad")
        return times

    def columns(self) -> Iterator[tuple[Hashable, Cells]]:
        """Each column in the kind that its feature has, or else takes from its type or its first value."""
        kinds = self._stream.kinds(self.frame.names)
        for name, series in zip(self.frame.names, self.frame.columns(), strict=True):
            column = _read(f"column {name!r}", series)
            if name in kinds:
                is_numeric = kinds[name]
            elif name in self.frame.categories or self._stream.rules.declares(name):
                is_numeric = False
            elif isinstance(column, Coded) and len(set(map(type, column.values))) > 1:
                raise TypeError("a column of mixed types takes its kind from the first row that is learned")
            else:
                is_numeric = column.starts_with_number()
            yield name, column.floats(functools.partial(as_number, name)) if is_numeric else column.coded()

    def label_list(self) -> list[Any]:
        """`None` where a label is missing."""
        if isinstance(self.labels, Coded):
            values = [*self.labels.values, None]
            return [values[code] for code in self.labels.codes.tolist()]
        return [y if y == y else None for y in self.labels.tolist()]


def _read(what: str, series: Any) -> frames.Column:
    try:
        return frames.read(series)
    except (ValueError, OverflowError, NotImplementedError) as error:
        raise UnreadableColumn(f"{what} cannot be read: {error}") from error


def _finite(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    if np.isinf(numbers).any():
        raise ValueError("a number is infinite")
    return numbers
