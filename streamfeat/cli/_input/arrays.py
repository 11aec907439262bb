"""Whole columns, as Arrow arrays, turned into what `Cells` would make of each cell.

`pyarrow.array` imports pandas, which takes longer than reading most files, so arrays are made from buffers.

"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from ..._records.columns import arrow_numbers, is_arrow
from .cells import Cells, Column


class Unsettled(ValueError):
    """What is made of the cells depends on their order, or they are of a type that is not read in bulk."""


def coded(array: Any) -> tuple[list[Any], list[int]] | None:
    """The values in order of appearance and each row's place among them, if the array is coded so."""
    if not pa.types.is_dictionary(array.type) or array.null_count or not len(array):
        return None
    codes = np.from_dlpack(array.indices)
    highest = np.maximum.accumulate(codes)
    # The CSV reader codes so. Parquet's dictionaries have another order, and values that no row has.
    if codes[0] or (np.diff(highest) > 1).any():
        return None
    return array.dictionary[: int(highest[-1]) + 1].to_pylist(), codes.tolist()


def numbers(cells: Cells, column: Column, array: Any, delimiter: str | None) -> list[float]:
    """A numeric column that has no gaps, or `ValueError` if its rows must be read one by one."""
    if not is_arrow(array):
        raise Unsettled
    floats: list[float] = _values(cells, column, array, delimiter)[0].to_pylist()
    return floats


def features(cells: Cells, arrays: dict[str, Any], delimiter: str | None) -> Any:
    """A table, or `ValueError` if the rows must be read one by one. Then `cells` is unchanged."""
    columns = [(column, array) for name, array in arrays.items() if (column := cells.column(name))]
    converted = {
        column.name: (column, *_values(cells, column, array, delimiter)) for column, array in columns
    }
    if len(converted) < max(1, len(columns)):
        raise Unsettled
    for column, _, categories in converted.values():
        for value in categories:
            column.remember(value)
    return pa.Table.from_arrays([array for _, array, _ in converted.values()], list(converted))


def _values(cells: Cells, column: Column, array: Any, delimiter: str | None) -> tuple[Any, list[Any]]:
    """The column as an array, with null or NaN for a gap; and its categories, in order of appearance."""
    if pa.types.is_nested(array.type):
        raise Unsettled
    if pa.types.is_dictionary(array.type):  # its own dictionary may hold values that no row has
        array = array.dictionary_decode()
    is_numeric = column.is_numeric and not column.is_discrete
    if is_numeric and (floats := _plain_numbers(cells, column, array)) is not None:
        return floats, []
    try:
        encoded = array.dictionary_encode()
    except pa.ArrowException:
        raise Unsettled from None
    written = encoded.dictionary.to_pylist()
    read = _each(cells, column, written, delimiter)
    if is_numeric:
        return arrow_numbers(np.array(read, float)).take(encoded.indices), []
    if read == written:
        return encoded, read
    if not all(value is None or isinstance(value, str) for value in read):
        raise Unsettled
    return _of_strings(read).take(encoded.indices), read


def _each(cells: Cells, column: Column, written: list[Any], delimiter: str | None) -> list[Any]:
    """The values, provided that none of them has a say in how a later one is read."""
    trial_cells, trial = copy.copy(cells), copy.copy(column)
    trial_cells.numbers, trial.notation = copy.copy(cells.numbers), copy.copy(column.notation)
    read = []
    for cell in written:
        read.append(trial_cells.value(trial, cell, delimiter))
        if trial.is_numeric and (trial.notation != column.notation or trial_cells.numbers != cells.numbers):
            raise Unsettled
    if trial.is_numeric != column.is_numeric:
        raise Unsettled
    return read


def _plain_numbers(cells: Cells, column: Column, array: Any) -> Any:
    """The floats, if Arrow can make them by itself: no units, no grouping, and a mark that is settled."""
    if array.type == pa.float64() and not cells.has_sentinels:  # spares importing Arrow's functions
        floats = np.frombuffer(array.buffers()[1], np.float64, len(array), 8 * array.offset)
        if not np.isinf(floats).any():
            return array
    import pyarrow.compute as pc

    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return None if cells.has_sentinels else _floats(array, gaps_are_nan=True)
    if not _is_text(array):
        return None
    mark = cells.numbers.settled_mark(column.notation)
    if mark != "." and b"." in array.buffers()[2].to_pybytes():
        return None
    if mark == "." and not cells.has_sentinels and (floats := _floats(array)) is not None:
        return floats
    array = pc.ascii_trim_whitespace(array)
    is_gap = pc.is_in(pc.ascii_lower(array), _of_strings(cells.missing).cast(array.type))
    array = pc.if_else(is_gap, pa.nulls(len(array), array.type), array)
    return _floats(pc.replace_substring(array, ",", ".") if mark == "," else array)


def _floats(array: Any, *, gaps_are_nan: bool = False) -> Any:
    """The array as floats, or `None` if one of its values is no finite number."""
    import pyarrow.compute as pc

    with contextlib.suppress(pa.ArrowException):
        floats = array.cast(pa.float64(), safe=False)
        is_bad = pc.is_inf(floats) if gaps_are_nan else pc.invert(pc.is_finite(floats))
        if not is_bad.true_count:
            return floats
    return None


def _is_text(array: Any) -> bool:
    return bool(pa.types.is_string(array.type) or pa.types.is_large_string(array.type))


def _of_strings(strings: Collection[str | None]) -> Any:
    encoded = [(text or "").encode() for text in strings]
    is_valid = np.packbits(np.array([text is not None for text in strings], bool), bitorder="little")
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [pa.py_buffer(part) for part in (is_valid, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)
