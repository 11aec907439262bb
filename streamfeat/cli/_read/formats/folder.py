"""A folder: of texts, a document a file, unless it is one table in parts."""

from __future__ import annotations

import collections
import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from ..._messages import Failure, counted, note
from .. import content
from ..batch import BadRow, RawBatch, Reading
from ..names import unknown
from ..positions import Documents
from ..source import FORMATS, Source, suffix_of

_COLUMNS = ["text", "folder", "file"]
_MOST_FILES = 1000  # in a batch


def parquet_parts(folder: Source) -> list[str]:
    """The files in their order, if the folder is one table in parts, as Spark and Dask write it."""
    steps = {path: PurePath(path).relative_to(folder.path).parts for path in folder.files or ()}
    # As Spark does, leave out _SUCCESS, _temporary and the like, but not a partition such as _day=1.
    paths = [path for path in steps if not any(step[0] == "_" and "=" not in step for step in steps[path])]
    if any(FORMATS.get(suffix_of(path)) != "parquet" for path in paths):
        return []
    if any(parts[0] == "_delta_log" for parts in steps.values()):
        raise Failure(f"{folder.name} is a Delta table, whose files hold deleted rows too; export it first")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path))


def batches(reading: Reading) -> Iterator[RawBatch]:
    source, wanted, sizes = reading.source, reading.wanted, reading.source.files or {}
    if wanted.others:
        raise Failure(f"{source.name} is a folder, which is read as texts; name the tables in it")
    if lacking := wanted.lacking(_COLUMNS):
        raise Failure(unknown(f"the folder {source.name}", lacking, _COLUMNS))
    places = wanted.places(_COLUMNS, source.name)
    paths = list(map(_printable, sizes))
    subfolders = [_subfolder(source.path, path) for path in sizes]
    # Where there is no subfolder at all, the folder's own name serves.
    own_name = None if any(subfolders) else _printable(os.path.basename(os.path.abspath(source.path)))
    guessed: collections.Counter[str] = collections.Counter()
    lines: list[int] = []
    rows: list[tuple[str, str | None, str]] = []
    bad: list[BadRow] = []
    extent, held, done = Documents(), 0, 0
    for line, (path, size) in enumerate(sizes.items()):
        try:
            document = _document(file := Source(path), reading.options.encoding)
        except (Failure, OSError) as error:
            bad.append(BadRow(line, getattr(error, "strerror", None) or str(error).removeprefix(f"{path}: ")))
        else:
            if _is_new(reading, extent, line, f"{subfolders[line]}/{document}"):
                guessed[file.encoding] += 1
                lines.append(line)
                rows.append((document, subfolders[line] or own_name, paths[line]))
                held += len(document)
        done += size
        if held >= content.PIECE or len(lines) >= _MOST_FILES or line == len(sizes) - 1:
            columns = {name: [row[place] for row in rows] for name, place in places.items()}
            records = [{"file": row[2], "folder": row[1]} for row in rows]
            source.skip(done / (source.size or 1))
            yield RawBatch(source.name, lines, columns, bad, records=records, paths=paths, extent=extent)
            lines, rows, bad, extent, held = [], [], [], Documents(), 0
    for encoding in guessed.keys() - {"utf-8", reading.options.encoding}:
        files = counted(guessed[encoding], "file")
        note(f"read {files} in {source.name} as {encoding}; if that is wrong, pass --encoding")


def _is_new(reading: Reading, extent: Documents, line: int, content: str) -> bool:
    if reading.positions is None:
        return True
    if (claim := reading.positions.claim_document(content.encode())) is None:
        reading.is_resumed = True
        return False
    extent.claims[line] = claim
    return True


def _subfolder(root: str, path: str) -> str | None:
    steps = PurePath(path).relative_to(root).parts
    return _printable(steps[0]) if len(steps) > 1 else None


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _document(file: Source, encoding: str | None) -> str:
    if file.suffix in FORMATS:
        raise Failure("it is a table, and a folder is read as texts; name the file itself")
    return content.whole_text(file, encoding)
