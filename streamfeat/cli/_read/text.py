"""Pieces of UTF-8 as numbered lines, which a reader takes singly or in blocks, and may put back."""

from __future__ import annotations

import codecs
import os
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from .._messages import Failure, note
from .batch import RawBatch, Reading
from .content import LONGEST
from .positions import Cursor, Extent

BOM = codecs.BOM_UTF8  # files that were joined have one at the start of each part
_ENDING = re.compile(rb"\r\n?|\n")
_RECENTLY = 60  # seconds; a file that has been still for longer is taken to be finished


class Place(NamedTuple):
    offset: int
    line: int


class Text:
    """What has been taken stays held, and can be put back, until it is handed over in a batch."""

    def __init__(
        self, reading: Reading, pieces: Iterator[bytes], cursor: Cursor | None, unit: str = "line"
    ) -> None:
        self.reading, self.unit = reading, unit
        self.line = 0  # the number of the line that was taken last
        self.ends_its_lines = False  # whether its writer is known to, as a logger is
        self._pieces, self._cursor = pieces, cursor
        self._held = bytearray()
        self._first = 1  # the number of the first line that is held
        self._at = 0  # how much of what is held has been taken
        self._end = 0  # where its last whole line ends
        self._has_ended = False
        self._failure: Failure | None = None  # it waits until the lines before it have been taken
        # Whether more may be long in coming.
        self.is_live = reading.source.size is None or reading.options.follow

    @property
    def place(self) -> Place:
        return Place(self._at, self.line)

    def go_to(self, place: Place) -> None:
        self._at, self.line = place

    @property
    def has_line(self) -> bool:
        """Whether one can be taken without reading."""
        return self._at < self._end

    def next_line(self) -> bytes:
        """With its ending. At the end of the text it is empty."""
        if self._at == self._end and not self._read():
            return b""
        found = _ENDING.search(self._held, self._at, self._end)
        start, self._at = self._at, found.end() if found else self._end
        self.line += 1
        return bytes(self._held[start : self._at]).removeprefix(BOM) or b"\n"

    def block(self, size: int) -> bytes:
        """Whole lines of about `size` bytes, or those that have arrived. The caller moves past them."""
        while (not self.has_line or (not self.is_live and self._end - self._at < size)) and self._read():
            pass
        found = _ENDING.search(self._held, min(self._at + size, self._end), self._end)
        with memoryview(self._held) as held:
            return bytes(held[self._at : found.end() if found else self._end])

    def take(self, size: int, n_lines: int) -> range:
        """Move past so much of a block, and give the numbers of its lines."""
        self.go_to(Place(self._at + size, self.line + n_lines))
        return range(self.line - n_lines + 1, self.line + 1)

    def take_lines(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """Move past a block, and give each line with its number and without its ending."""
        lines = block.splitlines()
        if BOM[0] in block and BOM in block:  # one byte is much quicker to look for than three
            lines = [line.removeprefix(BOM) for line in lines]
        return zip(self.take(len(block), len(lines)), lines, strict=True)

    def resume(self) -> None:
        """Pass over the lines that the state holds. A header must have been read by now."""
        if self._cursor is None:
            return
        while (left := self._cursor.start - self._cursor.size - self._at) > 0 and (
            self.has_line or self._read()
        ):
            found = _ENDING.search(self._held, min(self._at + left, self._end) - 1, self._end)
            passed = self._held[self._at : found.end() if found else self._end]
            self.take(len(passed), len(passed.splitlines()))
            if passed[left:].strip():
                note(f"{self._where(self.line)} has grown since it was learned, and is not counted again")
            self.ends_its_lines |= len(passed) == left and passed.endswith(b"\n") and self._cursor.has_grown
            self._hand_over()

    def finish(self, batch: RawBatch) -> RawBatch:
        """Give the batch of all that has been taken its extent. A row that is cut short is left for later."""
        batch.unit = self.unit
        is_last_bad = batch.bad and batch.bad[-1].line == self.line
        is_open = self._cursor is not None and not (self.is_live or self.reading.is_finished)
        if is_last_bad and is_open and not self._held.endswith((b"\n", b"\r"), 0, self._at):
            batch.bad.pop()
            self.leave(Place(self._last_ending(0, self._at), self.line - 1))
        batch.extent = self._hand_over()
        return batch

    @property
    def may_be_cut(self) -> bool:
        """Whether the file has a position, and ends within a line that may still be being written."""
        if self._cursor is None or not self._has_ended or self._held.endswith((b"\n", b"\r")):
            return False
        if self.is_live or self.reading.is_finished:
            return False
        return time.time() - os.stat(self.reading.source.path).st_mtime < _RECENTLY

    def leave(self, place: Place) -> None:
        """End the text at this place. The next run reads on from there."""
        self.go_to(place)
        del self._held[self._at :]
        self._end = self._at
        note(f"{self._where(self.line + 1)} seems unfinished, and is left until it is complete and ended")

    def _hand_over(self) -> Extent | None:
        extent = None
        if self._cursor is not None:
            extent = self._cursor.pass_over(bytes(self._held[: self._at]), range(self._first, self.line + 1))
        del self._held[: self._at]
        self._at, self._end, self._first = 0, self._end - self._at, self.line + 1
        return extent

    def _read(self) -> bool:
        """Hold at least one more line, unless the text has ended."""
        held, end = self._held, self._end
        while self._end == end and not (self._has_ended or self._failure):
            searched = max(end, len(held) - 1)
            try:
                if len(held) - end >= LONGEST:
                    n_ahead = len(held[self._at : end].splitlines())
                    raise Failure(f"{self._where(self.line + n_ahead + 1)}: longer than {LONGEST:,} bytes")
                held += next(self._pieces)
            except StopIteration:
                self._has_ended = True
            except Failure as failure:
                self._failure = failure
            # A carriage return at the very end may yet be followed by its line feed.
            self._end = self._last_ending(searched, len(held) - held.endswith(b"\r")) or end
        if self._failure and not self.has_line:
            raise self._failure
        if self._end == end < len(held) and not self.has_line:  # the last line, which has no ending
            if self.ends_its_lines and self.may_be_cut and not self._is_learned(len(held)):
                self.leave(self.place)
            self._end = len(held)
        return self._end > end

    def _is_learned(self, offset: int) -> bool:
        return self._cursor is not None and self._cursor.size + offset <= self._cursor.start

    def _last_ending(self, start: int, stop: int) -> int:
        """The offset after it, or 0."""
        feed = self._held.rfind(b"\n", start, stop)
        return max(feed, self._held.rfind(b"\r", max(start, feed), stop)) + 1

    def _where(self, line: int) -> str:
        return f"{self.reading.source.name}, {self.unit} {line}"
