"""Results on standard output."""

from __future__ import annotations

import csv
import io
import json
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..._render import display
from .._input import values
from . import remarks
from .board import Board, Place, Rankings, Story
from .options import ViewOptions

_FORMULA = re.compile(r"\s*(?![-+]\d+(\.\d+)?$)[-+=@＝＋－＠]")
_MOST_STYLED = 500  # rows; rich lays out a few thousand a second
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=values.plain)


def is_for_eyes(view: ViewOptions) -> bool:
    return view.format in (None, "table") and sys.stdout.isatty()


def finish(board: Board, _: object = None) -> None:
    """Print the rankings as they are now."""
    rankings = board.rankings(board.view.k)
    remarks.of_rankings(board, rankings)
    if is_for_eyes(board.view):
        if not any(rankings.values()):
            return
        if board.view.k is None:  # the best would scroll out of sight
            fit = max(5, (shutil.get_terminal_size().lines - 4) // len(rankings))
            rankings = {place: ranking[:fit] for place, ranking in rankings.items()}
        if sum(map(len, rankings.values())) <= _MOST_STYLED:
            from . import tables

            tables.show(tables.titled(board, tables.of_board(board, rankings)))
            return
    write(rankings, board.view.format, board.headings)


def write(rankings: Rankings, form: str | None, headings: Sequence[str]) -> None:
    """Write for a program or a file. `headings` name the first columns, which tell the rankings apart."""
    if form == "json":
        use_utf8()
        objects = ",\n ".join(map(as_json, records(rankings, headings)))
        send(f"[{objects}]\n")
    elif form == "csv":
        use_utf8()
        text = io.StringIO()
        cells = ([*map(_inert, (*p, feature)), score] for p in rankings for feature, score in rankings[p])
        csv.writer(text, lineterminator="\n").writerows([(*headings, "feature", "score"), *cells])
        send(text.getvalue())
    else:
        _encode_as(None)
        rows = [(*map(display.shown, p), *row) for p in rankings for row in display.cells(rankings[p])]
        header = (*headings, "rank", "feature", "score")
        send(display.aligned([header, *rows], "<" * len(headings) + "><>") + "\n")


def send(text: str) -> None:
    """Write and flush, which takes as long as the reader does."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        error.filename = "standard output"
        raise


def use_utf8() -> None:
    _encode_as("utf-8")


def _encode_as(encoding: str | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def records(rankings: Mapping[Place, display.Entries], headings: Sequence[str]) -> list[dict[str, Any]]:
    """An object for each entry."""
    found = []
    for place, ranking in rankings.items():
        where = dict(zip(headings, place, strict=True))
        found += [{**where, "feature": plain(feature), "score": score} for feature, score in ranking]
    return found


def plain(feature: Any) -> str | list[str]:
    return [*map(display.name_of, feature.terms)] if isinstance(feature, Story) else display.name_of(feature)


def as_json(value: Any) -> str:
    """One line of strict JSON, which has no NaN or infinity: a document's own become null."""
    try:
        text = _ENCODER.encode(value)
    except ValueError:
        text = _ENCODER.encode(
            json.loads(json.dumps(value, default=values.plain), parse_constant=lambda _: None)
        )
    return display.UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _inert(value: Any) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = display.shown(value)
    return f"'{text}" if _FORMULA.match(text) else text
