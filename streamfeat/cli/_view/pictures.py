"""`--plot` and `--plot-ranks`."""

from __future__ import annotations

import argparse
import logging
import math
import os
import warnings
from typing import Any, NamedTuple

from ...ranking import Ranking
from .._messages import Failure, counted, moment, note, require
from .board import Board
from .watcher import Watcher

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".eps")
_BARS, _MOST_BARS = 20, 200
_MOST_PANELS = 24
_LINES = 10
_SAMPLES = 32


def check(options: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail only after all the input has been read."""
    for option, path in (("--plot", options.plot), ("--plot-ranks", options.plot_ranks)):
        if path is not None:
            require("matplotlib", "plot", option)
            if not path.lower().endswith(_FORMATS):
                raise Failure(f"{option} {path}: the name must end in one of {', '.join(_FORMATS)}")
            if not os.path.isdir(folder := os.path.dirname(path) or "."):
                raise Failure(f"{option} {path}: there is no folder {folder}")


class _Sample(NamedTuple):
    learned: int
    seconds: float
    ranking: Ranking


class History(Watcher):
    """Rankings at even steps along a stream of unknown length, in bounded memory."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._step = self._due = 1
        self._learned = 0
        self._samples: list[_Sample] = []

    def after(self, event: object, learned: int) -> None:
        self._learned = learned
        if learned >= self._due:
            self._samples.append(self._sample())
            if len(self._samples) >= _SAMPLES:
                del self._samples[::2]
                self._step *= 2
            self._due = learned + self._step

    def _sample(self) -> _Sample:
        return _Sample(self._learned, self._board.time, self._board.top(2 * _LINES))

    def along_axis(self) -> tuple[dict[Any, Ranking], str]:
        """The rankings up to now, by time if that has moved and else by count, and the name of that axis."""
        samples = [*self._samples, self._sample()]
        if samples[0].seconds < samples[-1].seconds and math.isfinite(samples[0].seconds):
            return {moment(sample.seconds): sample.ranking for sample in samples}, "time (UTC)"
        return {sample.learned: sample.ranking for sample in samples}, f"{self._board.unit}s read"


def draw(board: Board, options: argparse.Namespace, history: History | None = None) -> None:
    """Write the pictures that were asked for."""
    if options.plot is None and options.plot_ranks is None:
        return
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it logs each near miss
    with warnings.catch_warnings(record=True) as caught:
        _draw(board, options, history)
    for warning in caught[:1]:  # two pictures lack the same font
        note(str(warning.message))


def _draw(board: Board, options: argparse.Namespace, history: History | None) -> None:
    from matplotlib.figure import Figure

    from ..._render import charts

    if options.plot is not None:
        figure = Figure(layout="constrained")
        _bars(figure, board, options.k)
        figure.suptitle(f"{board.title} in {counted(board.estimator.n, board.unit)}")
        figure.savefig(options.plot, dpi=120)
    if history is not None and options.plot_ranks is not None:
        figure = Figure(charts.RANKS_SIZE, layout="constrained")
        rankings, axis = history.along_axis()
        ax = Ranking.plot_ranks(rankings, min(options.k or _LINES, _LINES), figure.add_subplot())
        ax.set(title=f"{board.title}, as the stream went by", xlabel=axis)
        figure.savefig(options.plot_ranks, dpi=120)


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
