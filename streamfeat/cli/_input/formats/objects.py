"""JSON objects, a line each or in an array, and how fields are picked from nested records."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...._base.dotted import ABSENT, find, flattened
from ..._messages import Failure, note, quoted
from ..names import Wanted, matching, unknown
from ..reading import Reading, Record
from ..source import UNDECODED
from ..text import Text
from .json_array import TOO_DEEP, Items, cause_of

Numbered = tuple[int, dict[str, Any]]

_PATIENCE = 20  # lines of a pipe, which may never end, before a key that none has had is mentioned
_KEYS_SHOWN = 100
_SPREAD_OUT = re.compile(r"[\[{\s]+")


def records(reading: Reading, text: Text, *, is_array: bool) -> Iterator[Record]:
    return picked(reading, _in_array(reading, text) if is_array else _in_lines(reading, text))


def picked(reading: Reading, objects: Iterable[Numbered]) -> Iterator[Record]:
    """The objects' wanted fields. A name that none of them has had is an error at the end."""
    source, wanted = reading.source, reading.wanted
    names, unseen = set(wanted.names.values()), dict(wanted.names)
    keys: dict[str, None] = {}
    for line, record in objects:
        if not record:
            continue
        try:
            fields = record if not wanted.others and record.keys() >= names else _fields(record, wanted)
            if unseen and len(keys) < _KEYS_SHOWN:
                keys |= dict.fromkeys(flattened(record) or record)
        except ValueError as error:
            reading.reject(line, error)
            continue
        if unseen:
            if line == 1 and names.isdisjoint(fields):
                _mention_wrapper(source.name, record, wanted)
            unseen = {option: name for option, name in unseen.items() if name not in fields}
            if unseen and source.size is None and line == _PATIENCE:
                note(f"so far, {unknown(source.name, unseen, keys)}")
        yield source.name, line, fields, record
    if unseen and keys:
        raise Failure(unknown(source.name, unseen, keys))


def _mention_wrapper(source: str, record: dict[str, Any], wanted: Wanted) -> None:
    """A web service's answer is often one object, with the rows in a list within it."""
    for name, value in flattened(record).items():
        first = value[0] if isinstance(value, list) and value else None
        if isinstance(first, dict) and not wanted.lacking(flattened(first)):
            note(f"the rows of {source} seem to be in its list {quoted(name)}; take that out, as with jq")
            return


def _fields(record: dict[str, Any], wanted: Wanted) -> dict[str, Any]:
    fields = flattened(record) if wanted.others else {}
    for name in wanted.names.values():
        spelling, value = name, find(record, name)
        if value is ABSENT:
            if not (found := matching(name, record) or matching(name, flattened(record))):
                continue
            spelling, value = found[0], find(record, found[0])
        if wanted.others:
            for part in flattened({spelling: value}):
                fields.pop(part, None)
        fields[name] = value
    return fields


def _in_lines(reading: Reading, text: Text) -> Iterator[Numbered]:
    for line in text:
        if not line or line.isspace():
            continue
        try:
            if UNDECODED in line:
                raise ValueError(reading.source.undecodable())
            record = _parsed(line, is_first=text.line == 1)
        except ValueError as error:
            reading.reject(text.line, error)
        else:
            yield text.line, record


def _parsed(line: str, *, is_first: bool) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if not _SPREAD_OUT.fullmatch(line):
            hint = "; for a table, pass --input-format csv" if is_first and not error.pos else ""
            raise ValueError(f"{cause_of(error)}, character {error.pos + 1}{hint}") from None
        record = None
    if not isinstance(record, dict):
        raise ValueError(
            "JSON must be one array of objects, or one whole {...} object a line; jq -c writes that, and "
            "jq .data takes an array out of an object"
        )
    return record


def _in_array(reading: Reading, text: Text) -> Iterator[Numbered]:
    for line, written, item in Items(text, reading.source.name):
        if UNDECODED in written:
            reading.reject(line, reading.source.undecodable())
        elif isinstance(item, dict):
            yield line, item
        else:
            reading.reject(line, f"each item of the array must be a {{...}} object, got {quoted(item)}")
