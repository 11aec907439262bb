"""`--follow`: reading on as a file grows, and through its rotation.

A log is rotated by renaming it, or by copying and truncating it. Either way, and also if no run was there
to see it, what has been read so far is the beginning of a file beside it. That file is found by its content.

"""

from __future__ import annotations

import contextlib
import dataclasses
import io
import os
import re
import time
from collections.abc import Callable, Iterator

from . import content, formats
from .batch import RawBatch, Reading
from .positions import Cursor, Positions, begins_with
from .source import COMPRESSION, Source

_POLL = 0.1  # seconds
_OVERLAP = 1024  # bytes that are read again, to see that the file still holds what was read
_NUMBERS = re.compile(r"\d+")


class _Truncated(Exception):
    """The file has been emptied. A line that was begun is in its copy."""


def batches(reading: Reading) -> Iterator[RawBatch]:
    """It never ends."""
    source, positions = reading.source, reading.positions or Positions()
    # A rotated file that the command names is read by itself.
    named = [os.stat(path) for path in reading.options.files if path != source.path and os.path.exists(path)]
    cursor: Cursor | None = None
    is_rotated = False

    def place(again: Callable[[], Iterator[bytes]]) -> Cursor:
        nonlocal cursor
        cursor = positions.begin(0) if is_rotated else positions.claim(again, 0)
        reading.is_resumed |= cursor.start > 0
        return cursor

    while True:
        with _opened(source.path) as file:  # at once, so that no rotation from now on goes unseen
            if is_rotated or not positions.is_empty:
                rotated = _rotated(source.path, [os.fstat(file.fileno()), *named])
                yield from _catch_up(reading, positions, rotated, is_sure=is_rotated)
            with contextlib.suppress(_Truncated):
                pieces = content.as_utf8(_growing(file, source), source, reading.options.encoding)
                yield from formats.of_text(reading, pieces, place)
        if cursor is not None:
            positions.release(cursor)
        cursor, is_rotated = None, True


def _opened(path: str) -> io.FileIO:
    while True:
        with contextlib.suppress(FileNotFoundError):
            return io.FileIO(path)
        time.sleep(_POLL)


def _growing(file: io.FileIO, source: Source) -> Iterator[bytes]:
    """The file's bytes as they come, until its writer has moved to a new file of that name."""
    offset, last, is_replaced = 0, b"", False
    while True:
        file.seek(offset - len(last))
        data = file.read(len(last) + content.PIECE)
        if not data.startswith(last):
            raise _Truncated
        if len(data) > len(last):
            offset += len(data) - len(last)
            source.skip(offset / max(1, os.fstat(file.fileno()).st_size))
            yield data[len(last) :]
            last = data[-_OVERLAP:]
        elif is_replaced:
            return
        else:
            with contextlib.suppress(FileNotFoundError):
                status = os.stat(source.path)  # while a new file is empty, the old one may still be written
                is_replaced = status.st_size > 0 and not os.path.samestat(status, os.fstat(file.fileno()))
            time.sleep(_POLL)


def _catch_up(
    reading: Reading, positions: Positions, rotated: list[str], *, is_sure: bool
) -> Iterator[RawBatch]:
    """The rest of the newest rotated file that has been begun, and all of those that came after it.

    Unless it `is_sure` that the log has been rotated, a file that the log still begins with is a mere copy.

    """
    options = dataclasses.replace(reading.options, follow=False)

    def read(path: str) -> Iterator[bytes]:
        return content.pieces(Source(path), options.encoding)

    for i, begun in enumerate(rotated):
        if positions.knows(read(begun)) and (
            is_sure or not begins_with(read(reading.source.path), read(begun))
        ):
            for path in [begun, *(path for path in reversed(rotated[:i]) if _shape(path) == _shape(begun))]:
                part = Reading(Source(path), reading.wanted, options, positions, is_finished=True)
                part.source.suffix = reading.source.suffix
                yield from formats.batches(part)
            return


def _rotated(path: str, left_out: list[os.stat_result]) -> list[str]:
    """The files such as app.log.1, app.log-20240314.gz and app.2024-03-14.log, the newest first."""
    folder, name = os.path.split(path)
    stem, suffix = map(re.escape, os.path.splitext(name))
    tag = r"[-_.](\d[-_.:T\d]*|old|bak)"
    pattern = re.compile(f"{stem}{suffix}{tag}|{stem}{tag}{suffix}")
    found = []
    for entry in os.scandir(folder or "."):
        with contextlib.suppress(FileNotFoundError):
            is_like = pattern.fullmatch(COMPRESSION.sub("", entry.name)) and entry.is_file()
            if is_like and not any(os.path.samestat(os.stat(entry), other) for other in left_out):
                found.append((-os.stat(entry).st_mtime_ns, len(entry.name), os.path.join(folder, entry.name)))
    return [path for *_, path in sorted(found)]


def _shape(path: str) -> str:
    return _NUMBERS.sub("0", COMPRESSION.sub("", path))
