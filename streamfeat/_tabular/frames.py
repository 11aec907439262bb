"""The columns of pandas, polars and Arrow tables as numpy arrays, with no Python object for each cell."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base import batches
from .._kernels import tabular
from .._kernels.base import Chunk, chunks
from .samples import is_number

# Arrow's letter for each type of number, and numpy's.
_ARROW_NUMBERS = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))


class Coded(NamedTuple):
    codes: NDArray[np.int32]  # into `values`, or −1 for a missing cell
    values: list[Any]  # distinct, and none is missing

    def starts_with_number(self) -> bool:
        return bool(self.values) and is_number(self.values[self.codes[np.argmax(self.codes >= 0)]])

    def coded(self) -> Coded:
        return self

    def floats(self, convert: Callable[[Any], float]) -> NDArray[np.float64]:
        return np.array([*map(convert, self.values), np.nan])[self.codes]


class Numbers(NamedTuple):
    array: NDArray[Any]  # of integers or floats
    valid: NDArray[np.bool_] | None = None  # `None` if all are; a NaN is missing too

    def starts_with_number(self) -> bool:
        return True

    def coded(self) -> Coded:
        wide = np.ascontiguousarray(self.array, f"{self.array.dtype.kind}8")
        codes, firsts = tabular.of_words(wide.view(np.uint64), self.valid)
        return _recoded(codes, wide[firsts].tolist())

    def floats(self, convert: Callable[[Any], float]) -> NDArray[np.float64]:
        floats = np.ascontiguousarray(self.array, np.float64)
        return floats if self.valid is None else np.where(self.valid, floats, np.nan)


Column = Coded | Numbers


class Frame(NamedTuple):
    n_rows: int
    names: list[Hashable]
    columns: Callable[[], Iterable[Any]]  # a series for each name
    categories: frozenset[Hashable] = frozenset()  # the names of those whose type says that they are


class Matrix:
    """A two-dimensional array as a table whose features are named 0, 1 and so on."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[dict[int, Any]]:
        return (dict(enumerate(row.tolist())) for row in self.array)


def frame_of(X: Any) -> Frame | None:
    """`None` for what is better read a row at a time: all but dense tables with distinct names."""
    library = type(X).__module__.partition(".")[0]
    if isinstance(X, Matrix):
        frame = Frame(len(X), list(range(X.array.shape[1])), lambda: X.array.T)
    elif library == "pyarrow" and hasattr(X, "column_names"):
        coded = (field.name for field in X.schema if hasattr(field.type, "index_type"))
        frame = Frame(len(X), X.column_names, lambda: map(X.column, range(X.num_columns)), frozenset(coded))
    elif _is_a(X, "polars", "DataFrame"):  # its categories are strings, and so are counted anyway
        frame = Frame(len(X), X.columns, X.iter_columns)
    elif _is_a(X, "pandas", "DataFrame") and not hasattr(X, "sparse"):
        coded = (name for name, dtype in X.dtypes.items() if _is_category(dtype))
        frame = Frame(len(X), list(X.columns), lambda: (series for _, series in X.items()), frozenset(coded))
    else:
        return None
    return frame if len(set(frame.names)) == len(frame.names) else None


def read(series: Any) -> Column:
    """A series, an array or any other sequence of cells. An unhashable one is a `TypeError`."""
    column: Column | None = None
    if isinstance(series, np.ndarray) and series.ndim == 1 and not np.ma.isMaskedArray(series):
        column = _of_array(series, None)
    elif _is_a(series, "pandas", "Series"):
        column = _of_pandas(series)
    elif _is_a(series, "pyarrow", "Array"):
        column = _of_arrow(sys.modules["pyarrow"].chunked_array([series]))
    elif _is_a(series, "pyarrow", "ChunkedArray") or _is_a(series, "polars", "Series"):
        column = _of_arrow(series)
    return Coded(*tabular.of_objects(batches.column("a column", series))) if column is None else column


