"""Rankings for a terminal. Users' text goes into `Text`, never into a string, which rich reads as markup."""

from __future__ import annotations

import collections
import io
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ..._render import display
from .._messages import counted, moment
from .board import Board, Place, Rankings, heading, strongest_first

Moves = Mapping[tuple[Place, Hashable], Text]  # a mark for each feature that has lately moved

_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEAST = 3  # features of each key or label


class _Details(NamedTuple):
    """The columns after the score."""

    names: Sequence[str]
    cells: Callable[[Place, Any], list[str]]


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


def fitted(board: Board, rankings: Rankings, room: int) -> Rankings:
    """The top of the rankings, in about `room` lines. Of many keys, those with the highest scores."""
    rankings = {place: ranking for place, ranking in rankings.items() if ranking}
    each = max(_LEAST, room // max(len(rankings), 1) - bool(board.headings))
    if board.traits.by is None:
        return {place: ranking[:each] for place, ranking in rankings.items()}
    # A small key in trouble must not be crowded out by a large one's many terms.
    entries = [(score, place) for place, ranking in rankings.items() for _, score in ranking[:each]]
    kept: collections.Counter[Place] = collections.Counter()
    for _, place in sorted(entries, key=lambda entry: -entry[0])[:room]:
        if kept.total() + len(kept) + (place not in kept) < room or not kept:
            kept[place] += 1
    return strongest_first({place: rankings[place][:length] for place, length in kept.items()})


def hidden(board: Board, listed: Rankings, total: int) -> str:
    """Says how many of `total` rankings are not listed, if any."""
    if not board.headings or total <= len(listed):
        return ""
    return f"{total - len(listed):,} of {total:,} {board.sections} not shown"


def of_board(board: Board, rankings: Rankings, moves: Moves | None = None) -> Table:
    def counts(place: Place, feature: Any) -> list[str]:
        recent, expected = board.counts(place, feature)
        return [f"{recent:,.0f}", f"{expected:,.1f}"]

    def shares(_: Place, condition: Any) -> list[str]:
        return [display.percent(condition.share), display.percent(condition.rest)]

    noun = f"{heading(board.headings)} and {board.noun}" if board.headings else board.noun
    if board.details:
        return ranked(rankings, noun, moves, 12, _Details(board.details, shares))
    if board.traits.ranks_groups:
        return ranked(
            rankings, noun, moves, 0 if board.view.groups else 12, _Details(("recent", "expected"), counts)
        )
    return ranked(rankings, noun, moves)


def ranked(
    rankings: Rankings, noun: str, moves: Moves | None = None, bar: int = 24, details: _Details | None = None
) -> Table:
    """Each feature with its rank, score, `details`, how it `moves`, and a bar `bar` cells long at most.

    A key or a label has a line of its own above its features, which leaves them the width.

    """
    is_live = moves is not None
    # A live table keeps its width as features come and go. Without a bar, a story takes all that is left.
    fills = is_live and details is not None and not bar
    table = grid(expand=fills)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    width = (28 if bar else 20) if is_live and not fills else None
    table.add_column(noun, overflow="ellipsis" if is_live else "fold", no_wrap=is_live, width=width, ratio=1)
    for name in ("score", *(details.names if details else ())):
        table.add_column(name, justify="right", no_wrap=True)
    if is_live:
        table.add_column(width=3, no_wrap=True)
    if bar:
        table.add_column(style="blue", no_wrap=True, overflow="crop")
    entries = [entry for ranking in rankings.values() for entry in ranking]
    lengths = iter(display.shares(score for _, score in entries))
    scores = iter(display.numerals(score for _, score in entries))
    for place, ranking in rankings.items():
        if place and ranking:
            table.add_row("", Text(display.tail(display.shown(heading(place)), width or 40), "bold cyan"))
        for rank, (feature, _) in enumerate(ranking, 1):
            cells = [str(rank), display.shown(feature), next(scores)]
            row = [Text(cell) for cell in cells + (details.cells(place, feature) if details else [])]
            row += [] if moves is None else [moves.get((place, feature), Text())]
            table.add_row(*row, *([_bar(next(lengths) * bar)] if bar else []))
    return table


def in_lines(rankings: Rankings, headings: Sequence[str], noun: str, moves: Moves) -> Table:
    """A line for each ranking, with its features in order. Those that `moves` holds stand out."""
    table = grid(expand=True)
    for name in headings:
        table.add_column(name, style="cyan", no_wrap=True)
    table.add_column(f"its most telling {noun}s", no_wrap=True, ratio=1)
    for place, ranking in rankings.items():
        names = [Text(display.shown(f), moves.get((place, f), Text()).style) for f, _ in ranking]
        table.add_row(
            *(Text(display.tail(display.shown(name), 24)) for name in place), Text(", ").join(names)
        )
    return table


def grid(*, expand: bool) -> Table:
    return Table(box=None, pad_edge=False, header_style="dim", expand=expand)


def _bar(length: float) -> Text:
    whole, eighths = divmod(round(length * 8), 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return Text("#" * whole)
    return Text("█" * whole + _EIGHTHS[eighths].strip())
