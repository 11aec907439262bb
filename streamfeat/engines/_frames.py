"""Dask dataframes: their cells as the user gave them, and the events of a partition."""

from __future__ import annotations

import functools
import numbers
import warnings
from collections.abc import Hashable
from typing import Any

from .._records import Events, Fields
from ._parts import refuse

# Steps that pass on the cells of their `frame` unread, or only see whether they are missing. Dask keeps
# these classes private, so they go by name: under another name, a conversion stays and is warned of.
_CARRIERS = {
    *("Projection", "Drop", "Assign", "RenameFrame", "ResetIndex"),
    *("Filter", "DropnaFrame", "Sample", "Partitions", "Repartition"),
}


def needed(frame: Any, fields: Fields) -> Any:
    """The part of a dataframe that is learned, so that Parquet's other columns are never read."""
    from dask.dataframe import DataFrame

    if not isinstance(frame, DataFrame):
        raise TypeError(
            f"collection must be a Dask bag or dataframe, got {type(frame).__name__}; "
            "see dask.bag.from_sequence and dask.dataframe.from_pandas"
        )
    columns = list(frame.columns)
    named = list(dict.fromkeys(column for name in fields.names for column in _homes(name, columns)))
    learned = columns if fields.traits.on is None else named
    expression = _unconverted(frame.expr)
    _warn_of_conversion(expression, learned)
    return type(frame)(expression)[learned]


def _homes(name: Hashable, columns: list[Hashable]) -> list[Hashable]:
    """The column of that name, or else those into which a dotted name may reach."""
    if name in columns:
        return [name]
    if homes := [column for column in columns if str(name).startswith(f"{column}.")]:
        return homes
    raise ValueError(f"the dataframe has no column {name!r}; its columns are {columns!r:.200}")


def _unconverted(step: Any) -> Any:
    """The expression without Dask's conversion of objects to text, which makes `['a', 'b']` of a list.

    What the user computed from the text, such as a filter's condition, is still computed from the text.

    """
    kind = type(step).__name__
    if kind == "ArrowStringConversion":
        return step.frame
    if _converts_pandas(step):
        return step.substitute_parameters({"pyarrow_strings_enabled": False})
    if kind in _CARRIERS:
        return step.substitute_parameters({"frame": _unconverted(step.frame)})
    return step


def _converts_pandas(step: Any) -> bool:
    return type(step).__name__.startswith("FromPandas") and step.operand("pyarrow_strings_enabled")


def _warn_of_conversion(step: Any, names: list[Hashable]) -> None:
    from pandas.api.types import infer_dtype

    while type(step).__name__ in _CARRIERS:
        step = step.frame
    for source in filter(_converts_pandas, step.walk()):
        for name in filter(source.columns.__contains__, names):
            cells = source.frame.loc[:, name]
            if cells.dtype == object and infer_dtype(cells.dropna()) not in ("string", "empty"):
                warnings.warn(
                    f"Dask has turned the values of column {name!r} into their text; to keep them, make the "
                    "dataframe under dask.config.set({'dataframe.convert-string': False})",
                    stacklevel=4,
                )
                return


def events(frame: Any, fields: Fields) -> Events:
    """The events of a pandas frame, a column at a time unless a record must be reached into."""
    frame = _with_dicts(frame, fields)
    rows, origin = range(len(frame)), _Rows(frame)
    reject = functools.partial(refuse, origin)
    rest = frame.drop(columns=fields.names, errors="ignore")
    is_nested = any(dict in _kinds(cells) for _, cells in rest.items())
    if is_nested or not all(name in frame.columns for name in fields.names):
        made = fields.of_records(_records(frame), rows, reject)
    else:
        made = fields.of_columns({name: frame[name] for name in fields.names}, rows, reject, rest)
    made.origin = origin
    return made


class _Rows:
    """A frame's records by position, for quoting."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __getitem__(self, row: int) -> Any:
        return _records(self._frame.iloc[row : row + 1])[0]


def _records(frame: Any) -> Any:
    """A frame's rows, with each kind of missing value as `None`."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _kinds(cells: Any) -> set[type]:
    """The types in a column, if it can hold lists or dicts."""
    is_nested = cells.dtype == object or getattr(getattr(cells.dtype, "pyarrow_dtype", None), "num_fields", 0)
    return set(map(type, cells)) if is_nested else set()


def _with_dicts(frame: Any, fields: Fields) -> Any:
    """pandas gives each cell of an Arrow map as a list of pairs, which would be taken for tokens."""
    frame = frame.copy(deep=False)
    for name in frame.columns:
        if name == fields.label or list not in _kinds(frame[name]):
            continue
        cells = frame[name].tolist()
        # A document's tokens may be pairs of words, so there only counts make a map.
        values = numbers.Real if name == fields.traits.on else object
        items = (item for cell in cells if type(cell) is list for item in cell)
        if all(type(item) is tuple and len(item) == 2 and isinstance(item[1], values) for item in items):
            frame[name] = [dict(cell) if type(cell) is list else cell for cell in cells]
    return frame
