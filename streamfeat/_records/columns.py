"""A column is a list, a numpy or Arrow array, or a pandas series. A table or a dict holds several."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import batches

Selection = slice | NDArray[np.intp]


def values(column: Any) -> list[Any]:
    """The cells as Python objects, with `None` for a missing one."""
    if isinstance(column, list):
        return column
    if not is_arrow(column):
        return list(batches.column("a column", column))
    strings = batches.arrow_strings(column, None) if hasattr(column, "type") else None
    cells: list[Any] = column.to_pylist() if strings is None else strings.to_list()
    return cells


def selected(columns: Any, rows: Selection) -> Any:
    """Those rows of a column, or of several."""
    if columns is None:
        return None
    if isinstance(columns, dict):
        return {name: selected(column, rows) for name, column in columns.items()}
    if hasattr(columns, "iloc"):
        return columns.iloc[rows]
    if isinstance(rows, slice) or isinstance(columns, np.ndarray):
        return columns[rows]
    if is_arrow(columns):
        return columns.take(arrow_numbers(rows))
    return [columns[row] for row in rows.tolist()]


def is_arrow(column: Any) -> bool:
    return hasattr(column, "to_pylist")


def arrow_numbers(numbers: NDArray[Any]) -> Any:
    """`pyarrow.array` would import pandas, which takes longer than reading most files."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)
