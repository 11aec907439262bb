"""A file or standard input as numbered lines of text."""

from __future__ import annotations

import codecs
import contextlib
import errno
import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO, Any

from .._messages import Failure, note

# Bytes that do not decode become this lone surrogate, which no decoded text holds. A decoder that raised
# would do so a buffer ahead of the line at fault.
UNDECODED = "\udfff"
codecs.register_error("streamfeat", lambda error: (UNDECODED, error.end))

LONGEST_LINE = 100_000_000
_HEAD = 1 << 19
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_NOT_TEXT = {".xlsx", ".xls", ".ods", ".parquet", ".pdf", ".docx", ".zip", ".bz2", ".xz", ".zst"}


class Source:
    """One input. It is checked when made, so that a wrong name is reported before any work is done."""

    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        self.is_stdin = path == "-"
        self.name = "standard input" if self.is_stdin else path
        self.suffix = PurePath(path.lower().removesuffix(".gz")).suffix
        self.size: int | None = None  # a pipe has none
        self.line = 0
        self._file: IO[bytes] | None = None
        self._skipped = 0
        if self.is_stdin:
            if sys.stdin is None:
                raise Failure("standard input is closed")
            self.encoding = encoding or "utf-8"
            return
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise IsADirectoryError(errno.EISDIR, "is a folder; name the files in it", path)
        if self.suffix in _NOT_TEXT:
            raise Failure(f"{path}: cannot read {self.suffix} files; save it as CSV, JSON Lines or text")
        if stat.S_ISREG(status.st_mode):
            self.size = status.st_size

    def done(self) -> int:
        """How many bytes of a regular file have been read. Any thread may ask."""
        try:
            return self._file.tell() if self._file else self._skipped
        except (ValueError, OSError):  # it has been closed
            return self.size or 0

    def skip(self) -> None:
        """Count the file as read, since another process has read it."""
        self._skipped = self.size or 0

    def undecodable(self) -> str:
        return f"it is not {self.encoding} text; name the file's encoding, as in --encoding cp1252"

    def lines(self) -> Iterator[str]:
        """Each line with its ending, as soon as it is there."""
        try:
            with contextlib.ExitStack() as stack:
                read = self._open(stack).readline
                while line := read(LONGEST_LINE):
                    self.line += 1
                    if len(line) == LONGEST_LINE:
                        raise Failure(
                            f"{self.name}, line {self.line}: longer than {LONGEST_LINE:,} characters"
                        )
                    if self.line == 1:
                        line = self._first(line)
                    yield line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise Failure(f"{self.name}: the gzip data is damaged or cut short ({error})") from None
        except UnicodeError:  # UTF-16 without a byte-order mark
            raise Failure(f"{self.name}, line {self.line + 1}: {self.undecodable()}") from None

    def _open(self, stack: contextlib.ExitStack) -> io.TextIOWrapper:
        data: Any
        if self.is_stdin:
            data = sys.stdin.buffer
        else:
            self._file = raw = stack.enter_context(io.FileIO(self.path))
            data = io.BufferedReader(raw, _HEAD)
        if data.peek(2).startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=data)
            data = data if self.encoding else io.BufferedReader(data, _HEAD)
        if self.encoding is None:
            self.encoding = self._encoding_of(data.peek(_HEAD))
        text = io.TextIOWrapper(data, self.encoding, errors="streamfeat", newline="")
        stack.callback(text.detach)  # standard input is not ours to close
        return text

    def _encoding_of(self, head: bytes) -> str:
        import charset_normalizer

        if len(head) == _HEAD or self.size is None:
            # In all four encodings, a character ends after an even number of bytes if the last is this low.
            head = head[: next((i for i in range(len(head) & ~1, 0, -2) if head[i - 1] < 0x30), 0)]
        matches = charset_normalizer.from_bytes(
            head, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
        )
        best = matches.best()
        # Text is not valid UTF-8 by chance, whichever reading looks more like a language.
        if best is None or any("utf_8" in match.could_be_from_charset for match in matches):
            return "utf-8"
        name = best.encoding.replace("_", "-")
        note(f"reading {self.name} as {name}; if that is wrong, pass --encoding")
        return name

    def _first(self, line: str) -> str:
        if line.count("\0") > 1:
            raise Failure(f"{self.name} is not text, or needs an encoding such as --encoding utf-16-le")
        return line.removeprefix("\ufeff")
