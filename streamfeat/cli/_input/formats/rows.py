"""The rows of a CSV file, one by one. This defines how a table is read; `blocks` only does it faster."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from typing import Any, AnyStr, NamedTuple

from ..._messages import note
from ..reading import Reading, Record
from ..source import UNDECODED
from ..tally import place
from ..text import Text
from .header import Header, quote_hint

_NO_QUOTES = "if quotes are just text, pass --no-quotes"
# So many lines of one row, each with as many delimiters as a row has, suggest a stray quote. Commas come in
# running text, so it takes more of them, and the row is only reported.
_SUSPECT_WITH_TABS, _SUSPECT_OTHERWISE = 2, 6


class Dialect(NamedTuple):
    delimiter: str
    quote: str | None

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting: Any = csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE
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
    def __init__(self, reading: Reading, text: Text, header: Header, dialect: Dialect) -> None:
        self.reading, self.text, self.header, self.dialect = reading, text, header, dialect
        # How many lines make a row suspect. It is 0 where the user has vouched for the quotes, or been told.
        self.suspect_from = _SUSPECT_WITH_TABS if dialect.delimiter == "\t" else _SUSPECT_OTHERWISE
        if reading.options.quote_char or len(header.names) == 1:
            self.suspect_from = 0
        self._taken: list[str] = []  # the lines of the row that is being read
        # A quote that is still open at the end of a line before this one ends in the same fault. So the lines
        # that it swallowed are read twice at most, however many of them open a quote.
        self._doomed_until = 0
        self._fault = ""

    def read(self, *, only_ahead: bool = False) -> Iterator[Record]:
        """To the end of the text, or only of the lines that were put back."""
        reading, text, header, taken = self.reading, self.text, self.header, self._taken
        reader = self.dialect.reader(self._lines())
        while not only_ahead or text.has_lines_ahead:
            line = text.line + 1
            taken.clear()
            try:
                row = next(reader, None)
                if row is None:
                    return
                if len(taken) > 1:
                    self._check_quote(line, row)
            except (csv.Error, _Swallowed) as error:
                self._give_up(line, error)
                reader = self.dialect.reader(self._lines())
                continue
            if UNDECODED in "".join(row):
                reading.reject(line, reading.source.undecodable())
            elif header.is_filler(row):
                continue
            elif len(row) != len(header.names) and (misfit := header.misfit(row)):
                reading.reject(line, misfit + quote_hint(row))
            else:
                yield header.record(line, row)

    def are_rows(self, lines: Iterable[AnyStr], delimiter: AnyStr) -> bool:
        """Whether each of the lines would make a row by itself."""
        between = len(self.header.names) - 1
        return all(line.count(delimiter) == between or not line.strip() for line in lines)

    def _lines(self) -> Iterator[str]:
        text, taken = self.text, self._taken
        for line in text:
            taken.append(line)
            if len(taken) == 2 and text.line <= self._doomed_until:
                raise _Swallowed(self._fault)
            yield line

    def _check_quote(self, line: int, row: list[str]) -> None:
        is_misfit = bool(self.header.misfit(row))
        is_suspect = is_misfit or len(self._taken) >= self.suspect_from > 0
        if not (is_suspect and self.are_rows(self._taken, self.dialect.delimiter)):
            return
        doubt = f"a quote runs to line {self.text.line}, over lines that look like rows; {_NO_QUOTES}"
        if is_misfit:
            raise _Swallowed(doubt)
        if self.dialect.delimiter == "\t":
            raise _Swallowed(f"{doubt}, and if not, --quote-char '\"'")
        note(f"{place(self.reading.source.name, line)}: {doubt}")
        self.suspect_from = 0

    def _give_up(self, line: int, error: Exception) -> None:
        """Reject the row's first line, and put back those that its quote swallowed."""
        fault = str(error)
        if isinstance(error, csv.Error):
            fault = f"a quote is not closed where its field ends ({error}); {_NO_QUOTES}"
        self.reading.reject(line, fault)
        if self.text.line > self._doomed_until:
            self._doomed_until, self._fault = self.text.line, fault
        self.text.put_back(self._taken[1:])


class _Swallowed(Exception):
    """A stray quote has taken in the rows after it."""
