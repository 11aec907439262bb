"""A sheet of an Excel workbook."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._messages import Failure, listed, note, quoted, require
from ..batch import BadRow, RawBatch, Reading
from ..names import matching
from .header import TITLE_LINES, Candidate, Header, NoHeader, first_fit, numbered

_ROWS = 256  # in a batch


class _Row(NamedTuple):
    number: int
    values: list[Any]  # up to the last that there is
    blanks: list[int]  # the places of cells that exist but have no value, as a formula may not

    @property
    def texts(self) -> list[str]:
        return [
            "" if value is None else str(value).strip().removesuffix(" 00:00:00") for value in self.values
        ]

    @property
    def content(self) -> bytes:
        """An empty row has none, since a row that is added later may take its place."""
        return f"{self.values!a}\n".encode() if self.values else b""


def batches(reading: Reading) -> Iterator[RawBatch]:
    require("openpyxl", "xlsx", "reading a workbook")
    if reading.source.size is None:
        raise Failure(f"{reading.source.name}: xlsx cannot be read from a pipe; save it as a plain file")
    with contextlib.ExitStack() as stack:
        sheet, names, start = _table(reading, _opened(reading, stack, computed=True).worksheets)
        header, formulas = Header(reading, names), _Formulas(reading, stack, sheet.title)
        ignored = {header.places[name] for name in reading.wanted.named_by("--ignore")}
        needed = set(header.places.values()) - ignored
        cursor = reading.cursor(lambda: (row.content for row in _rows(reading, sheet, start)))
        rows = _rows(reading, sheet, start)
        while some := list(itertools.islice(rows, _ROWS)):
            extent = None
            if cursor is not None:
                data = b"".join(row.content for row in some)
                numbers = [row.number for row in some if row.values]
                last_learned = [0, *numbers][cursor.n_learned(data)]
                extent, some = (
                    cursor.pass_over(data, numbers),
                    [row for row in some if row.number > last_learned],
                )
            lines, good, bad = [], [], []
            for row in some:
                padding = len(names) - len(row.values)
                if fault := formulas.fault(row.number, needed.intersection(row.blanks)):
                    bad.append(BadRow(row.number, fault))
                elif header.is_filler((row.texts + [""] * padding)[: len(names)]):
                    continue
                elif padding < 0 and reading.options.no_header and (misfit := header.misfit(row.texts)):
                    bad.append(BadRow(row.number, misfit))
                else:  # a remark beside a table is in a column without a name
                    lines.append(row.number)
                    good.append(row.values + [None] * padding)
            batch = header.batch(lines, good, bad)
            batch.unit, batch.extent = "row", extent
            yield batch


def _opened(reading: Reading, stack: contextlib.ExitStack, *, computed: bool) -> Any:
    import openpyxl

    file = stack.enter_context(open(reading.source.path, "rb"))  # noqa: SIM115
    with _explained(reading):
        book = openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write a wrong size, at which openpyxl would stop
    return book


def _table(reading: Reading, sheets: list[Any]) -> tuple[Any, list[str], int]:
    """The first sheet that has the wanted columns, their names, and the number of their row."""
    name, asked, wanted = reading.source.name, reading.options.sheet, reading.wanted
    by_title = {sheet.title: sheet for sheet in sheets}
    titles = list(by_title) if asked is None else matching(asked, by_title)
    if not titles:
        raise Failure(f"{name} has no sheet {quoted(asked)}; its sheets are {listed(by_title)}")
    failures = []
    for title in titles:
        top = [
            row for row in itertools.islice(_rows(reading, by_title[title], 0), TITLE_LINES) if any(row.texts)
        ]
        try:
            if reading.options.no_header:
                header = Candidate(
                    0, numbered(max((len(row.values) for row in top), default=0), wanted, name)
                )
            else:
                header = first_fit(([Candidate(row.number, row.texts)] for row in top), wanted, name, "row")
        except NoHeader as failure:
            failures.append((not top, failure))
            continue
        if len(titles) > 1:
            note(f"reading the sheet {quoted(title)} of {name}; for another, pass --sheet")
        return by_title[title], header.names, header.line
    raise min(failures, key=lambda failure: failure[0])[1]


def _rows(reading: Reading, sheet: Any, start: int) -> Iterator[_Row]:
    """Those below the row `start` that have any cell."""
    from openpyxl.cell.read_only import EMPTY_CELL

    rows = itertools.islice(enumerate(sheet.iter_rows(), 1), start, None)
    while True:
        with _explained(reading):
            some = list(itertools.islice(rows, _ROWS))
        if not some:
            return
        for number, cells in some:
            values = [_unescaped(cell.value) for cell in cells]
            # A formula whose result is the empty text has another type.
            blanks = [
                i
                for i, c in enumerate(cells)
                if c is not EMPTY_CELL and c.value is None and c.data_type == "n"
            ]
            while values and values[-1] is None:
                values.pop()
            if values or blanks:
                yield _Row(number, values, blanks)


def _unescaped(value: Any) -> Any:
    """Excel writes some characters as UTF-16 codes, such as `_x000A_`, which openpyxl leaves in the text."""
    if not isinstance(value, str) or "_x" not in value:
        return value
    from openpyxl.utils.escape import unescape

    return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Formulas:
    """openpyxl gives either values or formulas, so the sheet is read a second time if a cell may be one."""

    def __init__(self, reading: Reading, stack: contextlib.ExitStack, title: str) -> None:
        self._reading, self._stack, self._title = reading, stack, title
        self._rows: Iterator[tuple[int, Any]] | None = None

    def fault(self, number: int, places: set[int]) -> str:
        """Rows must be asked for in order."""
        if not places:
            return ""
        if self._rows is None:
            self._rows = enumerate(
                _opened(self._reading, self._stack, computed=False)[self._title].iter_rows(), 1
            )
        with _explained(self._reading):
            cells = next(cells for other, cells in self._rows if other == number)
        found = [cells[place].coordinate for place in sorted(places) if cells[place].data_type == "f"]
        return (
            f"the formula in {found[0]} has no saved value; save the file in a spreadsheet" if found else ""
        )


@contextlib.contextmanager
def _explained(reading: Reading) -> Iterator[None]:
    """openpyxl lets through whatever zipfile or an XML parser raises, and warns of styles that it drops."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    except MemoryError:
        raise
    except Exception as error:
        way_out = "save it as .xlsx without a password, or as CSV"
        raise Failure(f"{reading.source.name} cannot be read as a workbook ({error}); {way_out}") from None
