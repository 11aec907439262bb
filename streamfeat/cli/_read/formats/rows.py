"""The rows of a CSV file, one by one. This defines how a table is read; `blocks` only does it faster."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..._messages import note
from ..batch import BadRow, RawBatch
from ..text import Place, Text
from .hashes import Hashes
from .header import Header, quote_hint

MOST_COLUMNS = 1_000_000
TOO_WIDE = f"a row has more than {MOST_COLUMNS:,} columns"
UNDECODED = re.compile("[\udc80-\udcff]")  # what `surrogateescape` makes of bytes that are not UTF-8
_NO_QUOTES = "if quotes are just text, pass --no-quotes"
_LINES_OF_PROSE = 6  # fewer lines may each have a row's commas by chance


class Dialect(NamedTuple):
    delimiter: str  # a space stands for any run of spaces and tabs
    quote: str | None

    def count(self, line: str) -> int:
        """How many delimiters a line has, within quotes or not."""
        return (
            len(line.split(None, MOST_COLUMNS)) - 1 if self.delimiter == " " else line.count(self.delimiter)
        )

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting: Any = csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE
        if self.delimiter == " ":
            lines = (f"{line.strip()}\n".replace("\t", " ") for line in lines)
        # Without `strict`, a stray quote would swallow the rows after it unnoticed.
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=quoting,
            strict=True,
            skipinitialspace=True,
        )


class Rows:
    def __init__(self, text: Text, header: Header, dialect: Dialect) -> None:
        self.text, self.header, self.dialect = text, header, dialect
        options = text.reading.options
        # Not where the user has vouched for the quotes, or has been told.
        self.doubts_quotes = not options.quote_char and len(header.names) > 1
        self._comment = options.comment
        # A text may well start with a hashtag.
        is_text_first = any(header.places[name] == 0 for name in text.reading.wanted.named_by("--text"))
        self._hashes = (
            Hashes(text.reading.source.name) if options.comment is None and not is_text_first else None
        )
        self._taken: list[str] = []  # the lines of the row that is being read
        self._after_first = text.place  # where its first line ends
        self._may_wait = True
        # A quote that is still open at the end of a line before this one ends in the same fault. So the lines
        # that it swallowed are read twice at most, however many of them open a quote.
        self._doomed_until, self._fault = 0, ""

    @property
    def has_sample(self) -> bool:
        return self._hashes is None or self._hashes.has_sample

    @property
    def comment_mark(self) -> str | None:
        """What a row starts with if it may be a comment."""
        return "#" if self._hashes and not self._hashes.are_usual else self._comment

    def read(self, size: int) -> RawBatch:
        """The rows that start within `size` bytes. Once it has a row, it waits for no other."""
        text, header = self.text, self.header
        lines, rows, bad = [], [], []
        reader, first = self.dialect.reader(self._lines()), text.place
        while text.has_line and (start := text.place).offset < first.offset + size:
            line, self._may_wait = start.line + 1, start == first
            self._taken.clear()
            try:
                row = next(reader, [])
                if len(self._taken) > 1:
                    self._check_quote(line, row)
            except _MustWait:
                text.go_to(start)
                break
            except (csv.Error, _Malformed) as error:
                if fault := self._give_up(start, error):
                    bad.append(BadRow(line, fault))
                reader = self.dialect.reader(self._lines())
                continue
            if header.is_filler(row):
                continue
            if fault := self._fault_of(line, row):
                bad.append(BadRow(line, fault))
            else:
                lines.append(line)
                rows.append(row)
        return header.batch(lines, rows, bad)

    def hides_rows(self, lines: Sequence[str]) -> bool:
        """Whether the lines of one row look like rows that a stray quote has joined."""
        delimiter, between = self.dialect.delimiter, len(self.header.names) - 1
        if not all(self.dialect.count(line) == between or not line.strip() for line in lines):
            return False
        if delimiter == "\t" or len(lines) >= _LINES_OF_PROSE:
            return True
        # Prose has blank lines, and a space after a comma.
        return all(line.strip() and f"{delimiter} " not in f"{line.rstrip()} " for line in lines)

    def _lines(self) -> Iterator[str]:
        text, taken, width = self.text, self._taken, 0
        while True:
            if taken and not text.has_line and not self._may_wait:
                raise _MustWait
            if not (line := text.next_line().decode(errors="surrogateescape")):
                return
            if not taken:
                self._after_first, width = text.place, 0
                line = "\n" if self._comment and line.startswith(self._comment) else line
            elif len(taken) == 1 and text.line <= self._doomed_until:
                raise _Malformed(self._fault)
            taken.append(line)
            if (width := width + self.dialect.count(line)) >= MOST_COLUMNS:
                hint = f"; is a quote not closed? {_NO_QUOTES}" if len(taken) > 1 else ""
                raise _Malformed(TOO_WIDE + hint)
            yield line

    def _fault_of(self, line: int, row: list[str]) -> str:
        if not all(map(str.isascii, self._taken)) and any(map(UNDECODED.search, self._taken)):
            return self.text.reading.source.undecodable()
        has_hash = self._comment is None and self._taken[0].startswith("#")
        if len(row) != len(self.header.names) and (misfit := self.header.misfit(row)):
            return misfit + ("; if it is a comment, pass --comment '#'" if has_hash else quote_hint(row))
        return self._hashes.fault(line, row[0], has_hash) if self._hashes else ""

    def _check_quote(self, line: int, row: list[str]) -> None:
        is_misfit = bool(self.header.misfit(row))
        if not ((is_misfit or self.doubts_quotes) and self.hides_rows(self._taken)):
            return
        doubt = f"a quote runs to line {self.text.line}, over lines that look like rows; {_NO_QUOTES}"
        if is_misfit:
            raise _Malformed(doubt)
        if self.dialect.delimiter == "\t":  # prose holds commas too, but hardly tabs
            raise _Malformed(f"{doubt}, and if not, --quote-char '\"'")
        note(f"{self.text.reading.source.name}, line {line}: {doubt}")
        self.doubts_quotes = False

    def _give_up(self, start: Place, error: Exception) -> str:
        """The fault of the row's first line. Those that its quote swallowed are put back."""
        text, fault = self.text, str(error)
        if isinstance(error, csv.Error):
            if "end of data" in fault and text.may_be_cut:
                text.leave(start)
                return ""
            fault = f"a quote is not closed where its field ends ({error}); {_NO_QUOTES}"
        if text.line > self._doomed_until:
            self._doomed_until, self._fault = text.line, fault
        text.go_to(self._after_first)
        return fault


class _Malformed(Exception):
    """The row is too wide, or a stray quote has taken in the rows after it."""


class _MustWait(Exception):
    """The rest of a row has not been read yet."""
