"""Which row of a table is its header, and what that says of the rows below."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..._messages import Failure, counted, listed, note
from ..names import Wanted, matching, unknown
from ..reading import Reading, Record
from ..source import UNDECODED
from ..tally import place

TITLE_LINES = 100
NO_HEADER = "if the first row is data, pass --no-header and name the columns 1, 2, ..."

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Candidate(NamedTuple):
    """One way to read a row that may be the header."""

    line: int
    names: list[str]
    delimiter: str = ""


class NoHeader(Failure):
    """No row holds the wanted columns."""


class Header:
    def __init__(self, reading: Reading, names: list[str]) -> None:
        self._source = reading.source.name
        if any(UNDECODED in name for name in names):
            raise Failure(f"{self._source}, in the header: {reading.source.undecodable()}")
        self.names = names
        self.places = reading.wanted.places(names, self._source)
        self._is_written = reading.has_header = not reading.options.no_header
        self._least = max(i for i, name in enumerate(names) if name) + 1
        self._own_names = _distinct(names) if reading.wanted.own else None

    def is_filler(self, cells: Sequence[str]) -> bool:
        """Whether the row is empty, or repeats the header, as files do that were joined."""
        first = cells[0].strip() if cells else ""
        if first and first != self.names[0]:
            return False
        stripped = [cell.strip() for cell in cells]
        return not any(stripped) or (self._is_written and stripped == self.names)

    def misfit(self, cells: Sequence[str]) -> str:
        """What is wrong with the row's width, if anything."""
        width = len(self.names)
        if len(cells) < self._least or (len(cells) > width and "".join(cells[width:]).strip()):
            first = "header" if self._is_written else "first row"
            return f"{counted(len(cells), 'field')} where the {first} has {width}"
        return ""

    def record(self, line: int, row: Sequence[Any]) -> Record:
        own = None
        if self._own_names is not None:
            own = {name: cell for name, cell in zip(self._own_names, row, strict=False) if name}
        return self._source, line, {name: row[place] for name, place in self.places.items()}, own


def _distinct(names: list[str]) -> list[str]:
    """A join exports a name twice. The later column gets an underscore, so that both cells are kept."""
    distinct, seen, taken = list(names), set(), set(names)
    for i, name in enumerate(names):
        while name and name in seen and distinct[i] in taken:
            distinct[i] = f"_{distinct[i]}"
        seen.add(name)
        taken.add(distinct[i])
    return distinct


def first_fit(rows: Iterable[list[Candidate]], wanted: Wanted, source: str) -> Candidate:
    """The first candidate that holds the wanted columns. Each row's likeliest comes first."""
    above: list[list[str]] = []
    for candidates in rows:
        for candidate in candidates:
            if not wanted.lacking(candidate.names) and len(candidate.names) > wanted.others:
                _doubt(candidate, above, wanted, source)
                return candidate
        above.extend(candidate.names for candidate in candidates[:1] if any(candidate.names))
    widths = [len(names) for names in above]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    likely = min(above, key=lambda names: (len(wanted.lacking(names)), len(names) != usual), default=[])
    lacking = wanted.lacking(likely)
    if not lacking:
        raise NoHeader(f"{source} has no column but the label; is a --delimiter needed?")
    raise NoHeader(f"{unknown(source, lacking, likely)}{quote_hint(likely) or f'; {NO_HEADER}'}")


def numbered(width: int, wanted: Wanted, source: str) -> list[str]:
    """The names of a table without a header."""
    names = [str(number) for number in range(1, width + 1)]
    if lacking := wanted.lacking(names):
        raise NoHeader(unknown(source, lacking, names))
    return names


def quote_hint(cells: Iterable[str]) -> str:
    is_quoted = any(cell.startswith("'") for cell in cells)
    return '; if cells are in single quotes, pass --quote-char "\'"' if is_quoted else ""


def _doubt(header: Candidate, above: list[list[str]], wanted: Wanted, source: str) -> None:
    """A name that is a number may be meant as a position, and have met a cell of data by chance."""
    names = [name for name in header.names if name]
    numbers = [name for name in wanted.names.values() if _NUMBER.fullmatch(name)]
    is_numbered = any(names == [str(i + first) for i in range(len(names))] for first in (0, 1))
    if not numbers or (is_numbered and not above):
        return
    where = f"{place(source, header.line)} ({listed(names, 5)})"
    if len(matching(numbers[0], names)) > 1 or any(sum(map(bool, row)) >= len(names) for row in above):
        raise Failure(f"{where} has {listed(numbers)} but does not look like a header; {NO_HEADER}")
    note(f"took {where} as the header; {NO_HEADER}")
