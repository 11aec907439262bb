"""Mini-batches: lists, pandas, polars and Arrow in; the same kind of thing out."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sized
from typing import Any

import numpy as np

from .errors import Worded

Row = dict[Any, Any]


def native(data: Any) -> Any:
    """`data` as a narwhals frame or series, or `None` if it is neither."""
    if isinstance(data, list | tuple | np.ndarray):
        return None
    import narwhals.stable.v2 as nw

    if type(data).__module__.startswith("pyarrow") and hasattr(data, "offset"):  # a plain Arrow array
        data = nw.dependencies.get_pyarrow().chunked_array([data])
    elif (type(data).__module__, type(data).__name__) == ("pyarrow.lib", "RecordBatch"):
        data = nw.dependencies.get_pyarrow().table(data)
    wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def rows(X: Any, on: Hashable | None = None) -> Iterable[Any]:
    """What `learn_one` would take for each row. A frame's row is a dict without its missing cells."""
    frame = native(X)
    # A matrix could hold counts, token ids or whole texts. Only rows of several strings are plainly tokens.
    if frame is None and getattr(X, "ndim", 0) == 2 and (X.dtype.kind in "biuf" or X.shape[1] == 1):
        raise TypeError(
            f"X is a matrix of shape {X.shape}, whose columns have no names; pass a data frame, "
            "or a list with one document a row"
        )
    if frame is None or not hasattr(frame, "columns"):
        return column("X", X)
    if on is not None:
        if on not in frame.columns:
            raise ValueError(f"X has no column {on!r}; its columns are {frame.columns!r:.200}")
        return [{on: value} for value in _values(frame.get_column(on))]
    records: list[Row] = [{} for _ in range(len(frame))]
    if frame.implementation.is_pandas_like() and hasattr(frame.to_native(), "sparse"):
        for name, series in frame.to_native().items():
            cells = series.array
            if cells.fill_value != 0 and cells.fill_value == cells.fill_value:
                cells = type(cells)(cells.to_dense(), fill_value=0)
            for position, value in zip(
                cells.sp_index.indices.tolist(), cells.sp_values.tolist(), strict=True
            ):
                if value == value:
                    records[position][name] = value
        return records
    for name in frame.columns:
        for record, value in zip(records, _values(frame.get_column(name)), strict=True):
            if value is not None and not (isinstance(value, float) and value != value):
                record[name] = value
    return records


def column(name: str, data: Any) -> Iterable[Any]:
    """One value a row, with `None` for a series' missing values."""
    series = native(data)
    if series is not None and not hasattr(series, "columns"):
        return _values(series)
    if isinstance(data, np.ndarray) and data.ndim and data.dtype.kind not in "mM":
        return list(data.tolist())
    if series is not None or isinstance(data, str | bytes | Mapping | set) or not isinstance(data, Iterable):
        raise TypeError(f"{name} must hold one value a row, as a list or series; got {type(data).__name__}")
    return data


def _values(series: Any) -> list[Any]:
    values: list[Any] = series.to_list()
    if series.implementation.is_pandas_like():
        for position in np.flatnonzero(series.to_native().isna()):
            values[position] = None
    return values


def learn_each(
    learn: Callable[[Any, Any, Any, Any], None], documents: Iterable[Any], y: Any = ..., *, w: Any, t: Any
) -> None:
    """Call `learn(x, y, w, t)` for each row. `y` may be left out; `w` and `t` may be one value for all."""
    columns: dict[str, Iterable[Any]] = {}
    for name, data in (("y", y), ("w", 1.0 if w is None else w), ("t", t)):
        if data is ... or (name != "y" and not isinstance(data, Iterable)):
            columns[name] = itertools.repeat(data)
            continue
        # Lengths are compared before anything is learned, so iterators are read out first.
        documents = documents if isinstance(documents, Sized) else list(documents)
        values = columns[name] = list(column(name, data))
        if len(values) != len(documents):
            raise ValueError(f"X has {len(documents)} rows but {name} has {len(values)}")
    for position, row in enumerate(zip(documents, *columns.values(), strict=False)):
        try:
            learn(*row)
        except Exception as error:
            _locate(error, position)
            raise


def transform_each(transform: Callable[[Any], Row], documents: Iterable[Any]) -> list[Row]:
    results: list[Row] = []
    for x in documents:
        try:
            results.append(transform(x))
        except Exception as error:
            _locate(error, len(results))
            raise
    return results


def _locate(error: Exception, position: int) -> None:
    if isinstance(error, Worded):
        error.prefix(f"row {position}: ")
    elif type(error) in (TypeError, ValueError) and len(error.args) == 1:
        error.args = (f"row {position}: {error}",)
    else:
        error.add_note(f"at row {position}")


def sparse_matrix(results: list[Row], positions: Mapping[Any, int]) -> Any:
    """A CSR matrix with each feature in its position; features without one are left out."""
    from scipy import sparse

    starts, indices, data = [0], [], []
    for result in results:
        for feature, value in result.items():
            if (position := positions.get(feature)) is not None:
                indices.append(position)
                data.append(value)
        starts.append(len(data))
    parts = (np.array(data, float), np.array(indices, np.int32), np.array(starts))
    return sparse.csr_matrix(parts, shape=(len(results), len(positions)))


def shaped_like(X: Any, results: list[Row], filler: str) -> Any:
    """`results` as a frame of the library that `X` is from, as river's vectorizers give; else as they are.

    River's models fail on a frame without columns, so where no row has a feature, `filler` is one of zeros.

    """
    like = native(X)
    if like is None:
        return results
    from river.utils import dataframe

    features = dict.fromkeys(itertools.chain.from_iterable(results)) or {filler: None}
    matrix = sparse_matrix(results, {feature: position for position, feature in enumerate(features)})
    return dataframe.sparse_to_native_frame(matrix, columns=features, like=like)
