"""`--plot` and `--plot-ranks`."""

from __future__ import annotations

import math
import os
import warnings
from typing import Any

from ...ranking import Ranking
from .._messages import Failure, counted, note, require
from .board import Board
from .history import LINES, History
from .options import ViewOptions

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".eps")
_BARS, _MOST_BARS = 20, 200
_MOST_PANELS = 24


def check(view: ViewOptions) -> None:
    """Refuse now what would otherwise fail only after all the input has been read."""
    for option, path in (("--plot", view.plot), ("--plot-ranks", view.plot_ranks)):
        if path is not None:
            require("matplotlib", "plot", option)
            if not path.lower().endswith(_FORMATS):
                raise Failure(f"{option} {path}: the name must end in one of {', '.join(_FORMATS)}")
            if not os.path.isdir(folder := os.path.dirname(path) or "."):
                raise Failure(f"{option} {path}: there is no folder {folder}")


def draw(board: Board, *last: Any) -> None:
    """Write the pictures that were asked for."""
    history = last[-1] if last and isinstance(last[-1], History) else None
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
        _bars(figure, board, view.k)
        figure.suptitle(f"{board.title} in {counted(board.estimator.n, board.unit)}")
        figure.savefig(view.plot, dpi=120)
    if history is not None and view.plot_ranks is not None:
        figure = Figure(charts.RANKS_SIZE, layout="constrained")
        rankings, axis = history.along_axis()
        chart = charts.episodes if board.traits.ranks_groups else charts.ranks
        chart(ax := figure.add_subplot(), rankings, min(view.k or LINES, LINES))
        ax.set(title=f"{board.title}, as the stream went by", xlabel=axis)
        figure.savefig(view.plot_ranks, dpi=120)


def _bars(figure: Any, board: Board, k: int | None) -> None:
    from ..._render import charts
    from ..._render.fonts import Lettering

    panels = list(board.rankings(min(k or (8 if board.headings else _BARS), _MOST_BARS)).items())
    if len(panels) > _MOST_PANELS:
        note(f"the chart shows the first {_MOST_PANELS} of {len(panels):,} {board.headings[-1]}s")
    panels = panels[:_MOST_PANELS] or [((), Ranking())]
    if (k or 0) > _MOST_BARS and any(len(ranking) == _MOST_BARS for _, ranking in panels):
        note(f"the chart shows the first {_MOST_BARS} {board.noun}s")
    lettering = Lettering(name for place, ranking in panels for name in [*place, *dict(ranking)])
    across = min(len(panels), 2 if len(panels) == 4 else 3 if len(panels) <= 9 else 4)
    down = math.ceil(len(panels) / across)
    width, height = charts.bars_size(max(len(ranking) for _, ranking in panels))
    figure.set_size_inches(max(width, 3.6 * across), height * down)
    for number, (place, ranking) in enumerate(panels, 1):
        ax = figure.add_subplot(down, across, number)
        charts.bars(ax, ranking, lettering)
        ax.set_xlabel(board.traits.measure if number > len(panels) - across else "")
        ax.set_title(": ".join(map(lettering.text, place)), **lettering.style)
