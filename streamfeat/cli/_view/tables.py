"""Rankings for a terminal. Users' text goes into `Text`, never into a string, which rich reads as markup."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import IO, Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ..._render import display
from .._messages import counted, moment
from .board import Board, Place, Rankings

Moves = Mapping[tuple[Place, Hashable], Text]  # a mark for each feature that has lately moved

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


def titled(board: Board, table: RenderableType) -> Group:
    extent = f" in {counted(board.estimator.n, board.unit)}"
    if time := moment(board.time):
        extent += f", at {time:%Y-%m-%d %H:%M:%S} UTC"
    title = Text.assemble((board.title, "bold"), (extent, "dim"), no_wrap=True, overflow="ellipsis")
    return Group(title, table)


def of_board(board: Board, rankings: Rankings, moves: Moves | None = None) -> Table:
    if not board.traits.ranks_groups:
        return ranked(rankings, board.noun, moves, headings=board.headings)
    bar = 0 if board.view.groups or board.headings else 12
    return ranked(rankings, board.noun, moves, bar, board.headings, board.counts)


def ranked(
    rankings: Rankings,
    noun: str,
    moves: Moves | None = None,
    bar: int = 24,
    headings: Sequence[str] = (),
    counts: Callable[[Place, Any], tuple[float, float]] | None = None,
) -> Table:
    """Each feature with its rank, score and a bar `bar` cells long at most.

    If they are given, there is also how it `moves`, and its recent and expected `counts`.

    """
    is_live = moves is not None
    # A live table keeps its width as features come and go. Without a bar, a trend takes all that is left.
    fills = is_live and counts is not None and not bar
    table = _grid(headings, expand=fills)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    width = (28 if bar else 20) if is_live and not fills else None
    table.add_column(noun, overflow="ellipsis" if is_live else "fold", no_wrap=is_live, width=width, ratio=1)
    for heading in ("score", "recent", "expected") if counts else ("score",):
        table.add_column(heading, justify="right", no_wrap=True)
    if is_live:
        table.add_column(width=4, no_wrap=True)
    if bar:
        table.add_column(style="blue", no_wrap=True, overflow="crop")
    entries = [entry for ranking in rankings.values() for entry in ranking]
    lengths = iter(display.shares(score for _, score in entries))
    scores = iter(display.numerals(score for _, score in entries))
    for place, ranking in rankings.items():
        for rank, (feature, _) in enumerate(ranking, 1):
            cells = [display.shown(name) if rank == 1 else "" for name in place]
            cells += [str(rank), display.shown(feature), next(scores)]
            if counts:
                recent, expected = counts(place, feature)
                cells += [f"{recent:,.0f}", f"{expected:,.1f}"]
            row = [Text(cell) for cell in cells]
            row += [] if moves is None else [moves.get((place, feature), Text())]
            table.add_row(*row, *([_bar(next(lengths) * bar)] if bar else []))
    return table


def in_lines(rankings: Rankings, headings: Sequence[str], noun: str, moves: Moves) -> Table:
    """A line for each ranking, with its features in order. Those that `moves` holds stand out."""
    table = _grid(headings, expand=True)
    table.add_column(f"its most telling {noun}s", no_wrap=True, ratio=1)
    for place, ranking in rankings.items():
        names = [Text(display.shown(f), moves.get((place, f), Text()).style) for f, _ in ranking]
        table.add_row(*(Text(display.shown(name)) for name in place), Text(", ").join(names))
    return table


def _grid(headings: Sequence[str], *, expand: bool) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", expand=expand)
    for heading in headings:
        table.add_column(heading, style="cyan", no_wrap=True, max_width=24)
    return table


def _bar(length: float) -> Text:
    whole, eighths = divmod(round(length * 8), 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return Text("#" * whole)
    return Text("█" * whole + _EIGHTHS[eighths].strip())
