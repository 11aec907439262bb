"""Dask dataframes: their cells as the user gave them, and a partition learned a column at a time."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np

from .._base import horizon
from ._records import PLAIN_SECONDS, TIMES, Fields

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


def learned_whole(blank: Any, fields: Fields, frame: Any) -> Any:
    """A clone that has learned a pandas frame in one batch; `None` if its rows must be looked at singly."""
    if type(blank) is not blank._kind() or not all(name in frame.columns for name in fields.names):
        return None  # a subclass may have its own learn_one, and a dotted name needs the cell's record
    others = [name for name in fields.names if name not in fields.own]
    arguments = [frame.drop(columns=others), *([] if fields.label is None else [frame[fields.label]])]
    estimator = blank.clone()
    try:
        t = _seconds(frame[fields.time]) if fields.traits.needs_time else None
        if t is not None and horizon.is_far(t.max(initial=-np.inf)):
            return None
        estimator.learn_many(*arguments, t=t)
    except (TypeError, ValueError):
        return None
    return estimator


def _seconds(column: Any) -> Any:
    if column.dtype.kind == "M" and not column.hasnans:
        return column.to_numpy("M8[us]").astype(np.int64) / 1e6
    if column.dtype.kind in "iuf" and not column.hasnans and column.between(0, PLAIN_SECONDS).all():
        return column.to_numpy(float)
    return np.array([TIMES.seconds(value) for value in column.tolist()], float)


def records(frame: Any) -> Any:
    """A pandas frame's rows, with each kind of missing value as `None`."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
