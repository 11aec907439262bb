"""How a message's value becomes a record."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Hashable
from typing import Any

from ..._base.contract import Estimator, members
from ..._records import Fields
from ..._records.lines import DEFAULT_COLUMNS, LOG_FORMATS, columns_of, json_record, line_parser

Parser = Callable[[bytes], Any]

_FORMATS = ("jsonl", "lines", *LOG_FORMATS)
_GAPS = ("", "na", "n/a", "nan", "null")
_NUMBER = re.compile(r"[-+]?(?:(\d{1,18})|(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d{1,2})?)", re.ASCII)


@dataclasses.dataclass(frozen=True)
class Schema:
    """How a directory's messages are read. All its workers must agree on it."""

    label: str | None = None
    time: Hashable | list[Hashable] = None
    weight: str | None = None
    input_format: str | None = None
    pattern: str | None = None
    time_format: str | None = None

    @property
    def has_columns_of_text(self) -> bool:
        return self.pattern is not None or self.input_format in LOG_FORMATS

    def fields(self, estimator: Estimator) -> Fields:
        return Fields(estimator, self.label, self.time, self.weight)

    def needed(self, estimator: Estimator) -> list[Hashable]:
        """The fields that each message must have."""
        return self.fields(estimator).names

    def parser(self, estimator: Estimator) -> Parser:
        """Raises `ValueError` for settings under which no message could be read."""
        if self.input_format not in (None, *_FORMATS):
            raise ValueError(f"input_format must be one of {_FORMATS}, got {self.input_format!r}")
        on, needed = estimator._traits.on, self.needed(estimator)
        if self.has_columns_of_text:
            return self._columns_parser(estimator)
        if self.input_format != "lines":
            return json_record if needed else json.loads  # a bare document may be a string or a list
        _require(needed, [on], "a plain line")
        return _text if on is None else lambda value: {on: _text(value)}

    def _columns_parser(self, estimator: Estimator) -> Parser:
        """Features, weights and numeric labels are read as numbers where they are written as such."""
        parse, traits = line_parser(self.input_format, self.pattern), estimator._traits
        if (columns := columns_of(self.input_format, self.pattern)) is not None:
            _require(self.needed(estimator), columns, self.input_format or "the pattern")
        numeric = {self.weight, self.label if traits.target == "number" else None} - {None}
        takes_all = traits.takes == "rows" or members(estimator)[0]._settings().get("analyzer") == "fields"
        if not (numeric or takes_all):
            return lambda value: parse(_text(value))
        verbatim = set(self.fields(estimator).names) - numeric

        def parse_typed(value: bytes) -> dict[str, Any]:
            return {
                name: cell if name in verbatim else typed(cell) for name, cell in parse(_text(value)).items()
            }

        return parse_typed


def default_columns(input_format: str | None, pattern: str | None) -> dict[str, str]:
    """The fields in which a log has its "text" and its "time", if it has them."""
    if not Schema(input_format=input_format, pattern=pattern).has_columns_of_text:
        return {}
    line_parser(input_format, pattern)  # refuses a bad pattern
    columns = columns_of(input_format, pattern)
    text = {"text": "path" if input_format == "access" else DEFAULT_COLUMNS["text"]}
    return text | {role: name for role, name in DEFAULT_COLUMNS.items() if columns is None or name in columns}


def typed(cell: Any) -> Any:
    """Each cell stands alone, so that every worker and every replay reads it alike."""
    if not isinstance(cell, str) or not (number := _NUMBER.fullmatch(cell)):
        return None if isinstance(cell, str) and cell.lower() in _GAPS else cell
    return int(cell) if number[1] else float(cell)


def _require(needed: list[Hashable], columns: Any, source: str) -> None:
    if absent := [name for name in needed if name not in columns]:
        raise ValueError(f"{source} has no field {absent[0]!r}, only {', '.join(map(str, columns))}")


def _text(value: bytes) -> str:
    return value.decode("utf-8-sig").rstrip("\r\n")
