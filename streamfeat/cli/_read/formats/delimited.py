"""CSV and its kin: which delimiter a file uses, where its rows start, and who parses them."""

from __future__ import annotations

import contextlib
import csv
import itertools
from collections.abc import Iterator

from ..._messages import Failure, note
from ..batch import RawBatch
from ..content import LONGEST
from ..text import Place, Text
from .header import TITLE_LINES, Candidate, Header, NoHeader, first_fit, numbered
from .rows import MOST_COLUMNS, TOO_WIDE, UNDECODED, Dialect, Rows

_DELIMITERS = ",;\t|"
_RAREST_FIRST = "\t|;,"  # in running text
_NO_DELIMITER = "\x1f"
_HEADER_LINES = 10
_SAMPLE_ROWS, _SAMPLE_LINES = 20, 2000
# The rest are bytes.
_LARGEST_PREVIEW = 1 << 23
_WORTH_ARROW = 1 << 19  # less is read in less time than pyarrow takes to load
# Blocks grow while they are clean, and slowly after a fault, so that faults cost few rows their speed.
_SMALLEST, _FIRST_GROWTH = 1 << 16, 8
_LARGEST_OF_TEXT = 1 << 22  # with more, fresh memory costs what the larger batch saves
_LARGEST_OF_CELLS = 1 << 23
_PER_COLUMN = 1 << 12  # each column of a batch costs as much as hundreds of its cells
_MOST_FOR_ARROW = 10_000  # columns; it takes 20 KB for each


