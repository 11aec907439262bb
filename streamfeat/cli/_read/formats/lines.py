"""Formats of a row a line: plain text, JSON Lines and logs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...._records.lines import decode_object, json_record, line_parser
from ..._messages import Failure
from ..batch import BadRow, RawBatch
from ..content import LONGEST, PIECE
from ..text import BOM, Text
from . import objects

_LOGFMT_ALIASES = {"message": "msg", "time": "ts"}
_NAN = re.compile(
    rb'NaN(?<=": NaN)(?<!\\": NaN)|NaN(?<=":NaN)(?<!\\":NaN)'
)  # after a key, as Python writes it


def plain(text: Text) -> Iterator[RawBatch]:
    """Each line that is not blank is a document."""
    source, [name] = text.reading.source, text.reading.wanted.names.values()
    text.resume()
    while (taken := text.lines(4 * PIECE))[1]:
        numbers, documents, bad = [], [], []
        for number, line in zip(*taken, strict=True):
            try:
                if (document := line.decode()) and not document.isspace():
                    numbers.append(number)
                    documents.append(document)
            except UnicodeDecodeError:
                bad.append(BadRow(number, source.undecodable()))
        yield text.finish(RawBatch(source.name, numbers, {name: documents}, bad))


def json_lines(text: Text) -> Iterator[RawBatch]:
    for batch in objects.batches(text, json_record, objects.Picker(text.reading), decode_object):
        if batch.bad and batch.bad[0].line == 1 and batch.bad[0].reason.endswith(", character 1"):
            batch.bad[0] = BadRow(1, f"{batch.bad[0].reason}; for a table, pass --input-format csv")
        yield batch


def log(text: Text, input_format: str | None) -> Iterator[RawBatch]:
    parse = line_parser(input_format, text.reading.options.pattern)
    picker = objects.Picker(text.reading, _LOGFMT_ALIASES if input_format == "logfmt" else {})
    text.ends_its_lines = True
    return objects.batches(text, lambda line: parse(line.decode()), picker)


def array_as_lines(pieces: Iterable[bytes], source: str) -> Iterator[bytes]:
    """A JSON array as JSON Lines, a piece at a time. Broken JSON ends the run: no next item can be told."""
    import ijson
    import msgspec

    encoder = msgspec.json.Encoder(decimal_format="number")
    items: Any = ijson.sendable_list()
    parser = ijson.items_coro(items, "item", multiple_values=True)  # files that were joined hold several
    n_items, unparsed, carried = 0, 0, b""
    try:
        for piece in pieces:
            # What follows the last comma waits, lest NaN or a byte-order mark be cut in two.
            piece, cut = carried + piece, len(carried) + piece.rfind(b",") + 1
            cut = max(cut, len(piece) - PIECE)
            carried = piece[cut:]
            if cut:
                parser.send(_strict(piece[:cut]))
            n_items, unparsed = n_items + len(items), 0 if items else unparsed + cut
            if unparsed >= LONGEST:
                raise Failure(f"{source}, item {n_items + 1}: longer than {LONGEST:,} bytes")
            yield encoder.encode_lines(items)
            items.clear()
        parser.send(_strict(carried) + b" ")
        parser.close()
    except ijson.JSONError as error:
        yield encoder.encode_lines(items)
        raise Failure(f"{source}, item {n_items + len(items) + 1}: not JSON: {_cause_of(error)}") from None
    yield encoder.encode_lines(items)


def _strict(piece: bytes) -> bytes:
    return _NAN.sub(b"null", piece).replace(BOM + b"[", b"[")


def _cause_of(error: Exception) -> str:
    """The parser gives its verdict, and below it the text at fault."""
    message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    verdict, near, *_ = [*message.splitlines(), ""]
    return f"{verdict.split(': ')[-1].rstrip('.')}, near {near.strip()!r}" if near.strip() else verdict
