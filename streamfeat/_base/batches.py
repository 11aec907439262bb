"""Mini-batches: lists, pandas, polars and Arrow in; the same kind of thing out."""

from __future__ import annotations

import importlib
import itertools
import numbers
import os
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._kernels.base import is_missing
from .._kernels.batch import ArrowStrings, MatrixColumns
from . import forgetting
from .errors import SettingError, SettingTypeError, Worded

T = TypeVar("T")
Row = dict[Any, Any]
Learn = Callable[[Any, Any, Any, Any], None]

_MAX_THREADS = 64  # each reads ahead, so memory grows with them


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
    if (strings := arrow_strings(data, None)) is not None:
        return strings.to_list()
    series = native(data)
    if series is not None and not hasattr(series, "columns"):
        return _values(series)
    if isinstance(data, np.ndarray) and data.ndim and data.dtype.kind not in "mM":
        return list(data.tolist())
    if series is not None or isinstance(data, str | bytes | Mapping | set) or not isinstance(data, Iterable):
        raise TypeError(f"{name} must hold one value a row, as a list or series; got {type(data).__name__}")
    return data


def label_sets(y: Any) -> Any:
    """A frame or matrix that marks each row's labels, as dicts of label → mark. Any other `y` is kept."""
    if isinstance(y, np.ndarray) and y.ndim == 2 and y.dtype.kind in "biuf":
        return [dict(enumerate(marks)) for marks in y.tolist()]
    return rows(y) if hasattr(native(y), "columns") else y


def _values(series: Any) -> list[Any]:
    try:
        values: list[Any] = series.to_list()
    except (ValueError, OverflowError, NotImplementedError) as error:
        name = f"the column {series.name!r}" if series.name else "a column"
        raise ValueError(f"{name} cannot be read: {error}") from error
    if series.implementation.is_pandas_like():
        for position in np.flatnonzero(series.to_native().isna()):
            values[position] = None
    first = next((value for value in values if value is not None), None)
    return (
        _as_counts(values, _is_arrow_map(series)) if isinstance(first, dict | list | np.ndarray) else values
    )


def _as_counts(values: list[Any], is_map: bool) -> list[Any]:
    """A column's structs and maps as plain dicts, without the nulls that stand for absent keys.

    Arrow hands over a map as a list of pairs, which would pass for tokens. In a pandas column of objects,
    only that shape tells it.

    """
    if is_map or (all(value is None or _holds_pairs(value) for value in values) and any(values)):
        values = [None if pairs is None else dict(pairs) for pairs in values]
    return [
        {key: item for key, item in value.items() if not is_missing(item)} if type(value) is dict else value
        for value in values
    ]


def _is_arrow_map(series: Any) -> bool:
    inner, pyarrow = series.to_native(), sys.modules.get("pyarrow")
    kind = inner.type if series.implementation.is_pyarrow() else getattr(inner.dtype, "pyarrow_dtype", None)
    return pyarrow is not None and isinstance(kind, pyarrow.MapType)


def _holds_pairs(value: Any) -> bool:
    """Whether this is a list of (key, number)."""
    return type(value) is list and all(
        type(pair) is tuple and len(pair) == 2 and (pair[1] is None or isinstance(pair[1], numbers.Number))
        for pair in value
    )


