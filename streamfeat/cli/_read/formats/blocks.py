"""A block of a large CSV file, which pyarrow parses.

A block is taken only if `Rows` would find the same cells in it and have nothing to say. Any other is left to
be read row by row. So results and messages never depend on where blocks begin.

"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...._kernels.csv_rows import whole_rows
from ..batch import RawBatch
from ..text import BOM
from .rows import Rows

_PIECE = 1 << 19  # bytes that Arrow parses at once, in the cache
_GAPS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL"]  # among numbers
_POOL = pa.system_memory_pool()  # so that what a block frees serves the estimator next


def batch(rows: Rows, block: bytes) -> RawBatch | None:
    """The block's whole rows. If they are taken, the text is left at the line after them."""
    text, (delimiter, quote) = rows.text, rows.dialect
    # Arrow keeps the spaces before an unquoted text, which only a user's own pattern could match.
    if text.reading.wanted.own or text.reading.options.tokenizer_pattern or delimiter == " ":
        return None
    if not f"{delimiter}{quote}".isascii() or not _is_utf8(block) or _has_joint(block):
        return None
    layout = whole_rows(block, delimiter, quote)
    if not len(layout) or _has_comment(rows, block, layout) or _has_suspect_quote(rows, block, layout):
        return None
    end = int(layout["end"][-1])
    data, numbers = memoryview(block)[:end], text.reading.wanted.numbers.copy()
    if (columns := _parsed(rows, data, layout, numbers)) is None and numbers:
        text.reading.wanted.numbers.clear()
        columns = _parsed(rows, data, layout, set())
    if columns is None or _may_have_filler(rows, columns):
        return None
    lines = text.take(end, int(layout["last"][-1]) + 1)
    starts = lines if len(lines) == len(layout) else (layout["first"] + lines.start).tolist()
    return rows.header.batch_of_columns(starts, columns, [])


def _is_utf8(data: bytes) -> bool:
    """Arrow tells this several times as fast as Python decodes."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _has_comment(rows: Rows, block: bytes, layout: Any) -> bool:
    if not (mark := rows.comment_mark):
        return False
    return mark.encode()[0] in np.frombuffer(block, np.uint8)[layout["start"]]


def _has_joint(block: bytes) -> bool:
    """Whether a line starts with a byte-order mark. One byte is much quicker to look for than three."""
    if BOM[0] not in block or BOM not in block:
        return False
    return block.startswith(BOM) or b"\n" + BOM in block or b"\r" + BOM in block


def _has_suspect_quote(rows: Rows, block: bytes, layout: Any) -> bool:
    if not rows.doubts_quotes:
        return False
    suspects = layout[layout["frame"] == len(rows.header.names) - 1][["start", "end"]].tolist()
    each = ([line.decode() for line in block[start:end].splitlines(keepends=True)] for start, end in suspects)
    return any(map(rows.hides_rows, each))


def _parsed(rows: Rows, data: memoryview, layout: Any, numbers: set[str]) -> dict[str, Any] | None:
    """The wanted columns, or `None` if a row has the wrong width or one of the `numbers` holds text."""
    names = [str(place) for place in range(len(rows.header.names))]
    wanted = [names[place] for place in rows.header.places.values()]
    types = {
        names[place]: pa.float64() if name in numbers else pa.string()
        for name, place in rows.header.places.items()
    }
    if label := rows.text.reading.wanted.names.get("--label"):  # so that each distinct one is looked at once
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
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=types, include_columns=wanted, null_values=_GAPS
            ),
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
    texts = [name for name in columns if columns[name].type != pa.float64()]
    for name in sorted(texts, key=lambda name: columns[name].get_total_buffer_size()):
        cells = columns[name]
        places: Any = slice(None)
        if pa.types.is_dictionary(cells.type):
            cells, places = cells.dictionary, np.from_dlpack(cells.indices)
        fillers = ("", rows.header.names[rows.header.places[name]])
        suspects = suspects & np.array([cell.strip() in fillers for cell in cells.to_pylist()])[places]
        if not suspects.any():
            return False
    return True
