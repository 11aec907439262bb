"""The options that say how the input is to be read. Nothing heavy is imported here, for `--help`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any


def add_files(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, TSV, JSON, Parquet, .xlsx, a document a line, or a folder of texts; - is standard input",
    )


def add_reading(command: ArgumentParser, *, rows: bool) -> None:
    """The group "reading", for a command that takes `rows` of cells or else documents."""
    add = command.add_argument_group("reading").add_argument
    formats = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", *(() if rows else ("lines",)))
    add("--input-format", choices=formats, help="(default: by the file's name)")
    add("--encoding", type=_encoding, metavar="NAME", help="(default: UTF-8, UTF-16, cp1252 or GBK)")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="(default: whichever the header uses)")
    add("--no-header", action="store_true", help="the first row is data; the columns are named 1, 2, ...")
    add("--quote-char", type=_quote, metavar="CHAR", help='what a table puts around a cell (default: ")')
    add("--no-quotes", action="store_true", help='read " in a table as an ordinary character')
    add("--sheet", metavar="NAME", help="of a workbook (default: the first that has the columns)")
    add("--time-format", metavar="FORMAT", help="such as %%d/%%m/%%Y; or seconds, milliseconds, spreadsheet")
    add("--skip-bad-rows", action="store_true", help="count malformed rows and carry on")
    if rows:
        add("--ignore", action="append", default=[], metavar="COL", help="leave this column out")
        add("--decimal", choices=("point", "comma"), help="whether one and a half is 1.5 or 1,5")
        add("--missing", action="append", default=[], metavar="TEXT", help="one more way to say no value")


def add_multilabel(group: Any) -> None:
    """`--multilabel` is `None` if absent, and the empty string if it names no separator."""
    group.add_argument(
        "--multilabel",
        nargs="?",
        const="",
        type=_separator,
        metavar="SEP",
        help="a document has any number of labels: a JSON list, or a cell to split at SEP",
    )


def _encoding(text: str) -> str:
    try:
        "a".encode(text)
    except (LookupError, UnicodeError):
        raise ArgumentTypeError(f"there is no encoding {text!r}; try utf-8, cp1252, gbk or utf-16") from None
    return text


def _delimiter(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if len(text) != 1 or text in '"\r\n ':
        raise ArgumentTypeError(f"expected one character or 'tab', got {text!r}")
    return text


def _quote(text: str) -> str:
    if len(text) != 1 or text.isspace() or text.isalnum():
        raise ArgumentTypeError(f"expected one punctuation mark, got {text!r}")
    return text


def _separator(text: str) -> str:
    if any(map(str.isalnum, text)):  # as in --multilabel news.csv
        raise ArgumentTypeError(f"expected a separator such as ';', got {text!r}; name the files first")
    return text