def arrow_strings(X: Any, on: Hashable | None) -> ArrowStrings | None:
    """A series, or a frame's column `on`, if it is of strings that can be read in place."""
    pyarrow = sys.modules.get("pyarrow")
    # narwhals takes longer to import than most files take to read, so Arrow's own data goes around it.
    if on is not None and pyarrow is not None and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        return arrow_strings(X.column(on), None) if X.schema.names.count(on) == 1 else None
    if on is None and pyarrow is not None and isinstance(X, pyarrow.Array | pyarrow.ChunkedArray):
        if X.type not in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()):
            return None
        return ArrowStrings(pyarrow.chunked_array([X]) if isinstance(X, pyarrow.Array) else X)
    data = native(X)
    if data is None or hasattr(data, "columns") != (on is not None):
        return None
    if on is not None:
        return arrow_strings(data.get_column(on).to_native(), None) if on in data.columns else None
    inner = data.to_native()
    if data.implementation.is_pandas_like():
        is_arrow = getattr(inner.dtype, "storage", None) == "pyarrow"
        return arrow_strings(inner.array.__arrow_array__(), None) if is_arrow else None
    import narwhals.stable.v2 as nw

    return ArrowStrings(inner) if data.dtype == nw.String and hasattr(inner, "__arrow_c_stream__") else None


def n_threads(n_jobs: Any) -> int:
    """As in scikit-learn, `None` is 1, −1 is a thread for each core, and −2 one fewer."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral):
        raise SettingTypeError("{n_jobs} must be a whole number, got {!r}", n_jobs)
    if n_jobs == 0:
        raise SettingError("{n_jobs} must be a number of threads, or -1 for one a core; got 0")
    count = int(n_jobs)
    return min(count, _MAX_THREADS) if count > 0 else max(1, (os.cpu_count() or 1) + 1 + count)


class Companions(NamedTuple):
    """What comes with the rows of a batch: each a list with a value a row, or one value for all."""

    y: Any
    w: Any
    t: Any

    @classmethod
    def of(cls, y: Any, w: Any, t: Any) -> Companions:
        """`y` is `...` where there are no labels."""
        w, t = (
            list(column(name, data)) if isinstance(data, Iterable) else data
            for name, data in (("w", 1.0 if w is None else w), ("t", _as_seconds(t)))
        )
        return cls(y if y is ... else list(column("y", y)), w, t)

    @property
    def vary(self) -> bool:
        return any(isinstance(values, list) for values in self)

    def check_length(self, n_rows: int) -> None:
        for name, values in zip(self._fields, self, strict=True):
            if isinstance(values, list) and len(values) != n_rows:
                raise ValueError(f"X has {n_rows} rows but {name} has {len(values)}")

    def learn(self, learn: Learn, documents: Iterable[Any], start: int = 0) -> None:
        """Call `learn(x, y, w, t)` for each of the rows from `start` on."""
        columns = (
            map(values.__getitem__, range(start, len(values)))
            if isinstance(values, list)
            else itertools.repeat(values)
            for values in self
        )
        for position, row in enumerate(zip(documents, *columns, strict=False), start):
            try:
                learn(*row)
            except Exception as error:
                locate(error, position)
                raise


def _as_seconds(t: Any) -> Any:
    """A column of datetimes as epoch seconds, which are far quicker to read. Any other `t` is kept."""
    if hasattr(t, "__array__") and (times := np.asarray(t)).ndim == 1 and times.dtype.kind == "M":
        microseconds = forgetting.microseconds_each(times)
        if np.array_equal(np.rint(microseconds / 1e6 * 1e6), microseconds):  # none is missing or rounded
            return microseconds / 1e6
    return t


def learn_each(learn: Learn, documents: Iterable[Any], y: Any = ..., *, w: Any, t: Any) -> None:
    """Call `learn(x, y, w, t)` for each row. `y` may be left out; `w` and `t` may be one value for all."""
    companions = Companions.of(y, w, t)
    if companions.vary:  # lengths are compared before anything is learned, so an iterator is read out first
        documents = documents if isinstance(documents, Sized) else list(documents)
        companions.check_length(len(documents))
    companions.learn(learn, documents)


def transform_each(transform: Callable[[Any], T], documents: Iterable[Any], start: int = 0) -> list[T]:
    results: list[T] = []
    for x in documents:
        try:
            results.append(transform(x))
        except Exception as error:
            locate(error, start + len(results))
            raise
    return results


def locate(error: Exception, position: int) -> None:
    """Say at which row an error came, in its message and as its attribute `row`."""
    vars(error)["row"] = position
    if isinstance(error, Worded):
        error.prefix(f"row {position}: ")
    elif type(error) in (TypeError, ValueError) and len(error.args) == 1:
        error.args = (f"row {position}: {error}",)
    else:
        error.add_note(f"at row {position}")


def sparse_rows(results: list[Row], columns: Sequence[Any]) -> Any:
    """A CSR matrix of the features that are among `columns`, whose `index` must be quick."""
    from scipy import sparse

    features = set(itertools.chain.from_iterable(results))
    positions = {feature: columns.index(feature) for feature in features if feature in columns}
    starts, indices, data = [0], [], []
    for result in results:
        for feature, value in result.items():
            if value and (position := positions.get(feature)) is not None:
                indices.append(position)
                data.append(value)
        starts.append(len(data))
    parts = (np.array(data, float), np.array(indices, np.int32), np.array(starts))
    return sparse.csr_matrix(parts, shape=(len(results), len(columns))).sorted_indices()


def probabilities_like(X: Any, rows: list[dict[Any, float]], labels: list[Any]) -> Any:
    """For a series or frame, a frame of its library with a column a label; otherwise the rows as they are."""
    if (like := native(X)) is None:
        return rows
    from river.utils import dataframe

    table = np.array([[row.get(label, 0.0) for label in labels] for row in rows])
    return dataframe.to_native_frame(table.reshape(len(rows), len(labels)), like=like, columns=labels)


def series_like(X: Any, values: list[Any]) -> Any:
    """`values` as a series of the library that `X` is from; else as they are."""
    from river.utils import dataframe

    return values if (like := native(X)) is None else dataframe.to_native_series(values, name="", like=like)


def shaped_like(X: Any, results: list[Row], filler: str) -> Any:
    """`results` as a frame of the library that `X` is from, as river's vectorizers give; else as they are."""
    if native(X) is None:
        return results
    features = MatrixColumns(dict.fromkeys(itertools.chain.from_iterable(results)))
    kinds = {(feature, type(value)) for result in results for feature, value in result.items()}
    if categories := {feature for feature, kind in kinds if not issubclass(kind, numbers.Number | np.bool_)}:
        return _mixed_frame(X, results, features, categories)
    return frame_like(X, sparse_rows(results, features), features, filler)


