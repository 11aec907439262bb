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
from .._messages import note
from . import remarks
from .board import Board, Condition, Place, Rankings, Story
from .options import ViewOptions

_FORMULA = re.compile(r"\s*(?![-+]\d+(\.\d+)?$)[-+=@＝＋－＠]")
_MOST_STYLED = 500  # rows; rich lays out a few thousand a second
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=values.plain)


def is_for_eyes(view: ViewOptions) -> bool:
    return view.format in (None, "table") and sys.stdout.isatty()


def finish(board: Board) -> None:
    """Print the rankings as they are now, or the open incidents."""
    if board.traits.alerts:
        _incidents(board)
        return
    listed = rankings = board.rankings(board.view.k)
    if is_styled := is_for_eyes(board.view):
        from . import tables

        if board.view.k is None:  # the best would scroll out of sight
            listed = tables.fitted(board, rankings, shutil.get_terminal_size().lines - 5)
    remarks.of_rankings(board, listed)
    if not is_styled or sum(map(len, listed.values())) > _MOST_STYLED:
        write(listed, board.view.format, board.headings, board.details)
    elif any(listed.values()):
        tables.show(tables.titled(board, tables.of_board(board, listed)))
        if hidden := tables.hidden(board, listed, sum(map(bool, rankings.values()))):
            note(f"{hidden}; -k N lists them all")


def _incidents(board: Board) -> None:
    if is_for_eyes(board.view):
        from . import incidents, tables

        tables.show(incidents.view(board))
    else:
        use_utf8()
        send("".join(f"{as_json(alert.to_dict())}\n" for alert in board.estimator.incidents))


def write(rankings: Rankings, form: str | None, headings: Sequence[str], details: Sequence[str] = ()) -> None:
    """Write for a program or a file. `headings` name the first columns, which tell the rankings apart."""
    if form == "json":
        use_utf8()
        objects = ",\n ".join(map(as_json, records(rankings, headings)))
        send(f"[{objects}]\n")
    elif form == "csv":
        use_utf8()
        text = io.StringIO()
        cells = (
            [*map(_inert, (*place, feature)), score, *_details(feature).values()]
            for place in rankings
            for feature, score in rankings[place]
        )
        csv.writer(text, lineterminator="\n").writerows([(*headings, "feature", "score", *details), *cells])
        send(text.getvalue())
    else:
        _encode_as(None)
        rows = [
            (*map(display.shown, place), *row, *map(display.percent, _details(feature).values()))
            for place, ranking in rankings.items()
            for row, (feature, _) in zip(display.cells(ranking), ranking, strict=True)
        ]
        header = (*headings, "rank", "feature", "score", *details)
        send(display.aligned([header, *rows], "<" * len(headings) + "><>" + ">" * len(details)) + "\n")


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
        found += [where | record(feature, score) for feature, score in ranking]
    return found


def record(feature: Any, score: float) -> dict[str, Any]:
    name = [*map(display.name_of, feature.terms)] if isinstance(feature, Story) else display.name_of(feature)
    return {"feature": name, "score": score, **_details(feature)}


def _details(feature: Any) -> dict[str, float]:
    return {"share": feature.share, "rest": feature.rest} if isinstance(feature, Condition) else {}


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
