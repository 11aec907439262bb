"""What became of the rows that were read."""

from __future__ import annotations

from ..._base.times import Ambiguous
from .._messages import Failure, counted, in_options, note
from .source import FORMATS, suffix_of


def place(source: str, line: int) -> str:
    """Where a record is, in the terms of its file."""
    has_rows = FORMATS.get(suffix_of(source)) in ("parquet", "xlsx")
    return f"{source}, {'row' if has_rows else 'line'} {line}"


class Tally:
    def __init__(self, skip_bad_rows: bool = False) -> None:
        self.learned = self.unlabelled = self.bad = self.set_aside = 0
        self._skip = skip_bad_rows
        self._first_bad = ""

    @property
    def read(self) -> int:
        return self.learned + self.unlabelled + self.bad + self.set_aside

    def reject(self, source: str, line: int, reason: object) -> None:
        """Stop at a malformed row, or count it if such rows are to be skipped."""
        message = f"{place(source, line)}: {in_options(reason)}"
        if isinstance(reason, Ambiguous):
            raise Failure(message)
        self.reject_file(message)

    def reject_file(self, message: object) -> None:
        """The same for a file that is one document. The message names it."""
        if not self._skip:
            raise Failure(f"{message} (--skip-bad-rows carries on)")
        self.bad += 1
        self._first_bad = self._first_bad or str(message)

    def add(self, later: Tally) -> None:
        self.learned += later.learned
        self.unlabelled += later.unlabelled
        self.bad += later.bad
        self.set_aside += later.set_aside
        self._first_bad = self._first_bad or later._first_bad

    def report(self) -> None:
        if self.unlabelled:
            note(f"skipped {counted(self.unlabelled, 'row')} without a label")
        if self.bad:
            note(f"skipped {counted(self.bad, 'bad row')}; the first was {self._first_bad}")