def _mixed_frame(X: Any, results: list[Row], features: Iterable[Any], categories: Collection[Any]) -> Any:
    """A dense frame. An absent number is 0, as in a sparse one, and an absent category is null."""
    from river.utils import dataframe

    columns = {
        name: [row.get(name) if name in categories else float(row.get(name, 0)) for row in results]
        for name in features
    }
    return dataframe.to_native_frame(columns, like=native(X))


def frame_like(X: Any, matrix: Any, features: Collection[Any], filler: str) -> Any:
    """A sparse matrix as a frame of the library that `X` is from, if that can name the features.

    Only pandas has names that are not strings. A model that learned "7" would not know the 7 of a single
    row, so such features always come in a pandas frame. River's models fail on a frame without columns, so
    where there is no feature, `filler` is one of zeros.

    """
    from river.utils import dataframe

    like = native(X)
    if not like.implementation.is_pandas_like() and not all(isinstance(name, str) for name in features):
        like = native(_pandas().DataFrame(index=range(matrix.shape[0])))
    if not features:
        matrix.resize(matrix.shape[0], 1)
    frame: Any = dataframe.sparse_to_native_frame(matrix, columns=features or [filler], like=like)
    if like.implementation.is_pandas_like() and frame.iloc[:, 0].dtype.fill_value != 0:
        return frame.fillna(0.0)  # pandas 3.0 leaves absent terms NaN
    return frame


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        raise ImportError(
            "these features are not strings, so only a pandas frame can name them; "
            "install pandas, or call transform_sparse"
        ) from error
