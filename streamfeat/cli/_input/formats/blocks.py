"""A large CSV file in blocks, which pyarrow parses.

A block is taken only if `Rows` would find the same cells in it and have nothing to say. Any other is given
back, to be read row by row. So results and messages never depend on where blocks begin.

"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...._kernels.csv_rows import whole_rows
from .. import arrays
from ..events import Batch
from ..reading import BATCH_CHARACTERS, Record
from ..text import BOM
from .rows import Rows

# Bytes. Blocks grow while they are clean, and slowly after a fault, so that faults cost few rows their speed.
_SMALLEST, _FIRST_GROWTH = 1 << 16, 8
_LARGEST_OF_CELLS = 1 << 23  # gives each column of a wide table many values
# Each column of a batch costs as much as dozens of its cells, so a very wide table skips the small sizes.
_WIDE, _LARGEST_OF_WIDE = 500, 1 << 25
_PIECE = 1 << 19  # bytes that Arrow parses at once, in the cache
_POOL = pa.system_memory_pool()  # so that what a block frees serves the estimator next
_BOM = BOM.encode()


def records(rows: Rows) -> Iterator[Record | Batch]:
    size, growth = _SMALLEST, _FIRST_GROWTH
    largest = _LARGEST_OF_CELLS if rows.reading.wanted.others else BATCH_CHARACTERS
    while block := rows.text.take_lines(size):
        batch = _batch(rows, block)
        if batch is None:
            rows.text.restore(block)
            yield from rows.read(only_ahead=True)
            size, growth = max(_SMALLEST, size // 8), 2
            continue
        if len(batch):
            yield batch
        size = _LARGEST_OF_WIDE if len(rows.header.places) > _WIDE else min(largest, growth * size)


def _batch(rows: Rows, block: bytes) -> Batch | None:
    """The block's whole rows. If they are taken, the text is left at the line after them."""
    reading, text = rows.reading, rows.text
    if not f"{rows.dialect.delimiter}{rows.dialect.quote}".isascii() or reading.batch is None:
        return None
    if not arrays.is_utf8(block) or _has_joint(block):
        return None
    layout = whole_rows(block, rows.dialect.delimiter, rows.dialect.quote)
    if not len(layout) or _has_suspect_quote(rows, block, layout):
        return None
    end = int(layout["end"][-1])
    columns = _parsed(rows, memoryview(block)[:end], layout)
    if columns is None or _may_have_filler(rows, columns):
        return None
    batch = reading.batch(reading, columns, layout["first"] + text.line + 1)
    if batch is not None:
        text.line += int(layout["last"][-1]) + 1
        text.restore(block[end:])
    return batch


def _has_joint(block: bytes) -> bool:
    """Whether a line starts with a byte-order mark. One byte is much quicker to look for than three."""
    if _BOM[0] not in block or _BOM not in block:
        return False
    return block.startswith(_BOM) or b"\n" + _BOM in block or b"\r" + _BOM in block


def _has_suspect_quote(rows: Rows, block: bytes, layout: Any) -> bool:
    if not rows.suspect_from:
        return False
    is_long = layout["last"] - layout["first"] + 1 >= rows.suspect_from
    suspects = layout[is_long & (layout["frame"] == len(rows.header.names) - 1)][["start", "end"]].tolist()
    delimiter = rows.dialect.delimiter.encode()
    return any(rows.are_rows(block[start:end].splitlines(), delimiter) for start, end in suspects)


def _parsed(rows: Rows, data: memoryview, layout: Any) -> dict[str, Any] | None:
    """The wanted columns as strings, or `None` if a row has another width than the header."""
    names = [str(place) for place in range(len(rows.header.names))]
    wanted = [names[place] for place in rows.header.places.values()]
    types = dict.fromkeys(wanted, pa.string())
    if label := rows.reading.wanted.names.get("--label"):  # so that each distinct one is looked at once
        types[names[rows.header.places[label]]] = pa.dictionary(pa.int32(), pa.string())
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_piece(data, layout), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=rows.dialect.delimiter,
                quote_char=rows.dialect.quote or False,
                newlines_in_values=(layout["first"] < layout["last"]).any(),
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=wanted),
            memory_pool=_POOL,
        )
    except pa.ArrowException:
        return None
    if len(table) != len(layout):
        return None
    columns = (column.chunk(0) for column in table.combine_chunks(_POOL).columns)
    return dict(zip(rows.header.places, columns, strict=True))


def _piece(data: memoryview, layout: Any) -> int:
    """How many bytes Arrow is to parse at once: enough for any row, and for many of a wide table."""
    size = max(_PIECE, int((layout["end"] - layout["start"]).max()) + 1, 64 * len(data) // len(layout))
    # After a piece that ends in CR, Arrow drops a line feed even from within quotes.
    is_cut = size < len(data) and b"\r" not in data[size - 1 :: size].tobytes()
    return size if is_cut else len(data) + 1


def _may_have_filler(rows: Rows, columns: dict[str, Any]) -> bool:
    """Whether some row is empty or the header in every wanted column. The shortest mostly settles it."""
    suspects: Any = True
    for name in sorted(columns, key=lambda name: columns[name].get_total_buffer_size()):
        cells, places = arrays.distinct(columns[name])
        fillers = ("", rows.header.names[rows.header.places[name]])
        suspects = suspects & np.array([cell.strip() in fillers for cell in cells])[places]
        if not suspects.any():
            return False
    return True
