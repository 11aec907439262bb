"""Lines as records: the rows of a table, JSON objects, or a document a line."""

from __future__ import annotations

import collections
import csv
import dataclasses
import functools
import itertools
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._messages import Failure, counted, listed, note, quoted
from .source import LONGEST_LINE, UNDECODED, Source
from .tally import Tally

Record = tuple[int, dict[str, Any]]  # the line where it starts, and its fields

_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_DELIMITERS = (",", ";", "\t", "|")
_NO_DELIMITER = "\x1f"
_TITLE_LINES = 100
_HEADER_LINES = 10
_PATIENCE = 20  # lines of a pipe, which may never end, before a key that none has had is mentioned


@functools.lru_cache(4096)
def folded(name: str) -> str:
    """A column's name, whatever its case or padding."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching(name: str, names: Iterable[str]) -> list[str]:
    """The columns that go by `name`: those spelled just so, if there are any."""
    alike = [other for other in names if folded(other) == folded(name)]
    return [other for other in alike if other == name] or alike


@dataclasses.dataclass
class Records:
    """A source's records. The `wanted` columns are keyed as they were asked for, however they are spelled."""

    source: Source
    tally: Tally
    wanted: dict[str, str]  # the option that names each column → the name
    named: bool  # whether the user named any
    everything: bool = False  # whether the other columns are needed too
    format: str | None = None
    delimiter: str | None = None
    quotes: bool = True

    def __iter__(self) -> Iterator[Record]:
        lines = self.source.lines()
        first = next((line for line in lines if line.strip()), None)
        if first is None:
            return iter(())
        is_object = first.lstrip().startswith("{")
        form = self.format or ("csv" if self.delimiter else _FORMATS.get(self.source.suffix))
        if form is None and self.named:
            form = "jsonl" if is_object or self.source.is_stdin else "csv"
        lines = itertools.chain([first], lines)
        if form == "jsonl":
            return self._objects(lines)
        if form in ("csv", "tsv"):
            return self._rows(lines)
        if self.named:
            raise Failure(f"plain lines have no columns, so leave out {' and '.join(self.wanted)}")
        if form is None and is_object:
            note(f"reading {self.source.name} as plain lines; if it is JSON, name a key with --text")
        return self._lines(lines)

    def _lines(self, lines: Iterator[str]) -> Iterator[Record]:
        source, name = self.source, self.wanted["--text"]
        for line in lines:
            if UNDECODED in line:
                self.tally.reject(source.name, source.line, source.undecodable())
            elif not line.isspace():
                yield source.line, {name: line.rstrip("\r\n")}

    def _objects(self, lines: Iterator[str]) -> Iterator[Record]:
        source, names = self.source, list(self.wanted.values())
        unseen = dict(self.wanted)
        keys: dict[str, None] = {}
        for line in lines:
            if line.isspace():
                continue
            try:
                fields = self._object(line)
            except ValueError as error:
                self.tally.reject(source.name, source.line, error)
                continue
            if unseen and len(keys) < 100:
                keys |= dict.fromkeys(fields)
            for name in names:
                if name not in fields and (found := matching(name, fields)):
                    fields[name] = fields.pop(found[0])
            if unseen:
                unseen = {option: name for option, name in unseen.items() if name not in fields}
                if unseen and source.size is None and source.line == _PATIENCE:
                    note(f"so far, {self._unknown(unseen, list(keys))}")
            if fields:
                yield source.line, fields
        if unseen and keys:
            raise self._unknown(unseen, list(keys))

    def _object(self, line: str) -> dict[str, Any]:
        if UNDECODED in line:
            raise ValueError(self.source.undecodable())
        try:
            fields = json.loads(line)
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            if line.strip() not in ("[", "{"):
                hint = "; for a table, pass --input-format csv" if self.source.line == 1 else ""
                raise ValueError(f"not JSON: {error.msg} at character {error.pos + 1}{hint}") from None
            fields = None
        if not isinstance(fields, dict):
            raise ValueError("JSON Lines has one whole {...} object a line; jq -c '.[]' converts an array")
        return fields

    def _reader(self, lines: Iterable[str], delimiter: str) -> Any:
        # Without `strict`, a stray quote would swallow the rows after it unnoticed.
        quoting: Any = csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True)

    def _rows(self, lines: Iterator[str]) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        source, above = self.source, self.source.line - 1
        ahead: list[str] = []
        start, header, self.delimiter = self._header(lines, ahead)
        places = self._places(header)
        least = max(i for i, name in enumerate(header) if name) + 1
        again = collections.deque(ahead[start:])
        taken: list[str] = []  # the lines of the row that is being read

        def feed() -> Iterator[str]:
            while text := again.popleft() if again else next(lines, ""):
                taken.append(text)
                yield text

        reader = self._reader(feed(), self.delimiter)
        written = next(reader)
        line = above + start + 1
        while True:
            line += len(taken)
            taken.clear()
            try:
                row = next(reader, None)
            except csv.Error as error:
                reason = f"a quote is not closed where its field ends ({error})"
                self.tally.reject(source.name, line, f"{reason}; if quotes are just text, pass --no-quotes")
                again.extendleft(reversed(taken[1:]))  # the rows that the quote swallowed
                del taken[1:]
                reader = self._reader(feed(), self.delimiter)
                continue
            if row is None:
                return
            text = "".join(row)
            if UNDECODED in text:
                self.tally.reject(source.name, line, source.undecodable())
            elif not text or text.isspace() or row == written:  # files that were joined repeat the header
                continue
            elif len(row) < least or (len(row) > len(header) and "".join(row[len(header) :]).strip()):
                reason = f"{counted(len(row), 'field')} where the header has {len(header)}"
                self.tally.reject(source.name, line, reason)
            else:
                yield line, {name: row[place] for name, place in places}

    def _header(self, lines: Iterator[str], ahead: list[str]) -> tuple[int, list[str], str]:
        """Where the first row that holds the wanted columns starts, its names, and its delimiter.

        The lines that had to be read are left in `ahead`: no more than needed, since a pipe may be slow.

        """

        def onward(start: int) -> Iterator[str]:
            for i in range(start, start + _HEADER_LINES):
                ahead.extend(itertools.islice(lines, i + 1 - min(i + 1, len(ahead))))
                yield from ahead[i : i + 1]

        def lacking(names: list[str]) -> dict[str, str]:
            return {option: name for option, name in self.wanted.items() if not matching(name, names)}

        seen: list[list[str]] = [[]]
        for start in range(_TITLE_LINES):
            readings = []
            for delimiter in [self.delimiter] if self.delimiter else _DELIMITERS:
                try:
                    row: list[str] = next(self._reader(onward(start), delimiter), [])
                except csv.Error:
                    continue
                readings.append(([name.strip() for name in row], delimiter))
            readings.sort(key=lambda reading: -len(reading[0]))
            for names, delimiter in readings:
                if not lacking(names) and len(names) > self.everything:
                    # A spreadsheet does not quote the commas in a table of one column.
                    return start, names, delimiter if len(names) > 1 or self.delimiter else _NO_DELIMITER
            seen.extend(names for names, _ in readings[:1] if any(names))
        if any(UNDECODED in line for line in ahead[:1]):
            raise Failure(f"{self.source.name}, line 1: {self.source.undecodable()}")
        widths = [len(names) for names in seen]
        usual = max(widths[1:] or widths, key=lambda width: (widths.count(width), width))
        likely = min(seen, key=lambda names: (len(lacking(names)), len(names) != usual))
        if not lacking(likely):
            raise Failure(f"{self.source.name} has no column but the label; is a --delimiter needed?")
        raise self._unknown(lacking(likely), [name for name in likely if name])

    def _places(self, header: Sequence[str]) -> list[tuple[str, int]]:
        """Each column to read, with its position."""
        if any(UNDECODED in name for name in header):
            raise Failure(f"{self.source.name}, in the header: {self.source.undecodable()}")
        places = {}
        for name in self.wanted.values():
            found = matching(name, header)
            if len(found) > 1:
                raise self._repeated(name)
            places[name] = header.index(found[0])
        taken = set(places.values())
        for place, name in enumerate(header if self.everything else ()):
            if name and place not in taken and places.setdefault(name, place) != place:
                raise self._repeated(name)
        return list(places.items())

    def _repeated(self, name: str) -> Failure:
        return Failure(f"{self.source.name} has more than one column named {quoted(name)}; rename one")

    def _unknown(self, lacking: dict[str, str], names: Sequence[str]) -> Failure:
        absent = " or ".join(f"{quoted(name)} ({option})" for option, name in lacking.items())
        return Failure(
            f"{self.source.name} has no column {absent}; its columns are {listed(names) or 'unnamed'}"
        )
