"""Rankings for a terminal. Users' text goes into `Text`, never into a string, which rich reads as markup."""

from __future__ import annotations

import io
import sys
from collections.abc import Hashable, Mapping
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ..._render import display
from .._messages import counted
from .board import Board, Rankings

_EIGHTHS = " ▏▎▍▌▋▊▉"


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def console(file: IO[str]) -> Console:
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(errors="backslashreplace")
    return _Console(file=file, markup=False, highlight=False, emoji=False)


def show(content: RenderableType) -> None:
    console(sys.stdout).print(content)


def titled(board: Board, table: Table) -> Group:
    title = f"{board.noun.capitalize()}s by {board.measure}"
    return Group(
        Text.assemble((title, "bold"), (f" in {counted(board.estimator.n, board.unit)}", "dim")), table
    )


def grid() -> Table:
    return Table(box=None, pad_edge=False, header_style="dim")


def ranked(
    rankings: Rankings, noun: str, moves: Mapping[Hashable, Text] | None = None, bar: int = 24
) -> Table:
    """Each feature with its rank, score and a bar `bar` cells long at most; and how it moved, if given."""
    table, by_label = grid(), None not in rankings
    if by_label:
        table.add_column("label", style="cyan", no_wrap=True, max_width=24)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    # A live table keeps its width as features come and go.
    width = None if moves is None else 28 if bar else 20
    table.add_column(noun, overflow="ellipsis" if width else "fold", no_wrap=bool(width), width=width)
    table.add_column("score", justify="right", no_wrap=True)
    if moves is not None:
        table.add_column(width=4, no_wrap=True)
    if bar:
        table.add_column(style="blue", no_wrap=True, overflow="crop")
    entries = [entry for ranking in rankings.values() for entry in ranking]
    lengths = iter(display.shares(score for _, score in entries))
    scores = iter(display.numerals(score for _, score in entries))
    for label, ranking in rankings.items():
        for place, (feature, _) in enumerate(ranking):
            row = [Text("" if place else display.shown(label))] if by_label else []
            row += [Text(str(place + 1)), Text(display.shown(feature)), Text(next(scores))]
            row += [] if moves is None else [moves.get(feature, Text())]
            table.add_row(*row, *([_bar(next(lengths) * bar)] if bar else []))
    return table


def by_label(
    rankings: Rankings, heading: str = "label", moves: Mapping[Hashable, Text] | None = None
) -> Table:
    """A line for each label, with its features in order. Those that `moves` holds stand out."""
    table = Table(box=None, pad_edge=False, header_style="dim", expand=True)
    table.add_column(heading, style="cyan", no_wrap=True, max_width=24)
    table.add_column("its most telling terms", no_wrap=True, ratio=1)
    for label, ranking in rankings.items():
        names = [
            Text(
                display.shown(feature),
                moves[label, feature].style if moves and (label, feature) in moves else "",
            )
            for feature, _ in ranking
        ]
        table.add_row(Text(display.shown(label)), Text(", ").join(names))
    return table


def _bar(length: float) -> Text:
    whole, eighths = divmod(round(length * 8), 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return Text("#" * whole)
    return Text("█" * whole + _EIGHTHS[eighths].strip())
