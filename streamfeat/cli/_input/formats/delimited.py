"""CSV and its kin: which delimiter a file uses, and where its rows start."""

from __future__ import annotations

import contextlib
import csv
import itertools
from collections.abc import Iterator

from ..._messages import Failure
from ..events import Batch
from ..reading import Reading, Record
from ..source import UNDECODED
from ..text import LONGEST_LINE, Text
from .header import TITLE_LINES, Candidate, Header, NoHeader, first_fit, numbered
from .rows import Dialect, Rows

_DELIMITERS = ",;\t|"
_RAREST_FIRST = "\t|;,"  # in running text
_NO_DELIMITER = "\x1f"
_HEADER_LINES = 10
_SAMPLE_ROWS, _SAMPLE_LINES = 20, 2000


def records(reading: Reading, text: Text) -> Iterator[Record | Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    options = reading.options
    quote = None if options.no_quotes else options.quote_char or '"'
    delimiters = options.delimiter or (_RAREST_FIRST if options.no_header else _DELIMITERS)
    dialects = [Dialect(delimiter, quote) for delimiter in delimiters if delimiter != quote]
    names, dialect = (_first_row if options.no_header else _header)(reading, _Preview(text), dialects)
    if len(names) == 1 and not options.delimiter:  # a spreadsheet does not quote the commas in one column
        dialect = dialect._replace(delimiter=_NO_DELIMITER)
    reading.delimiter = dialect.delimiter
    rows = Rows(reading, text, Header(reading, names), dialect)
    if reading.is_worth_batches:
        from . import blocks

        return blocks.records(rows)
    return rows.read()


class _Preview:
    """The first lines, to be read in several ways. Each is taken only when needed: a pipe may be slow."""

    def __init__(self, text: Text) -> None:
        self.text, self.first_line = text, text.line + 1
        self.lines: list[str] = []
        self._unread = iter(text)

    def rows(self, dialect: Dialect, start: int, most_lines: int) -> Iterator[list[str]]:
        """The rows from a line on, up to any that is malformed."""
        with contextlib.suppress(csv.Error):
            yield from dialect.reader(self._onward(start, most_lines))

    def _onward(self, start: int, most: int) -> Iterator[str]:
        for i in range(start, start + most):
            self.lines.extend(itertools.islice(self._unread, max(0, i + 1 - len(self.lines))))
            if i >= len(self.lines):
                return
            yield self.lines[i]


def _header(reading: Reading, preview: _Preview, dialects: list[Dialect]) -> tuple[list[str], Dialect]:
    """The header's names and dialect. The text is left at the line below it."""
    source = reading.source

    def candidates(line: int) -> list[Candidate]:
        found = [
            Candidate(line, [name.strip() for name in row], dialect.delimiter)
            for dialect in dialects
            for row in itertools.islice(preview.rows(dialect, line - preview.first_line, _HEADER_LINES), 1)
        ]
        return sorted(found, key=lambda candidate: -len(candidate.names))

    lines = range(preview.first_line, preview.first_line + TITLE_LINES)
    try:
        header = first_fit(map(candidates, lines), reading.wanted, source.name)
    except NoHeader:
        if UNDECODED in preview.lines[0]:
            raise Failure(f"{source.name}, line 1: {source.undecodable()}") from None
        raise
    preview.text.put_back(preview.lines[header.line - preview.first_line :])
    dialect = dialects[0]._replace(delimiter=header.delimiter)
    next(dialect.reader(preview.text))
    return header.names, dialect


def _first_row(reading: Reading, preview: _Preview, dialects: list[Dialect]) -> tuple[list[str], Dialect]:
    """With no header to go by, the delimiter is the one that gives the most rows the width of the first."""
    sample = 1 if reading.source.size is None else _SAMPLE_ROWS

    def widths(dialect: Dialect) -> list[int]:
        rows = (row for row in preview.rows(dialect, 0, _SAMPLE_LINES) if "".join(row).strip())
        found = [len(row) for row in itertools.islice(rows, sample)]
        # A stray quote in the first row is that row's fault, to be reported as such.
        return found or (widths(dialect._replace(quote=None)) if dialect.quote else [1])

    found = {dialect: widths(dialect) for dialect in dialects}
    dialect = max(found, key=lambda way: found[way].count(found[way][0]) * (found[way][0] > 1))
    preview.text.put_back(preview.lines)
    return numbered(found[dialect][0], reading.wanted, reading.source.name), dialect
