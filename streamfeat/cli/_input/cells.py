"""A table's cells as numbers, categories and gaps."""

from __future__ import annotations

import dataclasses
import decimal
import itertools
import math
import re
import sys
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

from ..._base.dotted import flattened
from .._messages import Failure, as_typed, note, quoted
from .._read.names import folded
from .labels import category, report_alike
from .numbers import Notation, Numbers
from .values import plain

_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = ("", "na", "n/a", "nan", "null", *_ERRORS)
_DIGITS = r"(?!\d+\.\d+\.)[-+($€£¥ ]*+\d[\d., ]*+"  # but not an address or a version
_PLAIN = re.compile(rf"{_DIGITS}[)€%]?")
_QUANTITY = re.compile(rf"{_DIGITS}[^\d.,]{{0,5}}")  # a number, perhaps with a unit
_ADDRESS = re.compile(
    r"\d\d?\d?(\.(1\d\d|2[0-4]\d|25[0-5])){3}"
)  # of IP, which could pass for billions with grouping
_SAMPLE, _STRAYS = 20, 2  # a column holds numbers if so few of its first values do not look like one
_NUMERIC = re.compile(r"[-+]?(\.?\d|inf)")
_REMEMBERED = 1000  # categories a column, to report on
_ACCOUNTING_ZERO = "-   "  # the padding stands for the decimals and the bracket of a negative


@dataclasses.dataclass
class Column:
    name: str
    notation: Notation
    is_discrete: bool = False
    is_numeric: bool | None = None
    is_target: bool = False
    is_declared: bool = False  # whether a file or a state has said which kind it is
    categories: dict[str, None] = dataclasses.field(default_factory=dict)  # the first few, in order

    def remember(self, value: Any) -> None:
        if len(self.categories) < _REMEMBERED and isinstance(value, str):
            self.categories[value] = None

    def check_kind(self) -> None:
        """Refuse numbers that count as categories only because a text came first, as they would score 0."""
        if self.is_discrete or self.is_declared or len(self.categories) < _SAMPLE:
            return
        first = list(itertools.islice(self.categories, _SAMPLE))
        if sum(not _PLAIN.fullmatch(value) for value in first) <= _STRAYS and not _PLAIN.fullmatch(first[0]):
            raise Failure(
                f"{quoted(self.name)} holds numbers, but its first value is {quoted(first[0])}; mend that, "
                f"or pass {as_typed('--missing', first[0])} or {as_typed('--discrete', self.name)}"
            )

    def report(self) -> None:
        self.notation.report()
        report_alike(self.categories, "categories", f" in {quoted(self.name)}")
        quantities = sum(bool(_QUANTITY.fullmatch(value)) for value in self.categories)
        if 2 * quantities > len(self.categories) and not (self.is_discrete or self.is_declared):
            note(
                f"{quoted(self.name)} looks like numbers but is counted as categories, because its first "
                f"value is {quoted(next(iter(self.categories)))}; mend that, or pass --missing or --discrete"
            )


