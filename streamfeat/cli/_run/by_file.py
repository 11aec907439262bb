"""`--jobs` with several files. Each worker reads a file of its own, so the reading is spread too."""

from __future__ import annotations

import argparse
import collections
import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base import horizon
from .._input.documents import Documents, Habits
from .._input.source import Source
from .._input.tally import Tally
from .._messages import Failure
from .._view.board import Board
from .interrupts import Interrupts
from .learner import Learner


class _Part(NamedTuple):
    estimator: Any
    tally: Tally
    habits: Habits
    notes: str


def suits(options: argparse.Namespace, learner: Learner, sources: list[Source]) -> bool:
    """A remote cluster may not see the files, and how a table's cells are read depends on earlier rows."""
    are_files = len(sources) > 1 and all(source.size is not None for source in sources)
    board = learner.board
    return (
        bool(options.jobs) and are_files and board.traits.takes == "text" and not horizon.is_far(board.time)
    )


def learn(
    client: Any, options: argparse.Namespace, learner: Learner, documents: Documents, interrupts: Interrupts
) -> list[Source]:
    """Returns the files that are left: only in order do far-future times show whether they are strays."""
    board, sources = learner.board, documents.sources
    for source, part in interrupts.guard(_parts(client, options, board.estimator.clone(), sources)):
        if horizon.is_far(board.time if part is None else max(board.time, part.estimator._now())):
            return sources[sources.index(source) :]
        if part is not None and _merged(part, learner, documents):
            sys.stderr.write(part.notes)
            source.skip()
        else:  # read here, the file gives the error or the counts that one process would
            learner.learn(learner.screened(interrupts.guard(documents.of(source))))
    return []


def _parts(
    client: Any, options: argparse.Namespace, blank: Any, sources: list[Source]
) -> Iterator[tuple[Source, _Part | None]]:
    """In the files' order. Only so many are under way, lest finished ones pile up."""
    pending: collections.deque[tuple[Source, Any]] = collections.deque()
    for source in sources:
        alone = argparse.Namespace(**vars(options) | {"files": [source.path]})
        pending.append((source, client.submit(_learn_file, alone, blank, source.size, pure=False)))
        while len(pending) > (0 if source is sources[-1] else 2 * options.jobs):
            first, future = pending.popleft()
            yield first, None if future.exception() else future.result()


def _learn_file(options: argparse.Namespace, blank: Any, size: int | None) -> _Part | None:
    board = Board(blank.clone())
    with contextlib.redirect_stderr(io.StringIO()) as notes, contextlib.suppress(Failure):
        documents = Documents(options, board.estimator)
        if documents.sources[0].size == size:  # a name such as /dev/stdin means another file here
            learner = Learner(board, documents.tally)
            learner.learn(learner.screened(documents if learner.needs_events else documents.batches()))
            return _Part(board.estimator, documents.tally, documents.habits(), notes.getvalue())
    return None


def _merged(part: _Part, learner: Learner, documents: Documents) -> bool:
    """Add the part, unless earlier files would have made its labels, keys or times read otherwise."""
    if not documents.adopt(part.habits):
        return False
    with learner.board.lock:
        try:
            learner.board.estimator.merge(part.estimator)
        except ValueError:  # too many labels
            return False
        learner.tally.add(part.tally)
        learner.count(0)
    return True
