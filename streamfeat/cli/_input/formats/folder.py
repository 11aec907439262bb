"""A folder of texts: a document a file."""

from __future__ import annotations

import collections
import os
from collections.abc import Iterator
from pathlib import PurePath

from ..._messages import Failure, counted, note
from ..names import unknown
from ..reading import Reading, Record
from ..source import FORMATS, UNDECODED, Source
from ..text import BOM, LONGEST_LINE

_COLUMNS = ["text", "folder", "file"]
_PIECE = 1 << 16


def records(reading: Reading) -> Iterator[Record]:
    source, wanted, files = reading.source, reading.wanted, reading.source.files or {}
    if wanted.others:
        raise Failure(f"{source.name} is a folder, which is read as texts; name the tables in it")
    if lacking := wanted.lacking(_COLUMNS):
        raise Failure(unknown(f"the folder {source.name}", lacking, _COLUMNS))
    places = wanted.places(_COLUMNS, source.name)
    guessed: collections.Counter[str | None] = collections.Counter()
    done = 0
    for (path, size), folder in zip(files.items(), _folders(source.path, list(files)), strict=True):
        done += size
        source.skip(done / (source.size or 1))
        try:
            file = Source(path, source.encoding)
            row = _content(file), folder, _printable(path)
        except Failure as error:
            reading.tally.reject_file(error)
            continue
        if file.encoding not in ("utf-8", source.encoding):
            guessed[file.encoding] += 1
        fields = {name: row[place] for name, place in places.items()}
        yield path, 1, fields, {"file": row[2], "folder": folder}
    for encoding, n in guessed.items():
        note(f"read {counted(n, 'file')} in {source.name} as {encoding}; if that is wrong, pass --encoding")


def _folders(root: str, paths: list[str]) -> list[str | None]:
    """The subfolder of `root` that each file is under. Where there is none at all, `root` itself serves."""
    parts = [PurePath(path).relative_to(root).parts for path in paths]
    if all(len(steps) == 1 for steps in parts):
        return [_printable(os.path.basename(os.path.abspath(root)))] * len(paths)
    return [_printable(steps[0]) if len(steps) > 1 else None for steps in parts]


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _content(file: Source) -> str:
    if file.suffix in FORMATS:
        raise Failure(f"{file.name} is a table, and a folder is read as texts; name the file itself")
    with file.opened(quietly=True) as text:
        text.opening()
        content = ""
        while piece := text.take(max(_PIECE, len(content))):
            content += piece
            if len(content) >= LONGEST_LINE:
                raise Failure(f"{file.name}: longer than {LONGEST_LINE:,} characters")
    if UNDECODED in content:
        raise Failure(f"{file.name}: {file.undecodable()}")
    return content.removeprefix(BOM)
