"""The view on standard error while documents come in."""

from __future__ import annotations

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

from .._input.tally import Tally
from .._messages import counted
from .._read.source import Source
from . import remarks, tables
from .board import Board, Place, Rankings

_SHOWN_FOR = 1.5  # seconds that a move stays marked
_RATE_OVER = 3.0


@contextlib.contextmanager
def screen(frame: Callable[[int], RenderableType]) -> Iterator[Callable[[], None]]:
    """Yields a function that redraws `frame(the terminal's height)`. The view is wiped at the end."""
    console = tables.console(sys.stderr)
    # Alerts that go to the same terminal are printed above the view.
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty())

    # A terminal that has hung up must not fail the run, which is still to be saved.
    def redraw() -> None:
        with contextlib.suppress(OSError):
            live.update(frame(console.height), refresh=True)

    live.start()
    try:
        yield redraw
    finally:
        with contextlib.suppress(OSError):
            live.update(Text())
            live.stop()


class Movement:
    """Marks how far each feature has lately risen or fallen."""

    def __init__(self) -> None:
        self._ranks: dict[tuple[Place, Hashable], int] | None = None
        self._moves: dict[tuple[Place, Hashable], tuple[float, Text]] = {}

    def since_last(self, rankings: Rankings) -> tables.Moves:
        now = time.monotonic()
        ranks = {(p, feature): rank for p in rankings for rank, (feature, _) in enumerate(rankings[p])}
        moves = {entry: move for entry, move in self._moves.items() if now < move[0] + _SHOWN_FOR}
        before = ranks if self._ranks is None else self._ranks
        for entry, rank in ranks.items():
            if entry not in before:
                moves[entry] = now, Text("new", "yellow")
            elif rise := before[entry] - rank:
                moves[entry] = now, Text(f"{rise:+}", "green" if rise > 0 else "red")
        self._ranks, self._moves = ranks, moves
        return {entry: mark for entry, (_, mark) in moves.items()}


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

    def __init__(self, board: Board, tally: Tally, sources: Sequence[Source]) -> None:
        self._board, self._tally, self._sources = board, tally, sources
        self._movement = Movement()
        self._counts = collections.deque([(time.monotonic(), 0)])
        sizes = [source.size for source in sources]
        self._size = None if None in sizes or board.view.follow else sum(filter(None, sizes))

    def __call__(self, height: int) -> RenderableType:
        with self._board.lock:
            view = self._view(max(1, height - 5))
            status = self._status()
        share = sum(source.done() for source in self._sources) / self._size if self._size else None
        return Group(view, progress(share, status))

    def _view(self, room: int) -> RenderableType:
        if self._board.traits.alerts:
            from . import incidents

            return Group(incidents.view(self._board, room), Text())
        table, hidden = self._table(room)
        return Group(tables.titled(self._board, table), Text(hidden, "dim"))

    def _table(self, room: int) -> tuple[RenderableType, str]:
        """The table, and a line on what it has no room for."""
        board = self._board
        k = board.view.k or 20
        k = k if k == "auto" else min(k, 10 if board.headings else room)
        in_lines = bool(board.headings) and not board.traits.ranks_groups
        if in_lines:  # to rank each of many keys would hold the learning back
            listed = {place: ranking[:10] for place, ranking in board.rankings(k, most=room).items()}
            total = sum(len(model.labels) if board.view.per_label else 1 for model in board.models().values())
        else:
            rankings = board.rankings(k)
            listed, total = tables.fitted(board, rankings, room), sum(map(bool, rankings.values()))
        moves = self._movement.since_last(listed)
        if not any(listed.values()):
            return Text(remarks.why_empty(board), "dim"), ""
        hidden = tables.hidden(board, listed, total)
        if in_lines:
            return tables.in_lines(listed, board.headings, board.noun, moves), hidden
        return tables.of_board(board, listed, moves), hidden

    def _status(self) -> str:
        tally, counts, now = self._tally, self._counts, time.monotonic()
        while len(counts) > 1 and counts[1][0] < now - _RATE_OVER:
            counts.popleft()
        rate = (tally.learned - counts[0][1]) / max(now - counts[0][0], 1e-3)
        counts.append((now, tally.learned))
        parts = [counted(tally.learned, self._board.unit), f"{rate:,.{0 if rate >= 10 else 1}f} a second"]
        if skipped := tally.bad + tally.unlabelled:
            parts.append(f"{skipped:,} skipped")
        if late := self._board.estimator.n_late:
            parts.append(f"{late:,} late")
        if tally.set_aside:
            parts.append(f"{tally.set_aside:,} set aside")
        return ", ".join(parts) + ("" if self._size else "; Ctrl-C stops")
