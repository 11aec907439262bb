"""Formats of a row a line: plain text, JSON Lines and logs."""

from __future__ import annotations

from collections.abc import Iterator

from ...._records.lines import json_record, line_parser, uncolored
from ..batch import BadRow, RawBatch
from ..content import PIECE
from ..text import Text
from . import objects

_LOGFMT_ALIASES = {"message": "msg", "time": "ts"}


def plain(text: Text) -> Iterator[RawBatch]:
    """Each line that is not blank is a document."""
    source, [name] = text.reading.source, text.reading.wanted.names.values()
    text.resume()
    while block := text.block(PIECE):
        lines, documents, bad = objects.parsed(text, block, _document)
        yield text.finish(RawBatch(source.name, lines, {name: documents}, bad))


def _document(line: bytes) -> str | None:
    document = uncolored(line.decode())
    return None if not document or document.isspace() else document


def json_lines(text: Text) -> Iterator[RawBatch]:
    from .json_columns import JsonColumns

    wanted, names = text.reading.wanted, set(text.reading.wanted.names.values())
    shortcut = JsonColumns(names) if not (wanted.others or wanted.own) and JsonColumns.suits(names) else None
    for batch in objects.batches(text, json_record, objects.Picker(text.reading), shortcut):
        if batch.bad and batch.bad[0].line == 1 and batch.bad[0].reason.endswith(", character 1"):
            batch.bad[0] = BadRow(1, f"{batch.bad[0].reason}; for a table, pass --input-format csv")
        yield batch


def log(text: Text, input_format: str | None) -> Iterator[RawBatch]:
    parse = line_parser(input_format, text.reading.options.pattern)
    picker = objects.Picker(text.reading, _LOGFMT_ALIASES if input_format == "logfmt" else {})
    text.ends_its_lines = True
    return objects.batches(text, lambda line: parse(line.decode()), picker)
