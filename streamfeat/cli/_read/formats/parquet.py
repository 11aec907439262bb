"""Parquet files, and folders of them."""

from __future__ import annotations

import contextlib
import os
import urllib.parse
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ..._messages import Failure, quoted
from ..batch import RawBatch, Reading
from ..names import folded, matching, unknown
from . import arrow_types
from .objects import Picker

_CELLS = 1 << 19  # in one batch
_FEWEST_ROWS, _MOST_ROWS = 256, 8192
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def batches(reading: Reading, paths: list[str]) -> Iterator[RawBatch]:
    source = reading.source
    parts = [_Part(path, {} if source.files is None else _partitions(source.path, path)) for path in paths]
    # A part may lack a column that others have.
    names = _needed(reading, list(dict.fromkeys(name for part in parts for name in part.names)))
    picker, done, n_rows = Picker(reading), 0, sum(part.n_rows for part in parts)
    for part in parts:
        for batch in _of_part(reading, part, names, picker):
            done += len(batch)
            source.skip(done / (n_rows or 1))
            yield batch
    picker.check()


class _Part:
    """One file, with the columns that its folders give."""

    def __init__(self, path: str, partitions: dict[str, str | None]) -> None:
        self.path = path
        with self._opened() as file:
            self.n_rows, schema = file.metadata.num_rows, file.schema_arrow
        self._types = dict(zip(schema.names, schema.types, strict=True))
        if len(self._types) < len(schema.names):
            twice = next(name for name in schema.names if schema.names.count(name) > 1)
            raise Failure(f"{path} has more than one column named {quoted(twice)}; rename one")
        self._partitions = {name: value for name, value in partitions.items() if name not in self._types}
        # An index that pandas left unnamed is no column.
        self.names = [
            name for name in (*self._types, *self._partitions) if not name.startswith("__index_level_")
        ]

    def identifying(self, needed: list[str]) -> list[str]:
        """The columns by which the file is known again: all but those that would be slow to read for that."""
        is_needed = set(needed).__contains__
        return [
            name
            for name in self.names
            if name in self._partitions or is_needed(name) or arrow_types.is_simple(self._types[name])
        ]

    def chunks(self, names: list[str]) -> Iterator[dict[str, Any]]:
        """These columns, as Arrow arrays of a few rows each."""
        stored = [name for name in names if name in self._types]
        size = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS // len(names)))
        with self._opened() as file:
            for rows in file.iter_batches(size, columns=stored, use_threads=False):
                columns = {}
                for name in names:
                    with _explained(self.path, name):
                        if name in self._types:
                            columns[name] = arrow_types.plain(rows.column(name), rows.schema.field(name))
                        else:
                            columns[name] = arrow_types.repeated(self._partitions.get(name), len(rows))
                if len(rows):
                    yield columns

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        with _explained(self.path), pa.OSFile(self.path) as data:
            # In nanoseconds, Spark's times would overflow before 1677 and after 2262.
            yield pyarrow.parquet.ParquetFile(
                data, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )


def _of_part(reading: Reading, part: _Part, names: list[str], picker: Picker) -> Iterator[RawBatch]:
    identifying = [] if reading.positions is None else part.identifying(names)

    def content(columns: dict[str, Any]) -> bytes:
        with _explained(part.path):
            return arrow_types.as_lines([columns[name] for name in identifying])

    cursor, done = reading.cursor(lambda: map(content, part.chunks(identifying))), 0
    for columns in part.chunks(list(dict.fromkeys(names + identifying))):
        lines = range(done + 1, (done := done + len(columns[names[0]])) + 1)
        extent, n_learned = None, 0
        if cursor is not None:
            n_learned = cursor.n_learned(data := content(columns))
            extent = cursor.pass_over(data, lines)
        new = {name: columns[name][n_learned:] for name in names}
        batch = _batch(reading, part.path, lines[n_learned:], new, picker)
        batch.source, batch.unit, batch.extent = part.path, "row", extent
        yield batch


def _batch(reading: Reading, path: str, lines: range, columns: dict[str, Any], picker: Picker) -> RawBatch:
    """The columns as they are where that will do, and else records."""
    wanted = reading.wanted
    has_records = any(pa.types.is_struct(c.type) or pa.types.is_map(c.type) for c in columns.values())
    if not (has_records or wanted.own or wanted.lacking(columns)):
        arrays = list(columns.values())
        places = wanted.places(list(columns), path)
        return RawBatch(path, lines, {name: arrays[place] for name, place in places.items()})
    lists = []
    for name, array in columns.items():
        with _explained(path, name):
            lists.append(array.to_pylist(maps_as_pydicts="strict"))
    return picker.batch(lines, [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)], [])


def _partitions(root: str, path: str) -> dict[str, str | None]:
    """A subfolder such as `year=2024` gives a column. It stays text, since 007 need not be 7."""
    steps = (step.partition("=") for step in PurePath(os.path.relpath(path, root)).parts[:-1])
    unquote = urllib.parse.unquote
    return {
        unquote(name): None if value == _NO_PARTITION else unquote(value)
        for name, sign, value in steps
        if sign
    }


def _needed(reading: Reading, names: list[str]) -> list[str]:
    """The columns that are wanted, or hold a field that is."""
    wanted = reading.wanted
    holders = {
        option: matching(name, names) or [top for top in names if folded(name).startswith(f"{folded(top)}.")]
        for option, name in wanted.names.items()
    }
    if lacking := {option: wanted.names[option] for option, found in holders.items() if not found}:
        raise Failure(unknown(reading.source.name, lacking, names))
    if wanted.others or wanted.own:
        return names
    return list(dict.fromkeys(name for found in holders.values() for name in found))


@contextlib.contextmanager
def _explained(path: str, column: str | None = None) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        what = path if column is None else f"the column {quoted(column)} of {path}"
        raise Failure(f"{what} cannot be read as Parquet: {error}") from None
