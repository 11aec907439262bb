"""One input: a file, a folder or standard input."""

from __future__ import annotations

import codecs
import contextlib
import gzip
import io
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO, Any

from .._messages import Failure, note
from .text import Text

# Bytes that do not decode become this lone surrogate, which no decoded text holds. A decoder that raised
# would do so a buffer ahead of the line at fault.
UNDECODED = "\udfff"
codecs.register_error("streamfeat", lambda error: (UNDECODED, error.end))

FORMATS = {
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".parq", ".pqt", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    ".csv": "csv",
    ".json": "json",
}
_UNREADABLE = {".xls", ".xlsb", ".ods", ".feather", ".pdf", ".docx", ".zip", ".bz2", ".xz", ".zst"}
# pandas' manual writes df.parquet.gzip, in which only the pages are compressed.
_COMPRESSION = re.compile(r"(\.gz|(?<=\.parquet)\.(gzip|snappy|zstd?|lz4|brotli))$")
# Hidden files, and what file managers, downloads and editors leave beside a document.
_CLUTTER = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|__macosx|icon\r|.*:zone\.identifier|~\$.*|.*~", re.I | re.S
)
_GZIP = b"\x1f\x8b"
_HEAD = 1 << 19
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


def suffix_of(path: str) -> str:
    """The ending that tells a file's format."""
    return PurePath(_COMPRESSION.sub("", path.lower())).suffix


class Source:
    """It is checked when made, so that a wrong name is reported before any work is done.

    A folder is read without the `outputs`, which are files that the run itself writes.

    """

    def __init__(self, path: str, encoding: str | None = None, outputs: Iterable[str] = ()) -> None:
        self.path, self.encoding = path, encoding
        self.is_stdin = path == "-"
        self.name = "standard input" if self.is_stdin else path
        self.suffix = suffix_of(path)
        self.size: int | None = None  # a pipe has none
        self.files: dict[str, int] | None = None  # a folder's, with their sizes
        self._file: IO[bytes] | None = None
        self._skipped = 0
        if self.is_stdin:
            if sys.stdin is None:
                raise Failure("standard input is closed")
            self.encoding = encoding or "utf-8"
            return
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            self.files = dict(_files_in(path, (status, *map(os.stat, filter(os.path.exists, outputs)))))
            self.size = sum(self.files.values())
        elif self.suffix in _UNREADABLE:
            raise Failure(f"{path}: cannot read {self.suffix} files; save it as CSV, JSON Lines or text")
        elif stat.S_ISREG(status.st_mode):
            self.size = status.st_size

    def done(self) -> int:
        """How many bytes of `size` have been read. Any thread may ask."""
        try:
            return self._file.tell() if self._file else self._skipped
        except (ValueError, OSError):  # it has been closed
            return self.size or 0

    def skip(self, share: float = 1.0) -> None:
        """Count this share of the input as read, since a library or another process has read it."""
        self._skipped = round(share * (self.size or 0))

    @property
    def is_plain_file(self) -> bool:
        """Whether it can be read in any order, unlike a pipe or gzip."""
        if self.size is None:
            return False
        with open(self.path, "rb") as file:
            return file.read(2) != _GZIP

    def undecodable(self) -> str:
        return f"it is not {self.encoding} text; name the file's encoding, as in --encoding cp1252"

    def lines(self) -> Iterator[str]:
        with self.opened() as text:
            text.opening()
            yield from text

    @contextlib.contextmanager
    def opened(self, *, quietly: bool = False) -> Iterator[Text]:
        """The text. Unless `quietly`, an encoding other than UTF-8 that had to be detected is named."""
        is_given = self.encoding is not None
        try:
            with contextlib.ExitStack() as stack:
                text = self._open(stack)
                if not (quietly or is_given or self.encoding == "utf-8"):
                    note(f"reading {self.name} as {self.encoding}; if that is wrong, pass --encoding")
                yield text
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise Failure(f"{self.name}: the gzip data is damaged or cut short ({error})") from None
        except UnicodeError:  # UTF-16 without a byte-order mark
            raise Failure(f"{self.name}, line 1: {self.undecodable()}") from None

    def _open(self, stack: contextlib.ExitStack) -> Text:
        data: Any
        if self.is_stdin:
            data = sys.stdin.buffer
        else:
            self._file = raw = stack.enter_context(io.FileIO(self.path))
            data = io.BufferedReader(raw, _HEAD)
        if is_gzip := data.peek(2).startswith(_GZIP):
            data = gzip.GzipFile(fileobj=data)
            data = data if self.encoding else io.BufferedReader(data, _HEAD)
        if self.encoding is None:
            self.encoding = self._encoding_of(data.peek(_HEAD))
        text = io.TextIOWrapper(data, self.encoding, errors="streamfeat", newline="")
        stack.callback(text.detach)  # standard input is not ours to close
        is_file = self.size is not None and not is_gzip
        return Text(text, self.name, is_utf8_file=is_file and codecs.lookup(self.encoding).name == "utf-8")

    def _encoding_of(self, head: bytes) -> str:
        if len(head) == _HEAD or self.size is None:
            # In all four encodings, a character ends after an even number of bytes if the last is this low.
            head = head[: next((i for i in range(len(head) & ~1, 0, -2) if head[i - 1] < 0x30), 0)]
        # Text is not valid UTF-8 by chance, whichever reading looks more like a language.
        if UNDECODED not in head.decode("utf-8", "streamfeat"):
            return "utf-8"
        import charset_normalizer

        best = charset_normalizer.from_bytes(
            head, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
        ).best()
        return "utf-8" if best is None else best.encoding.replace("_", "-")


def _files_in(folder: str, left_out: tuple[os.stat_result, ...]) -> Iterator[tuple[str, int]]:
    """The path and size of each file, by name. The folders above are `left_out`, as a link may lead back."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if _CLUTTER.fullmatch(entry.name):
            continue
        status = os.stat(entry)
        if any(os.path.samestat(status, other) for other in left_out):
            continue
        if entry.is_file():
            yield entry.path, status.st_size
        elif entry.is_dir():
            yield from _files_in(entry.path, (*left_out, status))
