"""An open text as numbered lines, which a reader may look at and put back."""

from __future__ import annotations

import collections
import io
from collections.abc import Iterator, Sequence
from typing import TextIO

from .._messages import Failure

LONGEST_LINE = 100_000_000
BOM = "\ufeff"  # files that were joined have one at the start of each part
_GLANCE = 4096
_NOT_ASCII = bytes(range(128, 256))


class Text:
    """It never reads further than it is asked to, since a pipe may be slow."""

    def __init__(self, stream: TextIO, name: str, *, is_utf8_file: bool) -> None:
        self.line = 0  # the number of the line that was handed out last
        self._stream, self._name, self._is_utf8_file = stream, name, is_utf8_file
        self._ahead: collections.deque[str] = collections.deque()
        self._begun = ""  # the start of the line that the stream is in

    def __iter__(self) -> Iterator[str]:
        """Each line with its ending."""
        ahead = self._ahead
        while line := ahead.popleft() if ahead else self._rest_of_line():
            self.line += 1
            yield line.removeprefix(BOM)

    def opening(self) -> str:
        """How the first line that is not blank starts. Call this first."""
        while piece := self._stream.readline(_GLANCE):
            if piece.startswith("PAR1\x15"):
                raise Failure(f"{self._name} seems to be Parquet; pass --input-format parquet")
            if piece.count("\0") > 1:
                raise Failure(f"{self._name} is not text, or needs an encoding such as --encoding utf-16-le")
            if piece.endswith(("\r", "\n")):
                self._ahead.append(self._begun + piece)
                self._begun = ""
            else:
                self._begun += piece
            if start := piece.removeprefix(BOM).strip():
                return start
            if len(self._ahead) + len(self._begun) > _GLANCE:  # blanks take no memory
                self.line, self._begun = self.line + len(self._ahead), ""
                self._ahead.clear()
        return ""

    @property
    def has_lines_ahead(self) -> bool:
        return bool(self._ahead)

    def put_back(self, lines: Sequence[str]) -> None:
        self._ahead.extendleft(reversed(lines))
        self.line -= len(lines)

    def take(self, size: int) -> str:
        """What is ahead, and `size` characters more. The caller counts its lines."""
        pieces = [*self._ahead, self._begun, self._stream.read(size)]
        self._ahead.clear()
        self._begun = ""
        return "".join(pieces)

    def take_lines(self, size: int) -> bytes:
        """The same up to the end of a line, as UTF-8 that is yet to be checked. It can be restored."""
        stream, data = self._stream, b""
        # Seeking hands back to the file what was decoded in advance, except just after a bare CR.
        if self._is_utf8_file and (place := stream.seek(stream.tell())) == stream.buffer.tell():
            data, size = stream.buffer.read(size).rstrip(_NOT_ASCII), 0  # so that no character is cut
            stream.seek(place + len(data))
        before, after = (
            text.encode(errors="surrogatepass") for text in (self.take(size), self._rest_of_line())
        )
        return b"".join([before, data, after])

    def restore(self, taken: bytes) -> None:
        self._ahead.extend(io.TextIOWrapper(io.BytesIO(taken), "utf-8", self._stream.errors, newline=""))

    def _rest_of_line(self) -> str:
        line, self._begun = self._begun + self._stream.readline(LONGEST_LINE), ""
        if len(line) >= LONGEST_LINE:
            raise Failure(f"{self._name}, line {self.line + 1}: longer than {LONGEST_LINE:,} characters")
        return line