def batches(text: Text) -> Iterator[RawBatch]:
    rows = _rows(text)
    text.resume()
    reading, n_columns = text.reading, len(rows.header.places)
    largest = _LARGEST_OF_CELLS if reading.wanted.others else _LARGEST_OF_TEXT
    size, growth, passed = _SMALLEST, _FIRST_GROWTH, 0
    while block := text.block(size):
        batch, passed = None, passed + len(block)
        is_worth = (
            max(passed, reading.source.size or 0) >= _WORTH_ARROW
            and _SMALLEST // 4 <= len(block) < 4 * largest
        )
        if len(rows.header.names) > _MOST_FOR_ARROW:
            size = largest
        elif is_worth and rows.has_sample:
            from . import blocks

            if (batch := blocks.batch(rows, block)) is None:
                size, growth = max(_SMALLEST, size // 8), 2
            else:
                size = min(largest, max(growth * size, _PER_COLUMN * n_columns))
        yield text.finish(rows.read(len(block)) if batch is None else batch)


def _rows(text: Text) -> Rows:
    """The text is left at the first row of data."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST))
    reading = text.reading
    options = reading.options
    quote = None if options.no_quotes else options.quote_char or '"'
    delimiters = options.delimiter or (_RAREST_FIRST if options.no_header else _DELIMITERS)
    dialects = [Dialect(delimiter, quote) for delimiter in delimiters if delimiter != quote]
    if not options.delimiter and reading.wanted.others:  # a text has spaces anyway
        dialects.append(Dialect(" ", quote))
    names, dialect = (_first_row if options.no_header else _header)(_Preview(text, dialects), dialects)
    if len(names) == 1 and not options.delimiter:  # a spreadsheet does not quote the commas in one column
        dialect = dialect._replace(delimiter=_NO_DELIMITER)
    return Rows(text, Header(reading, names, dialect.delimiter), dialect)


class _Preview:
    """The next lines, to be read in several ways. Each is taken only when needed: a pipe may be slow."""

    def __init__(self, text: Text, dialects: list[Dialect]) -> None:
        self.text, self._dialects = text, dialects
        self.lines: list[str] = []
        self.places: list[Place] = [text.place]  # where each line starts, and where the last ends
        self.n_read = 0  # how many of them the last row reached
        self._is_full = False

    def rows(self, dialect: Dialect, start: int, most_lines: int) -> Iterator[list[str]]:
        """The rows from a line on, up to any that is malformed."""
        with contextlib.suppress(csv.Error):
            yield from dialect.reader(self._onward(start, most_lines))

    def sample(self, dialect: Dialect, start: int) -> list[list[str]]:
        rows = (row for row in self.rows(dialect, start, _SAMPLE_LINES) if "".join(row).strip())
        first = list(itertools.islice(rows, 1))
        while first and len(first) < _SAMPLE_ROWS and self._is_at_hand() and (row := next(rows, None)):
            first.append(row)
        return first

    def _is_at_hand(self) -> bool:
        return not self.text.is_live or self.n_read < len(self.lines) or self.text.has_line

    def _onward(self, start: int, most: int) -> Iterator[str]:
        for i in range(start, start + most):
            while i >= len(self.lines):
                if self._is_full or not self._take():
                    return
            self.n_read = i + 1
            yield self.lines[i]

    def _take(self) -> bool:
        text = self.text
        if not (line := text.next_line().decode(errors="surrogateescape")):
            return False
        if len(line) >= MOST_COLUMNS and max(way.count(line) for way in self._dialects) >= MOST_COLUMNS:
            if not self.lines:
                raise Failure(f"{text.reading.source.name}, line 1: {TOO_WIDE}")
            text.go_to(self.places[-1])
            self._is_full = True
            return False
        comment = text.reading.options.comment
        self.lines.append("\n" if comment and line.startswith(comment) else line)
        self.places.append(text.place)
        self._is_full = text.place.offset >= _LARGEST_PREVIEW
        return True


def _header(preview: _Preview, dialects: list[Dialect]) -> tuple[list[str], Dialect]:
    text = preview.text
    source = text.reading.source

    def candidates(line: int) -> list[Candidate]:
        found = [
            Candidate(line, [name.strip() for name in row], dialect.delimiter)
            for dialect in dialects
            if dialect.delimiter != " " or len(dialects) == 1
            for row in itertools.islice(preview.rows(dialect, line - 1, _HEADER_LINES), 1)
        ]
        return sorted(found, key=lambda candidate: -len(candidate.names))

    try:
        header = first_fit(
            map(candidates, range(1, TITLE_LINES + 1)), text.reading.wanted, source.name, "line"
        )
    except NoHeader:
        if preview.lines and UNDECODED.search(preview.lines[0]):
            raise Failure(f"{source.name}, line 1: {source.undecodable()}") from None
        if len(dialects) > 1 and dialects[-1].delimiter == " " and _is_even(preview.sample(dialects[-1], 0)):
            return _header(preview, dialects[-1:])
        raise
    if any(map(UNDECODED.search, header.names)):
        raise Failure(f"{source.name}, in the header: {source.undecodable()}")
    dialect = dialects[0]._replace(delimiter=header.delimiter)
    next(preview.rows(dialect, header.line - 1, _HEADER_LINES))
    below, names = preview.n_read, header.names
    if len(names) > 1 and _has_row_names(preview, dialect, below, len(names)):
        note(f"reading the first cell of each row of {source.name} as the row's name, as R writes it")
        names = ["", *names]
    text.go_to(preview.places[below])
    return names, dialect


def _is_even(rows: list[list[str]]) -> bool:
    """Whether the rows below the first are of one width, which is the first's but for a row's name."""
    widths = {len(row) - len(rows[0]) for row in rows[1:]}
    return widths in ({0}, {1}) and len(rows[0]) > 1


def _has_row_names(preview: _Preview, dialect: Dialect, below: int, width: int) -> bool:
    """R's `write.table` gives them no place in the header. An unquoted comma also adds a cell, so be wary."""
    rows = preview.sample(dialect, below)
    if not rows or any(len(row) != width + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    are_quoted = all(line.startswith('"') for line in preview.lines[below - 1 : below + 1])
    are_counted = len(names) > 1 and names == [str(i + 1) for i in range(len(names))]
    return len(set(names)) == len(names) and (are_quoted or are_counted or dialect.delimiter == "\t")


def _first_row(preview: _Preview, dialects: list[Dialect]) -> tuple[list[str], Dialect]:
    """With no header to go by, the delimiter is the one that gives the most rows the width of the first."""

    def widths(dialect: Dialect) -> list[int]:
        # A stray quote in the first row is that row's fault, to be reported as such.
        found = list(map(len, preview.sample(dialect, 0)))
        return found or (widths(dialect._replace(quote=None)) if dialect.quote else [1])

    found = {dialect: widths(dialect) for dialect in dialects}
    split = [way for way in found if found[way][0] > 1] or dialects[:1]
    split = [way for way in split if way.delimiter != " "] or split
    dialect = max(split, key=lambda way: found[way].count(found[way][0]))
    preview.text.go_to(preview.places[0])
    reading = preview.text.reading
    return numbered(found[dialect][0], reading.wanted, reading.source.name), dialect
