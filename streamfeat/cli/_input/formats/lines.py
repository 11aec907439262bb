"""Plain text: a document a line."""

from __future__ import annotations

from collections.abc import Iterator

from ..colors import uncolored
from ..events import Batch
from ..reading import BATCH_CHARACTERS, Reading, Record
from ..source import UNDECODED
from ..text import Text

_PER_LINE = 20  # what a line costs beyond its text, in characters


def records(reading: Reading, text: Text) -> Iterator[Record | Batch]:
    source, name = reading.source.name, reading.wanted.names["--text"]
    lines = _documents(reading, text)
    if not reading.is_worth_batches:
        yield from ((source, text.line, {name: line}, None) for line in lines)
        return
    documents, numbers, size = [], [], 0
    for line in lines:
        documents.append(line)
        numbers.append(text.line)
        if (size := size + len(line) + _PER_LINE) >= BATCH_CHARACTERS:
            yield Batch(documents, None, source, numbers)
            documents, numbers, size = [], [], 0
    if documents:
        yield Batch(documents, None, source, numbers)


def _documents(reading: Reading, text: Text) -> Iterator[str]:
    for line in map(uncolored, text):
        if UNDECODED in line:
            reading.reject(text.line, reading.source.undecodable())
        elif line and not line.isspace():
            yield line.rstrip("\r\n")
