"""`--follow`: reading on as a file grows, and through its rotation.

A log is rotated by renaming it, or by copying and truncating it. Either way, and also if no run was there
to see it, what has been read so far is the beginning of a file beside it. That file is found by its content.

"""

from __future__ import annotations

import contextlib
import dataclasses
import io
import itertools
import os
import re
import time
from collections.abc import Iterator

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
    source, is_rotated = reading.source, False
    positions = reading.positions or Positions()
    # A rotated file that the command names is read by itself.
    named = [os.stat(path) for path in reading.options.files if path != source.path and os.path.exists(path)]
    while True:
        with _opened(source.path) as file:  # at once, so that no rotation from now on goes unseen
            while is_rotated or not positions.is_empty:
                with contextlib.suppress(FileNotFoundError):  # the files are being moved or compressed
                    rotated = _rotated(source.path, [os.fstat(file.fileno()), *named])
                    yield from _catch_up(reading, positions, rotated, is_sure=is_rotated)
                    break
                time.sleep(_POLL)
            pieces = content.as_utf8(_growing(file, source), source, reading.options.encoding)
            yield from _read(reading, positions, pieces, is_new=is_rotated)
        is_rotated = True


def _read(
    reading: Reading, positions: Positions, pieces: Iterator[bytes], *, is_new: bool
) -> Iterator[RawBatch]:
    """One file's batches. The place that it reaches is then there for its rotated self to claim."""
    cursors: list[Cursor] = []

    def place(again: formats.Content) -> Cursor:
        cursors.append(positions.begin(0) if is_new else positions.claim(again, 0))
        reading.is_resumed |= cursors[0].start > 0
        return cursors[0]

    with contextlib.suppress(_Truncated):
        yield from formats.of_text(reading, pieces, place)
    for cursor in cursors:
        positions.release(cursor)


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
    reading: Reading, positions: Positions, rotated: dict[str, os.stat_result], *, is_sure: bool
) -> Iterator[RawBatch]:
    """The rest of the newest rotated file that has been begun, and all of those that came after it.

    Unless it `is_sure` that the log has been rotated, a file that the log still begins with is a mere copy.

    """
    options = dataclasses.replace(reading.options, follow=False)

    def pieces(path: str) -> Iterator[bytes]:
        return content.pieces(Source(path), options.encoding)

    def is_begun(path: str) -> bool:
        is_known = positions.knows(pieces(path))
        return is_known and (is_sure or not begins_with(pieces(reading.source.path), pieces(path)))

    if (begun := next(filter(is_begun, reversed(rotated)), None)) is None:
        return
    for path in itertools.dropwhile(lambda path: path != begun, rotated):
        if not os.path.samestat(os.stat(path), rotated[path]):
            raise FileNotFoundError(path)
        if _shape(path) == _shape(begun):
            part = Reading(source := Source(path), reading.wanted, options, positions, is_finished=True)
            source.suffix = reading.source.suffix
            yield from _read(part, positions, content.pieces(source, options.encoding), is_new=path != begun)


def _rotated(path: str, left_out: list[os.stat_result]) -> dict[str, os.stat_result]:
    """The files such as app.log.1, app.log-20240314.gz and app.2024-03-14.log, the oldest first."""
    folder, name = os.path.split(path)
    stem, suffix = map(re.escape, os.path.splitext(name))
    tag = r"[-_.](\d[-_.:T\d]*|old|bak)"
    pattern = re.compile(f"{stem}{suffix}{tag}|{stem}{tag}{suffix}")
    names, found = set(os.listdir(folder or ".")), {}
    for other in names:
        plain = COMPRESSION.sub("", other)
        is_being_compressed = other != plain and plain in names
        if (
            pattern.fullmatch(plain)
            and not is_being_compressed
            and os.path.isfile(os.path.join(folder, other))
        ):
            status = os.stat(os.path.join(folder, other))
            if not any(os.path.samestat(status, unwanted) for unwanted in left_out):
                found[os.path.join(folder, other)] = status
    # Within one tick of the file system's clock, a higher number is older.
    return dict(
        sorted(found.items(), key=lambda item: (-item[1].st_mtime_ns, len(item[0]), item[0]), reverse=True)
    )


def _shape(path: str) -> str:
    return _NUMBERS.sub("0", COMPRESSION.sub("", path))
