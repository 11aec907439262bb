"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import dataclasses
import re
import unicodedata

from .._messages import note, quoted

_MARKS = {".": "point", ",": "comma"}
_LAKHS = r"[1-9]\d?(,\d\d)+,\d{3}"  # 12,34,567, as in India
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+{more})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, other, more in ((".", ",", f"|{_LAKHS}"), (",", ".", ""))
}
_GROUPING = {mark: str.maketrans({mark: "."} | dict.fromkeys(f"{other} '’")) for mark, other in (".,", ",.")}
_WITH_POINT = re.compile(r"-?\d+(\.\d+)?")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)

_CODES = r"USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč|Ft|Rs\.?|Rp"
_SIGN = r"[A-Z]{0,2}[$¢£¤¥֏฿\u20a0-\u20c0]"
_UNIT = re.compile(
    rf"(?<![^\s(+-])((?:{_CODES})(?= )|{_SIGN}|%) *| *((?<= )(?:{_CODES})|{_SIGN}|%)(?=[)-]?$)"
)
_NEGATIVE = re.compile(r"\( *([\d.,].*?) *\)|- +([\d.,].*)|([\d.,].*?) *-")
_LONGEST = 400  # characters; the largest float has 309 digits


@dataclasses.dataclass
class Notation:
    """What a column's values have shown of how it writes numbers."""

    name: str
    mark: str | None = None
    guessed_from: str | None = None  # the value, while no other has confirmed a doubtful mark
    currency: str | None = None
    has_dashes: bool = False  # whether a dash without a currency was read as zero

    def report(self) -> None:
        if self.guessed_from and self.mark:
            note(
                f"read {quoted(self.guessed_from)} in {quoted(self.name)} with a decimal "
                f"{_MARKS[self.mark]}; if that is wrong, pass --decimal"
            )
        if self.has_dashes:
            note(f"read '-' in {quoted(self.name)} as zero; if it means no value, pass --missing -")


@dataclasses.dataclass
class Numbers:
    """Reads the numbers of one table. `1,234` and `1.234` follow the values before them."""

    given_mark: str | None = None
    last_mark: str | None = None

    @classmethod
    def with_decimal(cls, name: str | None) -> Numbers:
        return cls({name: mark for mark, name in _MARKS.items()}.get(name or ""))

    def settled_mark(self, notation: Notation) -> str | None:
        """The column's decimal mark, if no further number that has it could change how any other is read."""
        is_settled = notation.mark == (self.given_mark or self.last_mark) and not notation.guessed_from
        return notation.mark if is_settled else None

    def read(self, written: str, notation: Notation, delimiter: str | None) -> float | None:
        """The number, `None` if the text is none, or `ValueError` if it does not fit its column."""
        text = written if written.isascii() else unicodedata.normalize("NFKC", written).replace("−", "-")
        if text.isdecimal() or (_WITH_POINT.fullmatch(text) and self.settled_mark(notation) == "."):
            return float(text)
        if _INFINITY.fullmatch(text):
            return float(text)
        number = self._unadorned(text, written, notation, delimiter)
        if number is None and len(text) <= _LONGEST:
            return self._amount(text, written, notation, delimiter)
        return number

    def _amount(self, text: str, written: str, notation: Notation, delimiter: str | None) -> float | None:
        """`$1,234.50`, `12,50 €` or `7%`; in accounts, `(5)` and `5-` are negative and `$ -` is zero."""
        unit = None
        if found := _UNIT.search(text):
            unit, text = found[1] or found[2], text[: found.start()] + text[found.end() :]
        if negative := _NEGATIVE.fullmatch(text):
            text = f"-{negative[negative.lastindex or 0]}"
        number = 0.0 if unit and text in ("-", "–") else self._unadorned(text, written, notation, delimiter)
        if number is None or unit is None:
            return number
        if unit == "%":
            return number / 100
        if notation.currency not in (None, unit):
            raise ValueError(
                f"{quoted(written)} is in another currency than the {notation.currency} above it in "
                f"{quoted(notation.name)}; convert them to one"
            )
        notation.currency = unit
        return number

    def _unadorned(self, text: str, written: str, notation: Notation, delimiter: str | None) -> float | None:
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
            (self.last_mark,) = readings
            if self.last_mark == notation.mark:
                notation.guessed_from = None
        elif notation.mark is None and not (self.given_mark or self.last_mark):  # 1,234 or 1.234
            notation.mark = "," if delimiter == ";" and "," in text else "."
            notation.guessed_from = written if delimiter == ";" or "," in text else None
        notation.mark = mark = self.given_mark or notation.mark or self.last_mark or "."
        if mark not in readings:
            way_out = "" if self.given_mark else f"; if all are so, pass --decimal {_MARKS[min(readings)]}"
            raise ValueError(
                f"{quoted(notation.name)} is read with a decimal {_MARKS[mark]}, which {quoted(written)} "
                f"does not fit{way_out}"
            )
        return readings[mark]
