"""Whether a table's row that starts with `#` is commented out, or is data such as a color or a channel."""

from __future__ import annotations

import re

from ..._messages import note, quoted
from .header import NUMBER

_SAMPLE = 30  # rows
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
_WAY_OUT = "pass --comment '#' to skip such rows, or --comment '' if they are data"


class Hashes:
    """It judges a row's first cell by those of the first rows."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._sample: list[str] = []
        self._has_warned = False
        self.are_usual = True  # whether every row of the sample starts so

    @property
    def has_sample(self) -> bool:
        return len(self._sample) >= _SAMPLE

    def fault(self, line: int, cell: str, has_hash: bool) -> str:
        """A bad row's fault, or else nothing. A cell in quotes has no hash."""
        has_hash = has_hash and not _SPREADSHEET_ERROR.fullmatch(cell.strip())
        if has_hash and not self.are_usual:
            if self._is_usual_without(cell):
                return f"{quoted(cell)} seems to start a row that is commented out; {_WAY_OUT}"
            self._warn(line)
        if not self.has_sample:
            if self.are_usual and not has_hash and self._sample:
                self._warn(line)
            self.are_usual &= has_hash
            self._sample.append(cell.strip())
        return ""

    def _is_usual_without(self, cell: str) -> bool:
        rest = cell.lstrip("#").strip(" \"'")
        is_like_numbers = NUMBER.fullmatch(rest) and any(map(NUMBER.fullmatch, self._sample))
        return bool(is_like_numbers or (rest and (rest in self._sample or cell.startswith("# "))))

    def _warn(self, line: int) -> None:
        if not self._has_warned:
            note(f"{self._source}, by line {line}: some rows start with # and are read as data; {_WAY_OUT}")
        self._has_warned = True
