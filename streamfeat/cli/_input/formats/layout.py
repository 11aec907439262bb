"""Where the rows of a block of CSV lie, and on which lines, which Arrow's parser does not tell."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

import numpy as np

from .marks import Marks
from .rows import Dialect


@dataclasses.dataclass
class Layout:
    """The whole rows at the start of a block. Empty lines are no rows."""

    starts: Any  # the offset of each row
    ends: Any  # the offset after its line ending
    firsts: Any  # the index of its first line
    lasts: Any
    _breaks: Marks  # the last byte of each line
    _delimiters: Marks | None  # they are looked for only among quotes

    @classmethod
    def of(cls, data: bytes, dialect: Dialect) -> Self | None:
        """`None` without a row, or with a quote against CSV's rules, since parsers differ on those."""
        feeds = breaks = endings = Marks.of("\n", data)
        if b"\r" in data:
            endings = feeds | Marks.of("\r", data)
            breaks = feeds | (endings - feeds.previous())
        row_breaks, delimiters = breaks, None
        if dialect.quote and ord(dialect.quote) in data:
            quotes, delimiters = Marks.of(dialect.quote, data), Marks.of(dialect.delimiter, data)
            # Quotes open and close in turn; a doubled one closes and opens again.
            quoted = quotes.spans()
            outside = (quotes & quoted).previous() | (quotes - quoted).next()
            if ((outside - (endings | delimiters | quotes)).places() < len(data)).any():
                return None
            row_breaks = breaks - quoted
        edges = np.concatenate([[0], row_breaks.places() + 1])
        lines = breaks.count_before(edges)
        openings = np.frombuffer(data, np.uint8)[edges[:-1]]
        rows = np.flatnonzero((openings != ord("\n")) & (openings != ord("\r")))
        if not len(rows):
            return None
        return cls(edges[rows], edges[rows + 1], lines[rows], lines[rows + 1] - 1, breaks, delimiters)

    def framed(self, least_lines: int, n_delimiters: int) -> list[slice]:
        """The rows of so many lines, two or more, whose first and last lines both have so many delimiters."""
        rows = np.flatnonzero(self.lasts - self.firsts + 1 >= least_lines)
        if self._delimiters is None or not len(rows):
            return []
        before, ends_of = self._delimiters.count_before, self._breaks.nth
        rows = rows[before(ends_of(self.firsts[rows])) - before(self.starts[rows]) == n_delimiters]
        rows = rows[before(self.ends[rows]) - before(ends_of(self.lasts[rows] - 1)) == n_delimiters]
        return list(map(slice, self.starts[rows].tolist(), self.ends[rows].tolist()))
