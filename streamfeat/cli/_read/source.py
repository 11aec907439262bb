"""One input: a file, a folder or standard input."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from .._messages import Failure

FORMATS = {
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".parq", ".pqt", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".libsvm", ".svm"), "libsvm"),
    ".arff": "arff",
    ".csv": "csv",
    ".json": "json",
}
# pandas' manual writes df.parquet.gzip, in which only the pages are compressed.
COMPRESSION = re.compile(r"(\.(gz|bz2|xz|zst|zip)|(?<=\.parquet)\.(gzip|snappy|zstd|lz4|brotli))$", re.I)
# Hidden files, and what file managers, downloads and editors leave beside a document.
CLUTTER = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|__macosx|icon\r|.*:zone\.identifier|~\$.*|.*~", re.I | re.S
)
_UNREADABLE = {".xls", ".xlsb", ".ods", ".feather", ".pdf", ".docx", ".tar", ".tgz", ".7z", ".rar"}


def suffix_of(path: str) -> str:
    """The ending that tells a file's format."""
    return PurePath(COMPRESSION.sub("", path)).suffix.lower()


class Source:
    """It is checked when made, so that a wrong name is reported before any work is done.

    A folder is read without the `outputs`, which are files that the run itself writes.

    """

    def __init__(self, path: str, outputs: Iterable[str] = ()) -> None:
        self.path = path
        self.is_stdin = path == "-"
        self.name = "standard input" if self.is_stdin else path
        self.suffix = suffix_of(path)
        self.size: int | None = None  # a pipe has none
        self.files: dict[str, int] | None = None  # a folder's, with their sizes
        self.encoding = "utf-8"  # as far as is known
        self._done = 0
        if self.is_stdin:
            if sys.stdin is None:
                raise Failure("standard input is closed")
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
        return self._done

    def skip(self, share: float = 1.0) -> None:
        """Count this share of the input as read."""
        self._done = round(min(share, 1.0) * (self.size or 0))

    def undecodable(self) -> str:
        return f"it is not {self.encoding} text; name the file's encoding, as in --encoding cp1252"


def _files_in(folder: str, left_out: tuple[os.stat_result, ...]) -> Iterator[tuple[str, int]]:
    """The path and size of each file, by name. The folders above are `left_out`, as a link may lead back."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if CLUTTER.fullmatch(entry.name):
            continue
        if not os.path.exists(entry):  # a dangling link, which is a bad row when its turn comes
            yield entry.path, 0
            continue
        status = os.stat(entry)
        if any(os.path.samestat(status, other) for other in left_out):
            continue
        if entry.is_file():
            yield entry.path, status.st_size
        elif entry.is_dir():
            yield from _files_in(entry.path, (*left_out, status))
