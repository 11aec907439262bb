"""Parquet files, a batch of rows at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from ..._messages import Failure, require
from ..events import Batch
from ..names import folded, matching, unknown
from ..reading import Reading, Record
from .objects import picked

_CELLS = 1 << 19  # in one batch
_FEWEST_ROWS, _MOST_ROWS = 256, 8192
_FIRST_ROWS = 64  # read one by one, they settle what each column holds


def records(reading: Reading) -> Iterator[Record | Batch]:
    require("pyarrow", "parquet", "reading Parquet")
    import pyarrow as pa
    import pyarrow.parquet

    source = reading.source
    try:
        with pa.OSFile(source.path) as data:
            yield from _records(
                reading, pyarrow.parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False)
            )
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Failure(f"{source.name} cannot be read as Parquet: {error}") from None


def _records(reading: Reading, file: Any) -> Iterator[Record | Batch]:
    names = _needed(reading, file.schema_arrow.names)
    size = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS // len(names)))
    parts = _parts(reading, file, file.iter_batches(size, columns=names, use_threads=False))
    # Successive rows go through one `picked`, so that a field is missed only if none of them has it.
    for are_batches, run in itertools.groupby(parts, lambda part: isinstance(part, Batch)):
        yield from run if are_batches else picked(reading, run)  # noqa: B031


def _parts(reading: Reading, file: Any, batches: Iterator[Any]) -> Iterator[Any]:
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
            reading.source.skip(done / file.metadata.num_rows)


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
