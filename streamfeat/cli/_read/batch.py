"""What the reader of each format is given, and what it gives."""

from __future__ import annotations

import bisect
import dataclasses
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from .names import Wanted
from .options import ReadOptions
from .positions import Cursor, Extent, Positions
from .source import Source


class BadRow(NamedTuple):
    line: int
    reason: str


@dataclasses.dataclass
class RawBatch:
    """Successive rows of one input, as columns of values that are yet to be interpreted."""

    source: str
    lines: Sequence[int]  # where each row starts, ascending
    # A list or an Arrow array for each wanted name, and with `Wanted.others` for the rest of a table.
    # A list has `ABSENT` where a record lacks the key.
    columns: dict[str, Any]
    bad: list[BadRow] = dataclasses.field(default_factory=list)  # ascending, and not among `lines`
    # With `Wanted.others`, where rows have no fixed columns: each row's remaining fields, flattened.
    others: list[dict[str, Any]] | None = None
    # The rows as they stood, with `Wanted.own` and wherever a key can be absent.
    records: Sequence[dict[str, Any]] | None = None
    categories: Collection[str] = ()  # the columns that the file itself declares to be categories
    delimiter: str | None = None  # it hints at the decimal mark
    has_header: bool = False
    unit: str = "line"  # what `lines` counts
    paths: Sequence[str] = ()  # a folder's files, in which case `lines` are indexes of these
    extent: Extent | None = None  # for `Positions`

    def __len__(self) -> int:
        return len(self.lines)

    def line_after(self, line: int) -> int | None:
        """Where the next row starts, be it good or bad. A row may have several lines."""
        after = bisect.bisect_right(self.lines, line)
        later = [*self.lines[after : after + 1], *(row.line for row in self.bad if row.line > line)]
        return min(later, default=None)

    def place(self, line: int) -> str:
        """Where a row is, in the terms of its file."""
        return self.paths[line] if self.paths else f"{self.source}, {self.unit} {line}"


@dataclasses.dataclass
class Reading:
    """One pass over one source."""

    source: Source
    wanted: Wanted
    options: ReadOptions
    positions: Positions | None
    is_finished: bool = False  # whether nothing will be added to it, as to a log that has been rotated
    is_resumed: bool = False  # whether some of it has been found to be in the state already

    def cursor(self, content: Callable[[], Iterable[bytes]]) -> Cursor | None:
        """Where to go on in a file, given a way to read its content once more. A pipe has no position."""
        if self.positions is None or self.source.size is None:
            return None
        cursor = self.positions.claim(content, self.source.size)
        self.is_resumed |= cursor.start > 0
        return cursor
