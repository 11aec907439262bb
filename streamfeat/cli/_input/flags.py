"""The options that say how the input is to be read. Nothing heavy is imported here, for `--help`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

_TABLES = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "arff", "libsvm")
_LOGS = ("syslog", "access", "logfmt")


def add_files(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, JSON, Parquet, .xlsx, .arff, a log, lines of text or a folder; - is standard input",
    )


def add_reading(command: ArgumentParser, *, rows: bool) -> None:
    """The group "reading", for a command that takes `rows` of cells or else documents."""
    group = command.add_argument_group("reading")
    add = group.add_argument
    formats = (*_TABLES, *_LOGS, *(() if rows else ("fasttext", "lines")))
    listed = f"{', '.join(formats)} (default: by the file's name)"
    add("--input-format", choices=formats, metavar="FORMAT", help=listed)
    add("--pattern", metavar="REGEX", help="read each line's columns from named groups, as (?P<message>.*)")
    add("--follow", action="store_true", help="keep reading as a file grows or is rotated")
    add("--encoding", type=_encoding, metavar="NAME", help="such as cp1252 (default: detected)")
    add(
        "--delimiter", type=_delimiter, metavar="CHAR", help="or 'tab'; ' ' is any spaces (default: detected)"
    )
    add("--no-header", action="store_true", help="the first row is data; the columns are named 1, 2, ...")
    add("--quote-char", type=_quote, metavar="CHAR", help='what a table puts around a cell (default: ")')
    add("--no-quotes", action="store_true", help='read " in a table as an ordinary character')
    add("--comment", metavar="TEXT", help="skip a table's lines that start with this, such as '#'")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the first that has the columns)")
    add("--time-format", metavar="FORMAT", help="such as %%d/%%m/%%Y; or seconds, milliseconds, spreadsheet")
    add("--skip-bad-rows", action="store_true", help="count malformed rows and carry on")
    only = "" if rows else "for fields: "
    add("--ignore", action="append", default=[], metavar="COL", help=f"{only}leave this column out")
    add("--decimal", choices=("point", "comma"), help=f"{only}whether one and a half is 1.5 or 1,5")
    add("--missing", action="append", default=[], metavar="TEXT", help=f"{only}treat such a cell as empty")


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
    if len(text) != 1 or text in '"\r\n':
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
