"""A table's cells as numbers, categories and gaps."""

from __future__ import annotations

import dataclasses
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from .._messages import note, quoted
from .labels import category
from .records import folded

_MISSING = (
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "#n/a",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "#null!",
)
_MARKS = {".": "point", ",": "comma"}
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_GROUPING = {mark: str.maketrans({mark: "."} | dict.fromkeys(f"{other} '’")) for mark, other in (".,", ",.")}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_QUANTITY = re.compile(r"[-+$€£¥ ]*\d[\d., ]*([^\d.,]{0,5})")  # a number, perhaps with a unit


@dataclasses.dataclass
class _Column:
    name: str
    discrete: bool
    is_numeric: bool | None = None
    first: str = ""
    mark: str | None = None
    guessed_from: str | None = None  # the value, while no other has confirmed a doubtful mark
    values: int = 0
    quantities: int = 0


class Cells:
    """Turns records into what `FeatureSelector` takes. A column's first value settles its kind."""

    def __init__(
        self,
        discrete: Collection[str] | str | bool,
        known: Iterable[str],
        ignored: Iterable[str],
        missing: Iterable[str],
        decimal: str | None,
    ) -> None:
        named = () if isinstance(discrete, str | bool) else discrete
        self._all_discrete = discrete is True
        self._columns = {folded(name): _Column(name, self._all_discrete) for name in known}
        self._columns |= {folded(name): _Column(name, True) for name in named}
        self._ignored = set(map(folded, ignored))
        self._missing = {*_MISSING, *(category(text).lower() for text in missing)}
        self._given_mark = {name: mark for mark, name in _MARKS.items()}.get(decimal or "")
        self._last_mark: str | None = None

    def read(self, fields: dict[str, Any], delimiter: str | None) -> dict[str, Any]:
        """The features of one row, or `ValueError`."""
        row = {}
        for name, value in fields.items():
            key = folded(name)
            if key in self._ignored or value is None:
                continue
            if isinstance(value, list | dict):
                raise ValueError(f"{quoted(name)} holds more than one value; leave it out with --ignore")
            column = self._columns.get(key) or self._columns.setdefault(
                key, _Column(name.strip(), self._all_discrete)
            )
            if column.name in row:
                raise ValueError(f"more than one column is named {quoted(name)}; rename one")
            if isinstance(value, str):
                value = category(value)
                if value.lower() in self._missing:
                    continue
            elif value != value or str(value) in self._missing:
                continue
            row[column.name] = self._value(column, value, delimiter)
        return row

    def _value(self, column: _Column, value: Any, delimiter: str | None) -> Any:
        if column.discrete:
            return value
        if column.is_numeric is False:
            column.values += 1
            column.quantities += bool(_QUANTITY.fullmatch(str(value)))
            return str(value)
        number: Any = self._number(column, value, delimiter) if isinstance(value, str) else value
        is_numeric = number is not None and not isinstance(number, bool)
        if column.is_numeric is None:
            column.is_numeric, column.first = is_numeric, str(value)
            if not is_numeric:
                return self._value(column, value, delimiter)
        if not is_numeric:
            raise ValueError(
                f"{quoted(value)} is not a number, unlike the values above it in {quoted(column.name)}; "
                f"pass --missing {quoted(str(value))} or --discrete {quoted(column.name)}"
            )
        if not -math.inf < number < math.inf:
            raise ValueError(f"{quoted(value)} in {quoted(column.name)} is infinite; pass it to --missing")
        return number

    def _number(self, column: _Column, written: str, delimiter: str | None) -> float | None:
        text = written if written.isascii() else unicodedata.normalize("NFKC", written).replace("−", "-")
        if text.isdecimal() or _INFINITY.fullmatch(text):
            return float(text)
        readings = {
            mark: float(text.translate(_GROUPING[mark]))
            for mark, spelling in _SPELLINGS.items()
            if spelling.fullmatch(text)
        }
        if not readings:
            return None
        if len(readings) == 2 and readings["."] == readings[","]:
            return readings["."]
        if len(readings) == 1:
            (self._last_mark,) = readings
            if self._last_mark == column.mark:
                column.guessed_from = None
        elif column.mark is None and not (self._given_mark or self._last_mark):  # 1,234 or 1.234
            column.mark = "," if delimiter == ";" and "," in text else "."
            column.guessed_from = written if delimiter == ";" or "," in text else None
        column.mark = mark = self._given_mark or column.mark or self._last_mark or "."
        if mark not in readings:
            way_out = "" if self._given_mark else f"; if all are so, pass --decimal {_MARKS[min(readings)]}"
            raise ValueError(
                f"{quoted(column.name)} is read with a decimal {_MARKS[mark]}, which {quoted(written)} "
                f"does not fit{way_out}"
            )
        return readings[mark]

    def report(self) -> None:
        for column in self._columns.values():
            if column.guessed_from and column.mark:
                note(
                    f"read {quoted(column.guessed_from)} in {quoted(column.name)} with a decimal "
                    f"{_MARKS[column.mark]}; if that is wrong, pass --decimal"
                )
            if 2 * column.quantities > column.values:
                note(
                    f"{quoted(column.name)} looks like numbers but is counted as categories, because its "
                    f"first value is {quoted(column.first)}; mend that, or pass --missing or --discrete"
                )
