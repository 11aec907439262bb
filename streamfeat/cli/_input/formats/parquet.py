"""Parquet files, and folders of them, a batch of rows at a time."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..._messages import Failure, require
from ..events import Batch
from ..names import folded, matching, unknown
from ..reading import Reading, Record
from ..source import FORMATS, Source, suffix_of
from .objects import picked

_CELLS = 1 << 19  # in one batch
_FEWEST_ROWS, _MOST_ROWS = 256, 8192
_FIRST_ROWS = 64  # read one by one, they settle what each column holds


def files_of(folder: Source) -> list[str]:
    """The files in their order, if the folder is one table in parts, as Spark and Dask write it."""
    paths = [path for path in folder.files or () if not os.path.basename(path).startswith("_")]  # _SUCCESS
    if any(FORMATS.get(suffix_of(path)) != "parquet" for path in paths):
        return []
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path))


def records(reading: Reading) -> Iterator[Record | Batch]:
    require("pyarrow", "parquet", "reading Parquet")
    import pyarrow as pa

    source = reading.source
    try:
        yield from _of_file(reading) if source.files is None else _of_folder(reading)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Failure(f"{source.name} cannot be read as Parquet: {error}") from None


def _of_file(reading: Reading) -> Iterator[Record | Batch]:
    import pyarrow as pa
    import pyarrow.parquet

    with pa.OSFile(reading.source.path) as data:
        file = pyarrow.parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False)
        yield from _records(reading, file.schema_arrow.names, file.metadata.num_rows, file.iter_batches)


def _of_folder(reading: Reading) -> Iterator[Record | Batch]:
    """A subfolder such as `year=2024` gives a column."""
    import pyarrow as pa
    import pyarrow.dataset

    source = reading.source
    table = pyarrow.dataset.dataset(files_of(source), partitioning="hive", partition_base_dir=source.path)
    files = list(table.get_fragments())
    # By itself, pyarrow would go by the first part, which may lack a column or have no value in it.
    schemas = [table.schema, *(file.physical_schema for file in files)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")

    def batches(**how: Any) -> Iterator[Any]:
        return itertools.chain.from_iterable(file.to_batches(schema, **how) for file in files)

    return _records(reading, schema.names, sum(file.metadata.num_rows for file in files), batches)


def _records(
    reading: Reading, names: list[str], n_rows: int, batches: Callable[..., Iterator[Any]]
) -> Iterator[Record | Batch]:
    names = _needed(reading, names)
    size = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS // len(names)))
    parts = _parts(reading, n_rows, batches(batch_size=size, columns=names, use_threads=False))
    # Successive rows go through one `picked`, so that a field is missed only if none of them has it.
    for are_batches, run in itertools.groupby(parts, lambda part: isinstance(part, Batch)):
        yield from run if are_batches else picked(reading, run)  # noqa: B031


def _parts(reading: Reading, n_rows: int, batches: Iterator[Any]) -> Iterator[Any]:
    """Each is a `Batch`, or a row's number and the row."""
    done = 0
    for whole in batches:
        for rows in filter(len, [whole] if done else [whole[:_FIRST_ROWS], whole[_FIRST_ROWS:]]):
            numbers = range(done + 1, done + 1 + len(rows))
            batch = _batch(reading, rows, numbers)
            if batch is None:
                yield from zip(numbers, rows.to_pylist(maps_as_pydicts="strict"), strict=True)
            elif len(batch):
                yield batch
            done += len(rows)
            reading.source.skip(done / n_rows)


def _needed(reading: Reading, names: list[str]) -> list[str]:
    """The columns that are wanted, or hold a field that is. An index that pandas left unnamed is none."""
    wanted = reading.wanted
    names = [name for name in names if not name.startswith("__index_level_")]
    holders = {
        option: matching(name, names) or [top for top in names if folded(name).startswith(f"{folded(top)}.")]
        for option, name in wanted.names.items()
    }
    if lacking := {option: wanted.names[option] for option, found in holders.items() if not found}:
        raise Failure(unknown(reading.source.name, lacking, names))
    return names if wanted.others or wanted.own else list(dict.fromkeys(itertools.chain(*holders.values())))


def _batch(reading: Reading, rows: Any, numbers: range) -> Batch | None:
    names = rows.schema.names
    if reading.batch is None or reading.wanted.lacking(names):
        return None
    places = reading.wanted.places(names, reading.source.name)
    return reading.batch(reading, {name: rows.column(place) for name, place in places.items()}, numbers)
