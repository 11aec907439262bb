"""`--plot` and `--plot-ranks`."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Sequence
from typing import Any

from ...ranking import Ranking
from .._messages import Failure, counted, note, require
from .board import Board, Rankings, heading, strongest_first
from .history import LINES, History
from .options import ViewOptions

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".eps")
_BARS, _BARS_A_SECTION, _MOST_BARS = 20, 5, 200
_MOST_KEYS = 8
_COLUMN = 48  # rows


def check(view: ViewOptions) -> None:
    """Refuse now what would otherwise fail only after all the input has been read."""
    for option, path in (("--plot", view.plot), ("--plot-ranks", view.plot_ranks)):
        if path is not None:
            require("matplotlib", "plot", option)
            if not path.lower().endswith(_FORMATS):
                raise Failure(f"{option} {path}: the name must end in one of {', '.join(_FORMATS)}")
            if not os.path.isdir(folder := os.path.dirname(path) or "."):
                raise Failure(f"{option} {path}: there is no folder {folder}")


def draw(board: Board, history: History | None = None) -> None:
    """Write the pictures that were asked for."""
    if board.view.plot is None and board.view.plot_ranks is None:
        return
    import logging

    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it logs each near miss
    with warnings.catch_warnings(record=True) as caught:
        _draw(board, history)
    for warning in caught[:1]:  # two pictures lack the same font
        note(str(warning.message))


def _draw(board: Board, history: History | None) -> None:
    from matplotlib.figure import Figure

    from ..._render import charts

    view = board.view
    if view.plot is not None:
        figure = Figure(layout="constrained")
        _bars(figure, board)
        figure.savefig(view.plot, dpi=120)
    if history is not None and view.plot_ranks is not None:
        figure = Figure(charts.RANKS_SIZE, layout="constrained")
        rankings, axis = history.along_axis()
        chart = charts.episodes if board.traits.ranks_groups else charts.ranks
        chart(ax := figure.add_subplot(), rankings, min(view.k, LINES) if isinstance(view.k, int) else LINES)
        ax.set(title=f"{board.title}, as the stream went by", xlabel=axis)
        figure.savefig(view.plot_ranks, dpi=120)


def _bars(figure: Any, board: Board) -> None:
    """The rankings one below the other, each under its heading, in as many columns as they need."""
    from ..._render import charts

    rankings, left_out = _drawable(board)
    sections = [(heading(place), ranking) for place, ranking in rankings.items()]
    lettering = charts.Lettering(name for title, ranking in sections for name in [title, *dict(ranking)])
    across = min(len(sections), math.ceil(_length(sections) / _COLUMN)) or 1
    columns = [
        sections[len(sections) * i // across : len(sections) * (i + 1) // across] for i in range(across)
    ]
    depth = max(map(_length, columns))
    width, height = charts.bars_size(round(depth * (1.25 if board.details else 1)))
    figure.set_size_inches((8 if board.headings else width) * across, height)
    for ax, column in zip(figure.subplots(1, across, sharex=True, squeeze=False)[0], columns, strict=True):
        if board.details:
            charts.contrasts(ax, column, lettering)
        else:
            charts.bars(ax, column, lettering)
            ax.set_xlabel(board.traits.measure)
        ax.set_ylim(max(depth, 1) - 0.4, -0.6)
    if board.details:
        figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle(f"{board.title} in {counted(board.estimator.n, board.unit)}{left_out}")


def _length(sections: Sequence[tuple[str, Ranking]]) -> int:
    return sum(bool(title) + len(ranking) for title, ranking in sections)


def _drawable(board: Board) -> tuple[Rankings, str]:
    """As much as a picture can hold, with the keys that stand out first, and a line on any that it lacks."""
    k = board.view.k or (_BARS_A_SECTION if board.headings else _BARS)
    rankings = {place: ranking for place, ranking in board.rankings(k).items() if ranking}
    longest = max(map(len, rankings.values()), default=1)
    if longest > _MOST_BARS:
        note(f"the chart shows the first {_MOST_BARS} {board.noun}s")
    most = max(1, _MOST_BARS // longest)
    if board.traits.by is not None:
        most = min(most, _MOST_KEYS)
    places = list(strongest_first(rankings))[:most]
    if board.traits.by is None:
        places.sort(key=list(rankings).index)
    left_out = ""
    if len(places) < len(rankings):
        left_out = f"the {len(places)} of {len(rankings):,} {board.sections} that score highest"
        note(f"the chart shows {left_out}")
    return {place: rankings[place][:_MOST_BARS] for place in places}, left_out and f":\n{left_out}"
