"""A sheet of an Excel workbook, row by row."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

from ..._messages import Failure, listed, note, quoted, require
from ..names import matching
from ..reading import Reading, Record
from ..values import plain
from .header import TITLE_LINES, Candidate, Header, NoHeader, first_fit, numbered

Numbered = tuple[int, tuple[Any, ...]]


def records(reading: Reading) -> Iterator[Record]:
    require("openpyxl", "xlsx", "reading a workbook")
    import openpyxl

    source = reading.source
    with open(source.path, "rb") as data:
        with _explained(source.name):
            book = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
        header, rows = _table(reading, book.worksheets)
        width = len(header.names)
        for number, row in rows:
            cells = _texts(row)
            cells += [""] * (width - len(cells))
            if header.is_filler(cells[:width]):
                continue
            if reading.options.no_header and (misfit := header.misfit(cells)):
                reading.reject(number, misfit)
            else:  # a remark beside a table is in a column without a name
                yield header.record(number, row + (None,) * (width - len(row)))
    source.skip()


def _table(reading: Reading, sheets: list[Any]) -> tuple[Header, Iterator[Numbered]]:
    """The header and the rows of the first sheet that has the wanted columns."""
    name, asked = reading.source.name, reading.options.sheet
    by_title = {sheet.title: sheet for sheet in sheets}
    titles = list(by_title) if asked is None else matching(asked, by_title)
    if not titles:
        raise Failure(f"{name} has no sheet {quoted(asked)}; its sheets are {listed(by_title)}")
    failures = []
    for title in titles:
        rows = _rows(by_title[title], name)
        top = [row for row in itertools.islice(rows, TITLE_LINES) if any(_texts(row[1]))]
        try:
            names, start = _names(reading, top)
        except NoHeader as failure:
            failures.append((not top, failure))
            continue
        if len(titles) > 1:
            note(f"reading the sheet {quoted(title)} of {name}; for another, pass --sheet")
        return Header(reading, names), itertools.chain((row for row in top if row[0] > start), rows)
    raise min(failures, key=lambda failure: failure[0])[1]


def _names(reading: Reading, top: list[Numbered]) -> tuple[list[str], int]:
    """The columns' names, and the number of the row that they are in."""
    wanted, name = reading.wanted, reading.source.name
    if reading.options.no_header:
        return numbered(max((len(row) for _, row in top), default=0), wanted, name), 0
    header = first_fit(([Candidate(number, _texts(row))] for number, row in top), wanted, name)
    return header.names, header.line


def _rows(sheet: Any, name: str) -> Iterator[Numbered]:
    sheet.reset_dimensions()  # some programs write a wrong size, at which openpyxl would stop
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    while True:
        with _explained(name):
            some = [(number, tuple(map(_unescaped, row))) for number, row in itertools.islice(rows, 256)]
        if not some:
            return
        yield from some


def _unescaped(cell: Any) -> Any:
    """Excel writes a carriage return as `_x000D_`, which openpyxl leaves in the text."""
    return cell.replace("_x000D_", "\r") if isinstance(cell, str) else cell


def _texts(row: tuple[Any, ...]) -> list[str]:
    return ["" if cell is None else str(plain(cell)).strip() for cell in row]


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    """openpyxl lets through whatever zipfile or an XML parser raises, and warns of styles that it drops."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise Failure(
            f"{name} cannot be read as a workbook ({error}); save it as .xlsx without a password, or as CSV"
        ) from None
