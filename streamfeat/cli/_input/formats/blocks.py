"""A large CSV file in blocks, which pyarrow parses.

A block is taken only if `Rows` would find the same cells in it and have nothing to say. Any other is given
back, to be read row by row. So results and messages never depend on where blocks begin.

"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .. import arrays
from ..events import Batch
from ..reading import BATCH_CHARACTERS, Record
from ..text import BOM
from .rows import Dialect, Rows

# Characters. Blocks grow while they are clean, so a stray fault costs few rows their speed.
_SMALLEST = 1 << 16
_LARGEST_OF_CELLS = 1 << 23  # gives each column of a wide table many values
# Each column of a batch costs as much as dozens of its cells, so a very wide table skips the small sizes.
_WIDE, _LARGEST_OF_WIDE = 500, 1 << 25
_PIECE = 1 << 19  # bytes that Arrow parses at once, in the cache
_LF, _CR = b"\n\r"


class _Layout(NamedTuple):
    """The whole rows at the start of a block."""

    edges: Any  # the offset where each of their lines starts, and then where the last one ends
    firsts: Any  # the index of each row's first line; empty lines are no rows
    lasts: Any


def records(rows: Rows) -> Iterator[Record | Batch]:
    size = _SMALLEST
    largest = _LARGEST_OF_CELLS if rows.reading.wanted.others else BATCH_CHARACTERS
    while block := rows.text.take(size, whole_lines=True):
        batch = _batch(rows, block)
        if batch is None:
            rows.text.restore(block)
            yield from rows.read(only_ahead=True)
            size = max(_SMALLEST, size // 8)
            continue
        if len(batch):
            yield batch
        size = _LARGEST_OF_WIDE if len(rows.header.places) > _WIDE else min(largest, 2 * size)


def _batch(rows: Rows, block: str) -> Batch | None:
    """The block's whole rows. If they are taken, the text is left at the line after them."""
    reading, text = rows.reading, rows.text
    if not f"{rows.dialect.delimiter}{rows.dialect.quote}".isascii() or reading.batch is None:
        return None
    if BOM in block and (block.startswith(BOM) or f"\n{BOM}" in block or f"\r{BOM}" in block):
        return None
    try:
        data = block.encode()
    except UnicodeEncodeError:  # it holds bytes that did not decode
        return None
    layout = _layout(data, rows.dialect)
    if layout is None or not len(layout.firsts) or _has_suspect_quote(rows, data, layout):
        return None
    end = int(layout.edges[-1])
    columns = _parsed(rows, memoryview(data)[:end], layout)
    if columns is None or _may_have_filler(rows, columns):
        return None
    batch = reading.batch(reading, columns, layout.firsts + text.line + 1)
    if batch is not None:
        text.line += len(layout.edges) - 1
        text.restore(data[end:].decode())
    return batch


def _layout(data: bytes, dialect: Dialect) -> _Layout | None:
    """It is `None` unless every quote is one that CSV's rules put there, since parsers differ on others."""
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == _LF)
    if b"\r" in data:
        returns = np.flatnonzero(codes == _CR)
        bare = returns[codes.take(returns + 1, mode="clip") != _LF]
        ends = np.sort(np.concatenate([ends, bare])) if len(bare) else ends
    lasts = np.arange(len(ends))
    if dialect.quote and dialect.quote.encode() in data:
        quotes = np.flatnonzero(codes == ord(dialect.quote))
        is_border = np.zeros(256, bool)
        is_border[[_LF, _CR, ord(dialect.delimiter), ord(dialect.quote)]] = True
        # Quotes open and close in turn; a doubled one closes and opens again. At an edge, each meets itself.
        outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
        if not is_border[codes.take(outside, mode="clip")].all():
            return None
        quotes_in_line = np.bincount(np.searchsorted(ends, quotes), minlength=len(ends))[: len(ends)]
        lasts = np.flatnonzero(np.cumsum(quotes_in_line) & 1 == 0)
    if not len(lasts):
        return None
    edges = np.concatenate([[0], ends[: lasts[-1] + 1] + 1])
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    openings = codes[edges[firsts]]
    is_row = (openings != _LF) & (openings != _CR)
    return _Layout(edges, firsts[is_row], lasts[is_row])


def _has_suspect_quote(rows: Rows, data: bytes, layout: _Layout) -> bool:
    if not rows.suspect_from:
        return False
    edges, delimiter = layout.edges, rows.dialect.delimiter.encode()
    suspects = np.flatnonzero(layout.lasts - layout.firsts + 1 >= rows.suspect_from)
    for side in (layout.firsts, layout.lasts):  # most rows are cleared by one of these two lines
        starts, ends = edges[side[suspects]].tolist(), edges[side[suspects] + 1].tolist()
        counts = np.fromiter(map(data.count, itertools.repeat(delimiter), starts, ends), int)
        suspects = suspects[counts == len(rows.header.names) - 1]
    return any(
        rows.are_rows((data[edges[i] : edges[i + 1]] for i in range(first, last + 1)), delimiter)
        for first, last in zip(layout.firsts[suspects], layout.lasts[suspects], strict=True)
    )


def _parsed(rows: Rows, data: memoryview, layout: _Layout) -> dict[str, Any] | None:
    """The wanted columns as strings, or `None` if a row has another width than the header."""
    names = [str(place) for place in range(len(rows.header.names))]
    wanted = [names[place] for place in rows.header.places.values()]
    types = dict.fromkeys(wanted, pa.string())
    if label := rows.reading.wanted.names.get("--label"):  # so that each distinct one is looked at once
        types[names[rows.header.places[label]]] = pa.dictionary(pa.int32(), pa.string())
    # To cut rows of several lines into pieces, Arrow would have to scan for quotes a second time.
    is_cut = len(data) > _PIECE and (layout.firsts == layout.lasts).all()
    piece = max(_PIECE, 64 * int(np.diff(layout.edges).max())) if is_cut else len(data)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=min(piece, len(data)) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=rows.dialect.delimiter, quote_char=rows.dialect.quote or False
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=wanted),
        )
    except pa.ArrowException:
        return None
    if len(table) != len(layout.firsts):
        return None
    columns = (column.chunk(0) for column in table.combine_chunks().columns)
    return dict(zip(rows.header.places, columns, strict=True))


def _may_have_filler(rows: Rows, columns: dict[str, Any]) -> bool:
    """Whether some row is empty or the header in every wanted column. The shortest mostly settles it."""
    suspects: Any = True
    for name in sorted(columns, key=lambda name: columns[name].nbytes):
        cells, places = arrays.distinct(columns[name])
        fillers = ("", rows.header.names[rows.header.places[name]])
        suspects = suspects & np.array([cell.strip() in fillers for cell in cells])[places]
        if not suspects.any():
            return False
    return True
