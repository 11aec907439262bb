"""A reader for each format, and the choice among them."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator

from ...._records.lines import LOG_FORMATS, line_parser
from ..._messages import Failure, note
from .. import content
from ..batch import RawBatch, Reading
from ..positions import Cursor
from ..source import FORMATS
from ..text import BOM, Text
from . import datasets, delimited, folder, lines, workbook

Content = Callable[[], Iterator[bytes]]

_GLANCE = 4096
_ARRAY = re.compile(r"\[\s*(\{|\]?$)")  # but not a log's "[INFO] ..."
_LOOKS = {
    "logfmt": re.compile(r"([\w.]+=\S*(\s|$).*){2}"),
    "fasttext": re.compile("__label__"),
    "arff": re.compile("@relation", re.I),
    "libsvm": re.compile(r"[-+]?[\d.,]+( \d+:[-+.\de]+){2}"),
}


def batches(reading: Reading) -> Iterator[RawBatch]:
    source, options = reading.source, reading.options
    form = options.input_format or FORMATS.get(source.suffix)
    if source.files is None and form not in ("parquet", "xlsx"):
        if options.follow and source.size is not None and not content.is_compressed(source):
            from .. import follow

            return follow.batches(reading)
        return of_text(reading, content.pieces(source, options.encoding), reading.cursor)
    if options.follow:
        raise Failure(f"--follow reads on in a text file, and {source.name} is {form or 'a folder'}")
    if source.files is None and form == "xlsx":
        return workbook.batches(reading)
    if source.files is not None and not folder.parquet_parts(source):
        return folder.batches(reading)
    if source.files is None and (source.size is None or content.is_compressed(source)):
        raise Failure(f"{source.name}: Parquet cannot be read from a pipe or gzip; save it as a plain file")
    from . import parquet

    return parquet.batches(reading, folder.parquet_parts(source) or [source.path])


def of_text(
    reading: Reading, pieces: Iterator[bytes], place: Callable[[Content], Cursor | None]
) -> Iterator[RawBatch]:
    """The batches of a text. `place` finds where to go on, given a way to read the content once more."""
    source, options = reading.source, reading.options
    opening, pieces = _opening(pieces, source.name)
    if not opening:
        return
    if not options.encoding and source.encoding != "utf-8":
        note(f"reading {source.name} as {source.encoding}; if that is wrong, pass --encoding")
    form = _format_of(reading, opening)

    def as_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
        if form != "array":
            return pieces
        from . import array

        return array.as_lines(pieces, source.name)

    cursor = place(lambda: as_lines(content.pieces(source, source.encoding)))
    text = Text(reading, as_lines(pieces), cursor, "item" if form == "array" else "line")
    if form in ("array", "json", "jsonl"):
        yield from lines.json_lines(text)
    elif form in ("csv", "tsv"):
        yield from delimited.batches(text)
    elif form is None or form in LOG_FORMATS:
        yield from lines.log(text, form)
    elif form == "lines":
        text.ends_its_lines = source.suffix == ".log"
        yield from lines.plain(text)
    else:
        yield from datasets.READERS[form](text)


def _opening(pieces: Iterator[bytes], name: str) -> tuple[str, Iterator[bytes]]:
    """How the first line that is not blank starts, and the pieces as they were."""
    seen, start = [], b""
    for piece in pieces:
        seen.append(piece)
        start = (start + piece).removeprefix(BOM).lstrip()
        if start or sum(map(len, seen)) > content.PIECE:
            start = start[:_GLANCE].splitlines()[0] if start else b" "
            break
    if start.count(0) > 1:
        raise Failure(f"{name} is not text, or needs an encoding such as --encoding utf-16-le")
    return start.decode(errors="replace"), itertools.chain(seen, pieces)


def _format_of(reading: Reading, opening: str) -> str | None:
    """The format to read a text as, or `None` for the user's pattern."""
    source, wanted, options = reading.source, reading.wanted, reading.options
    if options.pattern is not None:
        return None
    form = FORMATS.get(source.suffix)
    if options.delimiter or (form is None and (options.no_header or options.quote_char)):
        form = "csv"
    form = options.input_format or form
    is_array = bool(_ARRAY.match(opening)) or (form == "json" and opening.startswith("["))
    is_json = is_array or opening.startswith("{")
    if form is None:
        if is_json and not wanted.are_named:
            note(f"reading {source.name} as plain lines; if it is JSON, name a key with --text")
        elif not is_json and (likely := _looks_like(opening)):
            note(
                f"reading {source.name}, which looks like {likely}; to parse it, pass --input-format {likely}"
            )
        form = "lines" if not wanted.are_named else "jsonl" if is_json or source.is_stdin else "csv"
    if form == "lines" and wanted.are_named:
        raise Failure(f"plain lines have no columns, so leave out {' and '.join(wanted.names)}")
    if form in ("parquet", "xlsx"):
        raise Failure(f"{source.name}: {form} cannot be read from an archive; unpack it first")
    return "array" if is_array and form in ("json", "jsonl") else form


def _looks_like(line: str) -> str | None:
    for form in ("syslog", "access"):
        with contextlib.suppress(ValueError):
            if line_parser(form)(line).get("service") != "-":
                return form
    return next((form for form, look in _LOOKS.items() if look.match(line)), None)
