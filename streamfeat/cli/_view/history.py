"""What `--plot-ranks` remembers of a run."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

from ..._render.display import Entries
from .._messages import moment
from .board import Board, Story
from .watcher import Watcher

LINES = 10
_SAMPLES = 32
_SAMPLES_OF_TRENDS = 512  # they may be over in a hundredth of the stream


class _Sample(NamedTuple):
    learned: int
    seconds: float
    ranking: Entries


class History(Watcher):
    """Rankings at even steps along a stream of unknown length, in bounded memory."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._step = self._due = 1
        self._learned = 0
        self._most = _SAMPLES_OF_TRENDS if board.traits.ranks_groups else _SAMPLES
        self._samples: list[_Sample] = []

    def room(self, rows: object, t: object, learned: int) -> int:
        return max(1, self._due - learned)

    def after(self, learned: int) -> None:
        self._learned = learned
        if learned >= self._due:
            self._samples.append(self._sample())
            if len(self._samples) >= self._most:
                del self._samples[::2]
                self._step *= 2
            self._due = learned + self._step

    def _sample(self) -> _Sample:
        return _Sample(self._learned, self._board.time, self._board.top(2 * LINES))

    def along_axis(self) -> tuple[dict[Any, Entries], str]:
        """The rankings up to now, by time if that has moved and else by count, and the name of that axis."""
        samples = [*self._samples, self._sample()]
        if self._board.view.groups:
            samples = _under_one_name(samples)
        if samples[0].seconds < samples[-1].seconds and math.isfinite(samples[0].seconds):
            return {moment(sample.seconds): sample.ranking for sample in samples}, "time (UTC)"
        return {sample.learned: sample.ranking for sample in samples}, f"{self._board.unit}s read"


def _under_one_name(samples: list[_Sample]) -> list[_Sample]:
    """A story gains and loses terms as it goes. It takes the name of a stronger one that holds its leader."""
    names: dict[Hashable, Story] = {}
    for story, _ in sorted((entry for sample in samples for entry in sample.ranking), key=lambda e: -e[1]):
        if story.terms[0] not in names:
            for term in story.terms:
                names.setdefault(term, story)
    return [
        sample._replace(ranking=[(names[story.terms[0]], score) for story, score in sample.ranking])
        for sample in samples
    ]
