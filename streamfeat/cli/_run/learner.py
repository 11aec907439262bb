"""Learning in this process."""

from __future__ import annotations

from collections.abc import Iterable

from .._input.documents import Document
from .._input.tally import Tally
from .._view.board import Board
from .._view.pictures import History


class Learner:
    def __init__(self, board: Board, tally: Tally, history: History) -> None:
        self.board, self.tally, self._history = board, tally, history

    def learn(self, documents: Iterable[Document]) -> None:
        learn_one = self.board.estimator.learn_one
        for x, y, t, source, line, *_ in documents:
            try:
                if y is None:
                    learn_one(x, t=t)
                else:
                    learn_one(x, y, t=t)
            except (ValueError, TypeError) as error:
                self.tally.reject(source, line, error)
            else:
                self.count(1)

    def count(self, documents: int) -> None:
        self.tally.learned += documents
        if self.tally.learned >= self._history.due:
            self._history.sample(self.tally.learned)
