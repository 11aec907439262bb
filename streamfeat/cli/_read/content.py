"""A source's content as pieces of UTF-8, whatever its compression and encoding."""

from __future__ import annotations

import bz2
import codecs
import contextlib
import gzip
import io
import itertools
import lzma
import re
import select
import sys
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any

from .._messages import Failure, counted
from .source import CLUTTER, Source, suffix_of

PIECE = 1 << 20  # bytes
LONGEST = 100_000_000  # bytes in a line, an item of an array or a document
_LULL, _LONGEST_GATHERING = 0.002, 0.05  # seconds, on a pipe
# What people's programs write today. Among rarer encodings, a few accented letters fit many equally well.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc-jp", "koi8-r"),
)
# A log that is truncated under a writer that does not append starts with zeros, up to where that had got.
_HOLE = bytes(4)
_PRIOR = {"cp1252": 2}  # by far the commonest, which a pound sign or two accents would not show
# Bytes that do not decode stay invalid in UTF-8. A decoder that raised would do so ahead of the faulty line.
codecs.register_error("streamfeat", lambda error: ("\udcff", error.end))


def pieces(source: Source, encoding: str | None) -> Iterator[bytes]:
    """A piece of a pipe is whatever has arrived."""
    return as_utf8(_unpacked(source), source, encoding)


def as_utf8(raw: Iterable[bytes], source: Source, encoding: str | None) -> Iterator[bytes]:
    """Unless it is given, a file's first piece tells the encoding, which is left in `source.encoding`."""
    raw = iter(raw)
    head = next(raw, b"")
    while head.startswith(_HOLE):
        head = head.lstrip(b"\0") or (_HOLE + piece if (piece := next(raw, b"")) else b"")
    if head.startswith(b"PAR1\x15"):
        raise Failure(f"{source.name} seems to be Parquet; pass --input-format parquet")
    source.encoding = encoding or ("utf-8" if source.is_stdin else _encoding_of(head))
    raw = itertools.chain([head], raw)
    if codecs.lookup(source.encoding).name in ("utf-8", "utf-8-sig"):
        yield from raw
        return
    try:
        for text in codecs.iterdecode(raw, source.encoding, "streamfeat"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError:  # UTF-16 without a byte-order mark
        raise Failure(f"{source.name}, line 1: {source.undecodable()}") from None


def whole_text(source: Source, encoding: str | None = None) -> str:
    data = bytearray()
    for piece in pieces(source, encoding):
        data += piece
        if len(data) >= LONGEST:
            raise Failure(f"{source.name}: longer than {LONGEST:,} bytes")
    if data.count(0, 0, 4096) > 1:
        raise Failure(f"{source.name}: it is not text, or needs an encoding such as --encoding utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Failure(f"{source.name}: {source.undecodable()}") from None


def is_compressed(source: Source) -> bool:
    with open(source.path, "rb") as file:
        return _compression(file.read(16)) is not None


def _encoding_of(head: bytes) -> str:
    with contextlib.suppress(UnicodeError):  # the usual case, for which chardet takes too long to load
        if head.isascii() or codecs.utf_8_decode(head):
            return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        head, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False, max_bytes=len(head)
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def _unpacked(source: Source) -> Iterator[bytes]:
    with contextlib.ExitStack() as stack:
        # A thread that waits in standard input's buffer would abort the interpreter at its exit.
        stdin: Any = sys.stdin
        file: Any = stdin.buffer.raw if source.is_stdin else stack.enter_context(io.FileIO(source.path))
        file = _Pipe(file) if source.size is None else io.BufferedReader(file)
        if (compression := _compression(file.peek())) is None:
            yield from _read(file.read, file, source)
            return
        try:
            data = stack.enter_context(_OPENERS[compression](file, source))
            is_slow = source.size is None and compression != "zstd"
            yield from _read(data.read1 if is_slow else data.read, file, source)
        except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise Failure(
                f"{source.name}: the {compression} data is damaged or cut short ({error})"
            ) from None


def _read(read: Callable[[int], bytes], file: Any, source: Source) -> Iterator[bytes]:
    while piece := read(PIECE):
        if source.size:
            source.skip(file.tell() / source.size)
        yield piece


class _Pipe(io.RawIOBase):
    """A read waits for some bytes, and then gathers those that follow without a lull."""

    def __init__(self, raw: Any) -> None:
        self._raw, self._peeked, self._has_ended = raw, b"", False
        with contextlib.suppress(ImportError, AttributeError, OSError):
            import fcntl

            fcntl.fcntl(raw, fcntl.F_SETPIPE_SZ, PIECE)  # so that the writer goes on while a batch is learned

    def readable(self) -> bool:
        return True

    def peek(self) -> bytes:
        self._peeked = self.read(PIECE)
        return self._peeked

    def read(self, size: int = PIECE) -> bytes:
        if self._peeked:
            data, self._peeked = self._peeked[:size], self._peeked[size:]
            return data
        parts: list[bytes] = []
        while size and not self._has_ended and (not parts or self._has_more()):
            if (part := self._raw.read(size)) is None:  # another process has made it non-blocking
                select.select([self._raw], [], [])
                continue
            if not parts:
                self._deadline = time.monotonic() + _LONGEST_GATHERING
            parts.append(part)
            size, self._has_ended = size - len(part), not part
        return b"".join(parts)

    def _has_more(self) -> bool:
        with contextlib.suppress(OSError):  # Windows cannot tell
            return time.monotonic() < self._deadline and bool(select.select([self._raw], [], [], _LULL)[0])
        return False


def _zstd(file: Any, source: Source) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(file, "zstd")


def _only_member(file: Any, source: Source) -> Any:
    """The one file in a zip archive. Its name tells its format."""
    if source.size is None:
        raise Failure(f"{source.name}: a zip archive cannot be read from a pipe; name the file")
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not any(map(CLUTTER.fullmatch, PurePath(name).parts))]
    names = [name for name in names if not name.endswith("/")]
    if len(names) != 1:
        raise Failure(f"{source.name} is a zip archive of {counted(len(names), 'file')}; unpack it first")
    source.suffix = suffix_of(names[0]) or source.suffix
    return archive.open(names[0])


_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|P\x2a\x4d\x18)|(?P<zip>PK\x03\x04)"
)
_OPENERS: dict[str, Callable[[Any, Source], Any]] = {
    "gzip": lambda file, _: gzip.open(file),  # noqa: SIM115
    "bzip2": lambda file, _: bz2.open(file),  # noqa: SIM115
    "xz": lambda file, _: lzma.open(file),  # noqa: SIM115
    "zstd": _zstd,
    "zip": _only_member,
}


def _compression(head: bytes) -> str | None:
    return found.lastgroup if (found := _MAGIC.match(head)) else None
