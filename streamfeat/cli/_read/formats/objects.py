"""Rows that are records, as in JSON or a log, and how the wanted fields are picked from them."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...._base.dotted import ABSENT, find, flattened
from ..._messages import Failure, note, quoted
from ..batch import BadRow, RawBatch, Reading
from ..content import PIECE
from ..names import folded, keys_of, unknown
from ..text import Text

Record = dict[str, Any]
Parser = Callable[[bytes], Record | None]  # `None` for a line that is no row, `ValueError` for a bad one
# The number of lines in a block and its columns, if each line is a row that has them all.
Shortcut = Callable[[bytes], tuple[int, dict[str, list[Any]]] | None]

_PATIENCE = 20  # rows of a stream, which may never end, before a key that none has had is mentioned
_KEYS_SHOWN = 100
_BLOCK = PIECE


def batches(
    text: Text, parse: Parser, picker: Picker, shortcut: Shortcut | None = None
) -> Iterator[RawBatch]:
    """A record a line."""
    text.resume()
    while block := text.block(_BLOCK):
        if shortcut is not None and (found := shortcut(block)) is not None:
            batch = picker.batch_of_columns(text.take(len(block), found[0]), found[1])
        else:
            batch = picker.batch(*parsed(text, block, parse))
        yield text.finish(batch)
    picker.check()


def parsed(
    text: Text, block: bytes, parse: Callable[[bytes], Any]
) -> tuple[list[int], list[Any], list[BadRow]]:
    """Take a block: the lines that are rows, what `parse` makes of them, and the bad rows."""
    lines, rows, bad = [], [], []
    for number, line in text.take_lines(block):
        try:
            if line and not line.isspace() and (row := parse(line)) is not None:
                lines.append(number)
                rows.append(row)
        except UnicodeDecodeError:
            bad.append(BadRow(number, text.reading.source.undecodable()))
        except ValueError as error:
            bad.append(BadRow(number, str(error)))
    return lines, rows, bad


class Picker:
    """Makes batches of one file's records. A name that none of them has had is an error at the end."""

    def __init__(self, reading: Reading, aliases: Mapping[str, str] = {}) -> None:
        self._reading, self._wanted, self._aliases = reading, reading.wanted, aliases
        self._unseen = dict(reading.wanted.names)
        self._keys: dict[str, None] = {}
        self._n_rows = 0

    def batch(self, lines: Sequence[int], records: list[Record], bad: list[BadRow]) -> RawBatch:
        others = None
        if self._wanted.others or not all(records):
            lines, records, bad, others = self._sifted(lines, records, bad)
        columns = {name: self._column(records, name) for name in self._wanted.names.values()}
        if self._unseen and records:
            self._look_for_unseen(records, columns)
        return RawBatch(self._reading.source.name, lines, columns, bad, others, records)

    def batch_of_columns(self, lines: range, columns: dict[str, list[Any]]) -> RawBatch:
        self._unseen = {}
        return RawBatch(self._reading.source.name, lines, columns)

    def check(self) -> None:
        """Call this at the end of the file. The part that an earlier run read may have had the names."""
        if self._unseen and self._keys and not self._reading.is_resumed:
            raise Failure(unknown(self._reading.source.name, self._unseen, self._keys))

    def _sifted(
        self, lines: Sequence[int], records: list[Record], bad: list[BadRow]
    ) -> tuple[list[int], list[Record], list[BadRow], list[Record] | None]:
        """The same without empty records, and the other fields of each if they are wanted."""
        good, kept, others = [], [], []
        for line, record in zip(lines, records, strict=True):
            if not record:
                continue
            try:
                if self._wanted.others:
                    others.append(self._others(record))
            except ValueError as error:
                bad.append(BadRow(line, str(error)))
            else:
                good.append(line)
                kept.append(record)
        return good, kept, sorted(bad), others if self._wanted.others else None

    def _others(self, record: Record) -> Record:
        fields: Record = flattened(record)
        for name in self._wanted.names.values():
            if fields.pop(name, ABSENT) is ABSENT and (spelling := self._spelling(record, name)):
                for part in flattened({spelling: find(record, spelling)}):
                    fields.pop(part, None)
        return fields

    def _column(self, records: list[Record], name: str) -> list[Any]:
        with contextlib.suppress(KeyError):
            return list(map(operator.itemgetter(name), records))
        return [self._field(record, name) for record in records]

    def _field(self, record: Record, name: str) -> Any:
        if (value := find(record, name)) is ABSENT and (spelling := self._spelling(record, name)):
            return find(record, spelling)
        return value

    def _spelling(self, record: Record, name: str) -> str | None:
        alias = self._aliases.get(name)
        return _spelling(record, folded(name)) or (alias if alias in record else None)

    def _look_for_unseen(self, records: list[Record], columns: dict[str, list[Any]]) -> None:
        source = self._reading.source
        if not self._n_rows and all(column[0] is ABSENT for column in columns.values()):
            self._mention_wrapper(records[0])
        self._unseen = {
            option: name for option, name in self._unseen.items() if all(v is ABSENT for v in columns[name])
        }
        for record in records[:_KEYS_SHOWN] if self._unseen and len(self._keys) < _KEYS_SHOWN else ():
            self._keys |= dict.fromkeys(keys_of(record, _KEYS_SHOWN))
        is_live = source.size is None or self._reading.options.follow
        if self._unseen and is_live and self._n_rows < _PATIENCE <= self._n_rows + len(records):
            note(f"so far, {unknown(source.name, self._unseen, self._keys)}")
        self._n_rows += len(records)

    def _mention_wrapper(self, record: Record) -> None:
        """A web service's answer is often one object, with the rows in a list within it."""
        for name in keys_of(record):
            first = value[0] if isinstance(value := find(record, name), list) and value else None
            if isinstance(first, dict) and not self._wanted.lacking(keys_of(first)):
                source = self._reading.source.name
                note(f"the rows of {source} seem to be in its list {quoted(name)}; take that out, as with jq")
                return


def _spelling(record: Record, name: str) -> str | None:
    """The dotted name of the field that goes by this folded name."""
    for key in record:
        if folded(str(key)) == name:
            return key
    for key, value in record.items():
        is_on_the_way = isinstance(value, dict) and name.startswith(prefix := f"{folded(str(key))}.")
        if is_on_the_way and (inner := _spelling(value, name.removeprefix(prefix))):
            return f"{key}.{inner}"
    return None
