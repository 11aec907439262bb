"""The view on standard error while documents come in."""

from __future__ import annotations

import argparse
import collections
import contextlib
import sys
import time
from collections.abc import Callable, Hashable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from .._input.source import Source
from .._input.tally import Tally
from .._messages import counted
from . import tables
from .board import Board, Rankings

_SHOWN_FOR = 1.5  # seconds that a move stays marked
_RATE_OVER = 3.0


@contextlib.contextmanager
def screen(frame: Callable[[int], RenderableType]) -> Iterator[Callable[[], None]]:
    """Yields a function that redraws `frame(the terminal's height)`. The view is wiped at the end."""
    console = tables.console(sys.stderr)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        try:
            yield lambda: live.update(frame(console.height), refresh=True)
        finally:
            live.update(Text())


class Movement:
    """Marks how far each feature has lately risen or fallen."""

    def __init__(self) -> None:
        self._places: dict[Hashable, int] | None = None
        self._moves: dict[Hashable, tuple[float, Text]] = {}

    def since_last(self, rankings: Rankings) -> dict[Hashable, Text]:
        """The marks by feature, or by (label, feature) where there is a ranking for each label."""
        now = time.monotonic()
        places: dict[Hashable, int] = {
            feature if label is None else (label, feature): place
            for label, ranking in rankings.items()
            for place, (feature, _) in enumerate(ranking)
        }
        moves = {key: move for key, move in self._moves.items() if now < move[0] + _SHOWN_FOR}
        before = places if self._places is None else self._places
        for key, place in places.items():
            if key not in before:
                moves[key] = now, Text("new", "yellow")
            elif rise := before[key] - place:
                moves[key] = now, Text(f"{rise:+}", "green" if rise > 0 else "red")
        self._places, self._moves = places, moves
        return {key: mark for key, (_, mark) in moves.items()}


def progress(share: float | None, status: str) -> RenderableType:
    if share is None:
        return Text(status, no_wrap=True, overflow="ellipsis")
    line = Table.grid(padding=(0, 1))
    line.add_column()
    line.add_column(no_wrap=True)
    line.add_row(ProgressBar(1, share, width=20), Text(f"{share:4.0%}  {status}"))
    return line


class Frames:
    """The top of the ranking over a line of progress."""

    def __init__(self, board: Board, tally: Tally, sources: Sequence[Source], options: argparse.Namespace):
        self._board, self._tally, self._sources, self._k = board, tally, sources, options.k
        self._movement = Movement()
        self._counts = collections.deque([(time.monotonic(), 0)])
        sizes = [source.size for source in sources]
        self._size = None if None in sizes else sum(filter(None, sizes))

    def __call__(self, height: int) -> RenderableType:
        board, room = self._board, max(1, height - 5)
        rankings = board.rankings(min(self._k or 20, 10 if board.per_label else room))
        moves = self._movement.since_last(rankings)
        if board.per_label:
            table = tables.by_label(dict(list(rankings.items())[:room]), moves=moves)
        else:
            table = tables.ranked(rankings, board.noun, moves)
        share = sum(source.done() for source in self._sources) / self._size if self._size else None
        return Group(tables.titled(board, table), Text(), progress(share, self._status()))

    def _status(self) -> str:
        tally, counts, now = self._tally, self._counts, time.monotonic()
        while len(counts) > 1 and counts[1][0] < now - _RATE_OVER:
            counts.popleft()
        rate = (tally.learned - counts[0][1]) / max(now - counts[0][0], 1e-3)
        counts.append((now, tally.learned))
        parts = [counted(tally.learned, self._board.unit), f"{rate:,.{0 if rate >= 10 else 1}f} a second"]
        if skipped := tally.bad + tally.unlabelled:
            parts.append(f"{skipped:,} skipped")
        return ", ".join(parts) + ("" if self._size else "; Ctrl-C stops")
