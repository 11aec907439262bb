"""A reader for each format, and the choice among them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._messages import Failure, note
from ..events import Batch
from ..reading import Reading, Record
from ..source import FORMATS
from . import delimited, lines, objects

_ARRAY = re.compile(r"\[\s*(\{|\]?$)")  # but not a log's "[INFO] ..."


def records(reading: Reading) -> Iterator[Record | Batch]:
    source, options = reading.source, reading.options
    form = options.input_format or FORMATS.get(source.suffix)
    if source.files is not None:
        from . import folder, parquet

        return parquet.records(reading) if parquet.files_of(source) else folder.records(reading)
    if form in ("parquet", "xlsx"):
        if not source.is_plain_file:
            raise Failure(
                f"{source.name}: {form} cannot be read from a pipe or gzip; save it as a plain file"
            )
        from . import parquet, workbook

        return parquet.records(reading) if form == "parquet" else workbook.records(reading)
    is_table = options.delimiter or (form is None and (options.no_header or options.quote_char))
    return _from_text(reading, options.input_format or ("csv" if is_table else form))


def _from_text(reading: Reading, form: str | None) -> Iterator[Record | Batch]:
    source, wanted = reading.source, reading.wanted
    with source.opened() as text:
        if not (opening := text.opening()):
            return
        is_array = bool(_ARRAY.match(opening)) or (form == "json" and opening.startswith("["))
        is_json = is_array or opening.startswith("{")
        if form is None and wanted.are_named:
            form = "jsonl" if is_json or source.is_stdin else "csv"
        if form in ("json", "jsonl"):
            yield from objects.records(reading, text, is_array=is_array)
        elif form in ("csv", "tsv"):
            yield from delimited.records(reading, text)
        elif wanted.are_named:
            raise Failure(f"plain lines have no columns, so leave out {' and '.join(wanted.names)}")
        else:
            if form is None and is_json:
                note(f"reading {source.name} as plain lines; if it is JSON, name a key with --text")
            yield from lines.records(reading, text)
