"""Input that workers cannot read themselves is read here, and sent to them in rounds."""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from dask.delayed import delayed

from ...engines import _parts
from .._input.events import Batch, Event
from .._input.tally import Tally
from .._messages import Failure
from .learner import Learner

# One worker's share of a round. Two rounds are held at most: one is learned while the next is read.
_CHARACTERS = 4_000_000
_PER_ROW = 40  # what a row or a cell costs, in characters

Item = Event | Batch


class Rounds:
    def __init__(self, learner: Learner, sender: ThreadPoolExecutor, workers: int) -> None:
        self._learner, self._sender, self._workers = learner, sender, workers
        self._blank = learner.board.estimator.clone()
        self._sent: tuple[list[Item], Future[Any]] | None = None

    def learn(self, items: Iterable[Item]) -> None:
        held: list[Item] = []
        size = 0
        try:
            for item in items:
                held.append(item)
                size += _CHARACTERS if isinstance(item, Batch) else _size(item.x)
                if size >= _CHARACTERS * self._workers:
                    full, held, size = held, [], 0
                    self._send(full)
        except (Failure, OSError):
            self._finish(held)  # one process would have learned all that came before
            raise
        self._finish(held)

    def _finish(self, items: list[Item]) -> None:
        if items:
            self._send(items)
        self._collect()

    def _send(self, items: list[Item]) -> None:
        self._collect()
        self._sent = items, self._sender.submit(self._learned, items)

    def _collect(self) -> None:
        if self._sent is None:
            return
        (items, future), self._sent = self._sent, None
        learner = self._learner
        try:
            learned = future.result()
            with learner.board.lock:
                learner.board.estimator.merge(learned)
                learner.count(sum(len(item) if isinstance(item, Batch) else 1 for item in items))
        except (ValueError, TypeError, Failure):
            learner.learn(items)  # which finds the row at fault, and names or skips it
        except (Exception, CancelledError) as error:
            raise Failure(f"the Dask cluster failed: {type(error).__name__}: {error}") from None

    def _learned(self, items: list[Item]) -> Any:
        step = -(-len(items) // self._workers)
        # As bytes, a share is one value that Dask need not search, and can send again if a worker dies.
        shares = (_packed(self._blank, items[i : i + step]) for i in range(0, len(items), step))
        return _parts.total([delayed(_learn_share)(share) for share in shares]).near


def _packed(blank: Any, items: list[Item]) -> bytes:
    """Successive events go as three columns, which pickle faster and are learned in one call."""
    runs: list[Any] = []
    for kind, group in itertools.groupby(items, type):
        run: list[Any] = list(group)
        runs += [[[event[i] for event in run] for i in range(3)]] if kind is Event else run
    return pickle.dumps((blank, runs))


def _learn_share(share: bytes) -> list[_parts.Part]:
    estimator, runs = pickle.loads(share)
    for run in runs:
        if isinstance(run, Batch):
            run.teach(estimator, Tally())
        else:
            X, y, t = run
            traits = estimator._traits
            estimator.learn_many(X, *([y] if traits.needs_label else []), t=t if traits.needs_time else None)
    return [_parts.Part(estimator)]


def _size(x: Any) -> int:
    """Roughly the characters in a document or a row."""
    if isinstance(x, dict | list):
        return _PER_ROW + sum(map(_size, x.values() if isinstance(x, dict) else x))
    return _PER_ROW + (len(x) if isinstance(x, str) else 0)
