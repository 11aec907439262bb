"""Results on standard output."""

from __future__ import annotations

import argparse
import csv
import io
import json
import re
import shutil
import sys
from typing import Any

from ..._render import display
from .board import Board, Rankings

_FORMULA = re.compile(r"\s*(?![-+]\d+(\.\d+)?$)[-+=@＝＋－＠]")


def is_for_eyes(options: argparse.Namespace) -> bool:
    return bool(options.format == "table" and sys.stdout.isatty())


def finish(board: Board, options: argparse.Namespace) -> None:
    """Print the rankings as they are now."""
    rankings = board.rankings(options.k)
    board.explain(rankings)
    if not is_for_eyes(options):
        write(rankings, options.format, "label" if board.per_label else None)
    elif any(rankings.values()):
        from . import tables

        if options.k is None:  # the best would scroll out of sight
            fit = max(5, (shutil.get_terminal_size().lines - 4) // len(rankings))
            rankings = {label: ranking[:fit] for label, ranking in rankings.items()}
        tables.show(tables.titled(board, tables.ranked(rankings, board.noun)))


def write(rankings: Rankings, form: str, group: str | None = None) -> None:
    """Write for a program or a file. `group` names a first column, which tells the rankings apart."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if form == "table" else "utf-8", errors="backslashreplace")
    first = 0 if group else 1
    if form == "table":
        rows = [(display.shown(key), *row) for key in rankings for row in display.cells(rankings[key])]
        header = (group or "", "rank", "feature", "score")
        print(display.aligned([row[first:] for row in [header, *rows]], "<><>"[first:]))
        return
    names = (group or "", "feature", "score")[first:]
    records = [
        (key, display.name_of(feature), score)[first:] for key in rankings for feature, score in rankings[key]
    ]
    if form == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([names, *([*map(_inert, record[:-1]), record[-1]] for record in records)])
    else:
        objects = ",\n ".join(_json(dict(zip(names, record, strict=True))) for record in records)
        print(f"[{objects}]")


def _inert(value: Any) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = display.shown(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return display.UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
