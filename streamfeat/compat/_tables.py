"""A table's selected features as a matrix, encoded in the way of `DictVectorizer`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._base import batches
from .._kernels.base import is_missing
from .._kernels.batch import column_order
from .._tabular import frames
from .._tabular.samples import NUMBERS, finite
from ._inputs import Matrix, frame_of, is_sparse


class Category(NamedTuple):
    """The column that is 1 where a feature has a value."""

    feature: Hashable
    value: Hashable


def feature_of(column: Hashable) -> Hashable:
    return column.feature if isinstance(column, Category) else column


def columns(selectors: Iterable[Any]) -> list[Hashable]:
    """A column for each selected feature that holds only numbers, and for each value of any other."""
    values: dict[Hashable, set[Hashable]] = {}
    for selector in selectors:
        for name in selector._selection() or ():
            values.setdefault(name, set()).update(selector._categories(name) or ())
    found: list[Hashable] = []
    for name in sorted(values, key=column_order):
        if all(isinstance(value, NUMBERS) for value in values[name]):
            found.append(name)
        else:
            found += [Category(name, value) for value in sorted(values[name], key=column_order)]
    return found


def matrix(estimator: Any, data: Any, columns: Sequence[Hashable]) -> Any:
    """A CSR matrix, filled a feature at a time. A missing value and an unseen category leave zeros."""
    n_rows, cells_of = _reader(estimator, data)
    positions = {column: position for position, column in enumerate(columns)}
    rows, places, values = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)]
    for name in dict.fromkeys(map(feature_of, columns)):
        if name in positions:
            value, place = _numbers(name, cells_of(name)), np.full(n_rows, positions[name])
        else:
            place = _category_positions(name, cells_of(name), positions)
            value = (place >= 0).astype(float)
        rows.append(filled := np.flatnonzero(value))
        places.append(place[filled])
        values.append(value[filled])
    where = (np.concatenate(rows), np.concatenate(places))
    return sparse.csr_matrix((np.concatenate(values), where), shape=(n_rows, len(columns)))


def _reader(estimator: Any, data: Any) -> tuple[int, Callable[[Hashable], Any]]:
    """The number of rows, and a function that gives a feature's cell in each."""
    if estimator._traits.by is None:  # else each row has the selection of its own key
        if isinstance(data, Matrix):
            return data.cells.shape[0], _matrix_reader(data)
        if (frame := frame_of(data)) is not None:
            return len(frame), lambda name: _frame_cells(frame, name)
    given = data.rows() if isinstance(data, Matrix) else batches.rows(data)
    rows = batches.transform_each(estimator.transform_one, given)
    return len(rows), lambda name: [row.get(name) for row in rows]


def _matrix_reader(data: Matrix) -> Callable[[Hashable], Any]:
    positions = {feature: position for position, feature in enumerate(data.features)}
    cells = data.cells.tocsc() if is_sparse(data.cells) else data.cells

    def cells_of(name: Hashable) -> Any:
        if name not in positions:
            raise ValueError(f"X lacks the selected column {name!r}; it has only {len(positions)} columns")
        column = cells[:, [positions[name]]]
        return (column.toarray() if is_sparse(column) else column).ravel()

    return cells_of


def _frame_cells(frame: Any, name: Hashable) -> Any:
    if name not in frame.columns:
        raise ValueError(f"X lacks the selected column {name!r}; it has {frame.columns!r:.200}")
    return frame.get_column(name).to_native()


def _numbers(name: Hashable, cells: Any) -> NDArray[np.float64]:
    def number(cell: Any) -> float:
        return 0.0 if is_missing(cell) else finite(f"feature {name!r}", cell)

    with contextlib.suppress(TypeError, ValueError):
        if not np.isinf(values := frames.read(cells).floats(number)).any():
            return np.nan_to_num(values)
    # Going through the cells one by one names the row of the bad one.
    checked = batches.transform_each(lambda cell: {name: number(cell)}, batches.column("X", cells))
    return np.array([row[name] for row in checked], np.float64)


def _category_positions(name: Hashable, cells: Any, positions: dict[Hashable, int]) -> NDArray[np.int64]:
    """The column of each cell's category, or −1."""
    try:
        codes, values = frames.read(cells).coded()
    except TypeError as error:
        raise TypeError(f"feature {name!r} holds categories, which must be hashable: {error}") from None
    return np.array([*(positions.get(Category(name, value), -1) for value in values), -1], np.int64)[codes]
