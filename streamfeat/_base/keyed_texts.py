"""A batch of keyed documents as columns, which a roster learns without a Python call for each row."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from .._kernels.batch import python_slices
from .._kernels.per_key import Roster, key_of
from . import batches, forgetting

NO_KEY = ""  # the key of every row where there is no `by`


class Records:
    """Dicts that are kept as a column for each field, so that a batch need not make one for each row."""

    def __init__(self, columns: dict[Hashable, Any]) -> None:
        self.columns = columns

    def __iter__(self) -> Iterator[dict[Hashable, Any]]:
        cells = (batches.column(str(name), column) for name, column in self.columns.items())
        return (dict(zip(self.columns, row, strict=True)) for row in zip(*cells, strict=True))


class KeyedTexts:
    """Rows whose keys, weights and times are sound. Times are microseconds."""

    def __init__(self, keys: list[Any], documents: Any, weights: Any, times: Any) -> None:
        """`documents` are a list or `ArrowStrings`."""
        whole = (
            python_slices(documents, None, sys.maxsize)
            if isinstance(documents, list)
            else documents.slices(None, sys.maxsize)
        )
        self.keys = keys
        self.documents: Any = next(whole, ())
        self._weights, self._times = (np.asarray(column, np.float64).tobytes() for column in (weights, times))
        self.weights, self.times = np.frombuffer(self._weights), np.frombuffer(self._times)

    @classmethod
    def of(cls, X: Any, on: Hashable, by: Hashable, w: Any, t: Any) -> KeyedTexts | None:
        """`None` unless the documents are a column of strings, and every row is plainly sound.

        Any other batch goes a row at a time, which also words its errors.

        """
        column = X if on is None else _field(X, on)
        is_strings = type(column) is list and {str}.issuperset(map(type, column))
        texts = column if is_strings else batches.arrow_strings(column, None)
        if texts is None or not (size := len(texts)):
            return None
        keys = [NO_KEY] * size if by is None else _keys(_field(X, by), by)
        weights, times = _weights(w, size), _times(t, size)
        if keys is None or weights is None or times is None:
            return None
        return cls(keys, texts, weights, times)

    def __len__(self) -> int:
        return len(self.keys)

    def teach(self, roster: Roster, start: int, stop: int, labels: list[Any] | None = None) -> int:
        """Have the roster learn a stretch of the rows, and say how far it got. An error names its row."""
        try:
            return roster.learn_texts(
                self.keys, self.documents, labels, self._weights, self._times, start, stop
            )
        except Exception as error:
            batches.locate(error, vars(error).get("row", start))
            raise


def _field(X: Any, name: Hashable) -> Any:
    """The column of a frame or of a list of dicts, or `None`."""
    if isinstance(X, Records):
        return X.columns.get(name)
    if type(X) is list:
        try:
            return list(map(itemgetter(name), X)) if {dict}.issuperset(map(type, X)) else None
        except KeyError:
            return None
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow is not None and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        return X[name] if X.schema.names.count(name) == 1 else None
    frame = batches.native(X)
    return frame.get_column(name).to_native() if name in getattr(frame, "columns", ()) else None


def _keys(column: Any, by: Hashable) -> list[Any] | None:
    try:
        keys = list(batches.column("by", column))
        for key in set(keys):
            key_of({by: key}, by)
    except (TypeError, ValueError):
        return None
    return keys


def _weights(w: Any, size: int) -> Any:
    if isinstance(w, Iterable) and not isinstance(w, list | tuple) and not hasattr(w, "__array__"):
        return None
    try:
        weights = np.asarray(1.0 if w is None else w)
    except ValueError:
        return None
    if weights.dtype.kind not in "biuf" or weights.shape not in ((), (size,)):
        return None
    weights = np.broadcast_to(weights.astype(np.float64), size)
    return weights if np.all((weights == 0) | ((weights >= 1e-100) & (weights <= 1e100))) else None


def _times(t: Any, size: int) -> Any:
    if not isinstance(t, Iterable):
        times = np.repeat(forgetting.microseconds_each([t]), size)
    elif isinstance(t, list | tuple) or getattr(t, "ndim", hasattr(t, "__array__")) == 1:
        times = forgetting.microseconds_each(t)
    else:
        return None
    return times if len(times) == size and not np.isnan(times).any() else None
