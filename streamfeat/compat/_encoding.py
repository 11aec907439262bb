"""A table's selected features as a matrix, encoded in the way of `DictVectorizer`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._base import batches
from .._base.contract import Estimator
from .._kernels.base import is_missing
from .._kernels.batch import column_order
from .._tabular import frames
from .._tabular.samples import finite
from ..frozen import checked_row, require_columns
from ._inputs import Matrix, frame_of, is_sparse


class Category(NamedTuple):
    """The column that is 1 where a feature has a value."""

    feature: Hashable
    value: Hashable


def feature_of(column: Hashable) -> Hashable:
    return column.feature if isinstance(column, Category) else column


def columns(selectors: Iterable[Estimator]) -> list[Hashable]:
    """A column for each selected number or bool, and for each value of any other feature."""
    values: dict[Hashable, set[Hashable]] = {}
    for selector in selectors:
        for name in selector._selection() or ():
            values.setdefault(name, set()).update(selector._categories(name) or ())
    found: list[Hashable] = []
    for name in sorted(values, key=column_order):
        if all(isinstance(value, bool | np.bool_) for value in values[name]):
            found.append(name)
        else:
            found += [Category(name, value) for value in sorted(values[name], key=column_order)]
    return found


def matrix(estimator: Estimator, data: Any, columns: Sequence[Hashable]) -> Any:
    """A CSR matrix, filled a feature at a time. A missing number is NaN; any other gap leaves zeros."""
    positions = {column: position for position, column in enumerate(columns)}
    n_rows, cells_of = _reader(estimator, data, positions)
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


def _reader(
    estimator: Estimator, data: Any, numbers: Container[Hashable]
) -> tuple[int, Callable[[Hashable], Any]]:
    """The number of rows, and a function that gives a feature's cell in each."""
    frame, has_keys = frame_of(data), estimator._traits.by is not None
    if isinstance(data, Matrix) and not has_keys:
        return data.cells.shape[0], _matrix_reader(data)
    if frame is not None and not has_keys:
        return len(frame), lambda name: _frame_cells(frame, name)
    given = data.rows() if isinstance(data, Matrix) else batches.rows(data)
    if frame is not None:  # its rows come without their missing cells, which would pass for zeros
        given = (dict.fromkeys(frame.columns) | row for row in given)
    # With keys, each row has the selection of its own. Without, the columns are the selection.
    rows = batches.transform_each(estimator.transform_one if has_keys else checked_row, given)

    def cells_of(name: Hashable) -> list[Any]:
        if frame is not None:
            require_columns(frame, [name])
        return [row.get(name, 0.0 if name in numbers else None) for row in rows]

    return len(rows), cells_of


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
    require_columns(frame, [name])
    return frame.get_column(name).to_native()


def _numbers(name: Hashable, cells: Any) -> NDArray[np.float64]:
    def number(cell: Any) -> float:
        return np.nan if is_missing(cell) else finite(f"feature {name!r}", cell)

    with contextlib.suppress(TypeError, ValueError):
        if not np.isinf(values := frames.read(cells).floats(number)).any():
            return values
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