class Cells:
    """Turns records into what `FeatureSelector` takes. A column's first value settles its kind."""

    def __init__(
        self,
        *,
        discrete: Collection[Any] | str | bool,
        known: Mapping[Hashable, bool],
        ignored: Iterable[str],
        missing: Iterable[str],
        mark: str | None,
    ) -> None:
        """`known` has the features of a resumed estimator, and whether each is numeric."""
        self.numbers = Numbers.with_decimal(mark)
        self.missing = {*MISSING, *(category(text).lower() for text in missing)}
        self.has_sentinels = any(map(_NUMERIC.match, self.missing))  # whether a gap can look like a number
        self._all_discrete = discrete is True
        self._columns: dict[str, Column] = {}
        for name, is_numeric in known.items():
            if isinstance(name, str):
                column = self._add(name)
                column.is_numeric, column.is_declared = is_numeric, True
        for name in () if isinstance(discrete, str | bool) else discrete:
            self._add(str(name)).is_discrete = True
        self._ignored = set(map(folded, ignored))

    def column(self, name: str) -> Column | None:
        """The feature of that name, unless it is left out."""
        key = folded(name)
        return None if key in self._ignored else self._columns.get(key) or self._add(name.strip())

    def target(self, name: str) -> Column:
        """The column of a label that is a number."""
        column = self._add(name)
        column.is_target, column.is_numeric, column.is_discrete = True, True, False
        return column

    def declare(self, categories: Iterable[str]) -> None:
        """The file says that these columns hold categories, though they may look like numbers."""
        for column in map(self.column, categories):
            if column is not None and column.is_numeric is None:
                column.is_numeric, column.is_declared = False, True

    def is_gap(self, cell: Any) -> bool:
        value = cell if type(cell) is str else plain(cell)
        if isinstance(value, str):
            return category(value).lower() in self.missing
        return value is None or value != value or (self.has_sentinels and self._is_sentinel(value))

    def weight(self, name: str, cell: Any, delimiter: str | None) -> float:
        """A row's weight, or `ValueError`."""
        if self.is_gap(cell):
            raise ValueError(f"the weight in {quoted(name)} is missing")
        column = self._columns.get(folded(name)) or self._add(name)
        number = self._number(column, cell, category(cell) if type(cell) is str else plain(cell), delimiter)
        if number is None or not 0 <= number <= 1e100:
            raise ValueError(f"the weight {quoted(cell)} in {quoted(name)} is not a number from 0 to 1e100")
        return float(number)

    def read(self, fields: dict[str, Any], delimiter: str | None) -> dict[str, Any]:
        """The features of one row, or `ValueError`."""
        row = {}
        for name, cell in fields.items():
            if cell is None or (column := self.column(name)) is None:
                continue
            if column.name in row:
                raise ValueError(f"more than one column is named {quoted(name)}; rename one")
            if (value := self.value(column, cell, delimiter)) is not None:
                row[column.name] = value
                column.remember(value)
        return row

    def fields(self, record: dict[str, Any], delimiter: str | None) -> dict[str, Any]:
        """A record for the analyzer "fields". That takes any value, so what fits no column stays as it is."""
        fields = {}
        for name, cell in flattened(record).items():
            if (column := self.column(name)) is not None:
                try:
                    fields[column.name] = cell if type(cell) is bool else self.value(column, cell, delimiter)
                except ValueError:
                    fields[column.name] = cell
        return fields

    def value(self, column: Column, cell: Any, delimiter: str | None) -> Any:
        """A number or a category, `None` for a gap, or `ValueError`."""
        if type(cell) is float and column.is_numeric and math.isfinite(cell) and not self.has_sentinels:
            return cell
        value = cell if type(cell) is str else plain(cell)
        if isinstance(value, str):
            value = category(value)
            if value.lower() in self.missing:
                return None
        elif isinstance(value, list | dict):
            way_out = "" if column.is_target else "; leave it out with --ignore"
            raise ValueError(f"{quoted(column.name)} holds more than one value{way_out}")
        elif value is None or value != value or (self.has_sentinels and self._is_sentinel(value)):
            return None
        if column.is_discrete:
            return value
        number = None if column.is_numeric is False else self._number(column, cell, value, delimiter)
        if column.is_numeric is None:
            column.is_numeric = number is not None
        if not column.is_numeric:
            return str(value)
        if number is None:
            raise ValueError(_not_a_number(column, value))
        if abs(number) > sys.float_info.max:
            raise ValueError(f"{quoted(value)} in {quoted(column.name)} is infinite; pass it to --missing")
        return number

    def check_kinds(self) -> None:
        for column in self._columns.values():
            column.check_kind()

    def has_plain_numbers(self, name: str) -> bool:
        """Whether a reader may parse the column as floats, with the same result."""
        column = self.column(name)
        if column is None or not column.is_numeric or column.notation.currency or self.has_sentinels:
            return False
        return self.numbers.settled_mark(column.notation) == "."

    def report(self) -> None:
        for column in self._columns.values():
            column.report()

    def _add(self, name: str) -> Column:
        column = self._columns[folded(name)] = Column(name, Notation(name), self._all_discrete)
        return column

    def _is_sentinel(self, number: float) -> bool:
        """A typed column of floats holds -999 as -999.0."""
        return not self.missing.isdisjoint((str(number), str(number).removesuffix(".0")))

    def _number(self, column: Column, cell: Any, value: Any, delimiter: str | None) -> Any:
        if isinstance(cell, decimal.Decimal):
            return float(cell)
        if not isinstance(value, str):
            return value if type(value) in (int, float) else None
        if column.is_numeric is None and _ADDRESS.fullmatch(value):
            return None
        # An accounting format pads its zero. A bare dash might as well be a gap.
        if value == "-" and str(cell).endswith(" " if column.is_numeric else _ACCOUNTING_ZERO):
            column.notation.has_dashes = True
            return 0.0
        return self.numbers.read(value, column.notation, delimiter)


def _not_a_number(column: Column, value: Any) -> str:
    missing = f"pass {as_typed('--missing', str(value))}"
    if column.is_target:
        return f"the label {quoted(value)} is not a number; {missing}, or leave out --target number"
    name = quoted(column.name)
    way_out = f"{missing} or {as_typed('--discrete', column.name)}"
    return f"{quoted(value)} is not a number, unlike the values above it in {name}; {way_out}"