def _is_a(value: Any, library: str, kind: str) -> bool:
    """A library that nobody has imported has made no value."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def _is_category(dtype: Any) -> bool:
    return hasattr(dtype, "categories") or hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")


def _recoded(codes: NDArray[Any], values: list[Any]) -> Coded:
    """From codes into values that may repeat, or be missing."""
    new_codes, distinct = tabular.of_objects(values)
    if len(distinct) < len(values):
        codes = np.append(new_codes, np.int32(-1))[codes]
    return Coded(codes.astype(np.int32, copy=False), distinct)


def _of_array(array: NDArray[Any], valid: NDArray[np.bool_] | None) -> Column | None:
    if array.dtype.kind == "b":
        return Coded((array if valid is None else np.where(valid, array, -1)).astype(np.int32), [False, True])
    if array.dtype.kind == "O":
        return Coded(*tabular.of_objects(array.tolist()))
    return Numbers(array, valid) if array.dtype.kind in "iuf" else None


def _of_pandas(series: Any) -> Column | None:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _of_array(series.to_numpy(), None)
    if dtype.name == "category":
        codes, values = series.array.codes, dtype.categories
        if len(values) > len(codes):  # a slice of a long column keeps all of its categories
            used, places = np.unique(codes, return_inverse=True)
            codes, values = places - np.count_nonzero(used < 0), values[used[used >= 0]]
        return _recoded(codes, values.tolist())
    if getattr(dtype, "storage", "").startswith("pyarrow"):
        return _of_arrow(series.array.__arrow_array__())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return _of_array(series.to_numpy(dtype.numpy_dtype, na_value=0), series.notna().to_numpy())
    return None


def _of_arrow(series: Any) -> Column | None:
    if not hasattr(series, "__arrow_c_stream__") or str(getattr(series, "dtype", "")) == "Object":
        return None
    parts: list[Any] = [_of_chunk(chunk, slice(None)) for chunk in chunks(series) if chunk.length]
    if not parts or any(part is None for part in parts):
        return None
    if len(parts) == 1:
        return parts[0]  # type: ignore[no-any-return]
    if isinstance(parts[0], Numbers):
        valid = [np.ones(len(part.array), bool) if part.valid is None else part.valid for part in parts]
        is_full = all(part.valid is None for part in parts)
        return Numbers(
            np.concatenate([part.array for part in parts]), None if is_full else np.concatenate(valid)
        )
    codes: list[NDArray[Any]] = []
    values: list[Any] = []
    for part in parts:
        codes.append(np.where(part.codes < 0, -1, part.codes + len(values)))
        values += part.values
    return _recoded(np.concatenate(codes), values)


def _of_chunk(chunk: Chunk, rows: slice | NDArray[np.intp]) -> Column | None:
    """All of its rows, or these. Rare types give `None`.

    https://arrow.apache.org/docs/format/Columnar.html has the layouts.
    """
    start, stop = chunk.offset, chunk.offset + chunk.length

    def items(buffer: int, dtype: str, count: int) -> NDArray[Any]:
        return np.frombuffer(chunk.buffer(buffer, count * np.dtype(dtype).itemsize), dtype)

    def bits(buffer: int) -> NDArray[np.bool_]:
        packed = items(buffer, "u1", (stop + 7) // 8)
        if not isinstance(rows, slice):
            return np.asarray(packed[(start + rows) // 8] >> (start + rows) % 8 & 1, bool)
        return np.unpackbits(packed[start // 8 :], bitorder="little")[start % 8 :][: chunk.length].view(bool)

    if not chunk.length:  # an empty dictionary
        return Coded(np.empty(0, np.int32), [])
    if chunk.format not in ("b", "u", "U", "vu", *_ARROW_NUMBERS):
        return None
    valid = bits(0) if chunk.has_nulls else None
    if chunk.format == "b":
        return _of_array(bits(1), valid)
    if chunk.format in ("u", "U"):
        offsets = items(1, "i4" if chunk.format == "u" else "i8", stop + 1)[start:]
        data = items(2, "u1", int(offsets[-1]))
        return Coded(*tabular.of_offsets(offsets[:-1][rows], offsets[1:][rows], data, valid))
    if chunk.format == "vu":
        sizes = items(chunk.n_buffers - 1, "i8", chunk.n_buffers - 3).tolist()
        buffers = [items(2 + i, "u1", size) for i, size in enumerate(sizes)]
        views = items(1, "u8", 2 * stop).reshape(-1, 2)[start:][rows].ravel()
        return _recoded(*tabular.of_views(views, buffers, valid))
    array = items(1, _ARROW_NUMBERS[chunk.format], stop)[start:][rows]
    if chunk.dictionary is None:
        return Numbers(array, valid)
    return _of_dictionary(
        array if valid is None else np.where(valid, array.astype(int), -1), chunk.dictionary
    )


def _of_dictionary(indices: NDArray[Any], dictionary: Chunk) -> Coded | None:
    """Many short chunks may share one long dictionary, so of such a one only the entries in use are read."""
    rows: slice | NDArray[np.intp] = slice(None)
    if dictionary.length > len(indices):
        rows = indices[indices >= 0].astype(np.intp)
        indices = np.where(indices >= 0, np.cumsum(indices >= 0) - 1, -1)
    if (entries := _of_chunk(dictionary, rows)) is None:
        return None
    codes, values = entries.coded()
    return Coded(np.append(codes, np.int32(-1))[indices], values)
