"""Which row of a table is its header, and what that says of the rows below."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..._messages import Failure, counted, listed, note
from ..batch import BadRow, RawBatch, Reading
from ..names import Wanted, matching, unknown

TITLE_LINES = 100
NO_HEADER = "if the first row is data, pass --no-header and name the columns 1, 2, ..."
_MOST_UNDERSCORES = 5  # further repeats are numbered, or their names would take quadratic space
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Candidate(NamedTuple):
    """One way to read a row that may be the header."""

    line: int
    names: list[str]
    delimiter: str = ""


class NoHeader(Failure):
    """No row holds the wanted columns."""


class Header:
    def __init__(self, reading: Reading, names: list[str], delimiter: str | None = None) -> None:
        self._source, self._delimiter = reading.source.name, delimiter
        self.names = names
        self.places = reading.wanted.places(names, self._source)
        self._is_written = not reading.options.no_header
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

    def batch(self, lines: Sequence[int], rows: Sequence[Sequence[Any]], bad: list[BadRow]) -> RawBatch:
        columns = {name: [row[place] for row in rows] for name, place in self.places.items()}
        batch = self.batch_of_columns(lines, columns, bad)
        if (names := self._own_names) is not None:
            batch.records = [
                {name: cell for name, cell in zip(names, row, strict=False) if name} for row in rows
            ]
        return batch

    def batch_of_columns(self, lines: Sequence[int], columns: dict[str, Any], bad: list[BadRow]) -> RawBatch:
        return RawBatch(
            self._source, lines, columns, bad, delimiter=self._delimiter, has_header=self._is_written
        )


def _distinct(names: list[str]) -> list[str]:
    """A join exports a name twice. Later columns become `_a`, `__a` and so on, so that each cell is kept."""
    distinct, taken = [], set(names)
    repeats: collections.Counter[str] = collections.Counter()
    for name in names:
        other = name
        while name and repeats[name] and other in taken:
            other = "_" * n + name if (n := repeats[name]) <= _MOST_UNDERSCORES else f"_{name}_{n}"
            repeats[name] += 1
        repeats[name] = repeats[name] or 1
        taken.add(other)
        distinct.append(other)
    return distinct


def first_fit(rows: Iterable[list[Candidate]], wanted: Wanted, source: str, unit: str) -> Candidate:
    """The first candidate that holds the wanted columns. Each row's likeliest comes first."""
    above: list[list[str]] = []
    for candidates in rows:
        for candidate in candidates:
            if not wanted.lacking(candidate.names) and len(candidate.names) > wanted.others:
                _doubt(candidate.names, above, wanted, f"{source}, {unit} {candidate.line}")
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


def _doubt(header: list[str], above: list[list[str]], wanted: Wanted, place: str) -> None:
    """A name that is a number may be meant as a position, and have met a cell of data by chance."""
    names = [name for name in header if name]
    numbers = [name for name in wanted.names.values() if NUMBER.fullmatch(name)]
    is_numbered = any(names == [str(i + first) for i in range(len(names))] for first in (0, 1))
    if not numbers or (is_numbered and not above):
        return
    where = f"{place} ({listed(names, 5)})"
    if len(matching(numbers[0], names)) > 1 or any(sum(map(bool, row)) >= len(names) for row in above):
        raise Failure(f"{where} has {listed(numbers)} but does not look like a header; {NO_HEADER}")
    note(f"took {where} as the header; {NO_HEADER}")
