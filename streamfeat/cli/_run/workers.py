"""Learning on Dask workers. Each learns a share into a blank estimator, and the shares are merged in order.

A share that would not come out as in one process is learned here instead, so counts and errors are the same.

"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import io
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple, NoReturn, TypeVar

from ..._base.contract import Estimator
from ..._base.forgetting import is_future
from ..._records import Events
from .._input.documents import Documents, Habits
from .._input.events import Reached
from .._input.settings import InputSettings
from .._input.tally import Tally
from .._messages import Failure
from .._read.positions import Positions
from .._read.source import Source
from .._view.board import Board
from .interrupts import Interrupts
from .learner import Learner
from .timing import EventTime, Step, Timing

S = TypeVar("S")

_SHARE = 4_000_000  # bytes of events
_UNDER_WAY = 2  # shares for each worker, so that none waits and few pile up
_LONGEST_WAIT = 1.0  # seconds that a quiet stream's rows wait for their share to fill


class _File(NamedTuple):
    estimator: Estimator
    tally: Tally
    habits: Habits
    positions: Positions | None
    notes: str


class Workers:
    def __init__(self, client: Any, learner: Learner, interrupts: Interrupts) -> None:
        self._client, self._learner, self._interrupts = client, learner, interrupts
        self._blank = learner.board.estimator.clone()
        self._most = _UNDER_WAY * max(1, sum(client.nthreads().values()))

    def learn(self, steps: Iterable[Step]) -> None:
        """Send the workers events that are read here."""
        learner = self._learner
        for share, learned in self._in_order(_learn_events, _shares(steps)):
            with learner.board.lock:
                is_merged = learned is not None and self._merged(learned)
                for step in share:
                    if is_merged and isinstance(step, Events):
                        learner.count(step, len(step))
                    else:
                        learner.learn(step)

    def learn_files(self, sources: Sequence[Source], documents: Documents, timing: Timing) -> None:
        """Have each worker read whole files, so that the reading is spread too."""
        learner, keeps_positions = self._learner, documents.positions is not None
        tasks = ((source, (source, documents.settings, keeps_positions)) for source in sources)
        for source, file in self._interrupts.guard(self._in_order(_learn_file, tasks)):
            with learner.board.lock:
                if (
                    file
                    and not timing.is_waiting
                    and documents.adopt(file.habits)
                    and self._merged(file.estimator)
                ):
                    learner.tally.add(file.tally)
                    if documents.positions is not None and file.positions is not None:
                        documents.positions.add(file.positions)
                    sys.stderr.write(file.notes)
                    source.skip()
                    continue
            learner.learn_all(timing.steps(self._interrupts.guard(documents.of([source]))))

    def _in_order(
        self, learn: Callable[..., Any], tasks: Iterable[tuple[S, Any] | None]
    ) -> Iterator[tuple[S, Any]]:
        """Each task's subject, with what a worker made of its argument. `None` waits for all under way."""
        pending: collections.deque[tuple[S, Any]] = collections.deque()

        def finish(leave: int = 0) -> Iterator[tuple[S, Any]]:
            while len(pending) > leave:
                result = _result(pending[0][1])  # a share that has failed stays, so no later one is merged
                yield pending.popleft()[0], result

        try:
            for task in tasks:
                if task is not None:
                    pending.append((task[0], self._client.submit(learn, self._blank, task[1], pure=False)))
                yield from finish(0 if task is None else self._most)
        except (Failure, OSError):
            yield from finish()  # one process would have learned all that came before
            raise
        yield from finish()

    def _merged(self, learned: Estimator) -> bool:
        board = self._learner.board
        try:
            board.estimator.merge(learned)
        except (ValueError, TypeError):  # as with too many labels
            return False
        board.time = max(board.time, board.estimator._now())
        return True


def _result(future: Any) -> Any:
    try:
        return future.result()
    except (Exception, CancelledError) as error:
        raise Failure(f"the Dask cluster failed: {type(error).__name__}: {error}") from None


def _shares(steps: Iterable[Step]) -> Iterator[tuple[list[Step], list[bytes]] | None]:
    """Successive steps, with their events as bytes, which Dask need not search. `None` follows a pause."""
    share: list[Step] = []
    packed: list[bytes] = []
    size, due = 0, time.monotonic() + _LONGEST_WAIT
    try:
        for step in steps:
            share.append(step)
            if isinstance(step, Events):
                packed.append(pickle.dumps(dataclasses.replace(step, origin=None)))
                size += len(packed[-1])
            is_pause = not isinstance(step, Events | Reached) and time.monotonic() > due
            if size >= _SHARE or is_pause:
                yield share, packed
                share, packed, size, due = [], [], 0, time.monotonic() + _LONGEST_WAIT
            if is_pause:
                yield None
    except (Failure, OSError):
        yield share, packed
        raise
    yield share, packed


def _learn_events(blank: Estimator, packed: list[bytes]) -> Estimator | None:
    def give_up(row: int, error: Exception) -> NoReturn:
        raise Failure

    estimator = blank.clone()
    with contextlib.suppress(Failure):
        for events in map(pickle.loads, packed):
            events.teach(estimator, give_up)
        return estimator
    return None


def _learn_file(blank: Estimator, task: tuple[Source, InputSettings, bool]) -> _File | None:
    """`None` for a file with an error, or with a time that only the files around it can judge."""
    source, settings, keeps_positions = task
    board, positions = Board(blank.clone()), Positions() if keeps_positions else None
    with contextlib.redirect_stderr(io.StringIO()) as notes, contextlib.suppress(Failure, OSError):
        if Source(source.path).size != source.size:  # a name such as /dev/stdin means another file here
            return None
        documents = Documents(settings, board.estimator, positions)
        learner = Learner(board, documents.tally, positions)
        timing = EventTime(board, documents.tally) if settings.time else Timing()
        learner.learn_all(timing.steps(documents.of([source])))
        if not (timing.is_waiting or documents.tally.set_aside or is_future(board.time)):
            return _File(board.estimator, documents.tally, documents.habits(), positions, notes.getvalue())
    return None
