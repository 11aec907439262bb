"""`--jobs` with several files. Each worker reads a file of its own, so the reading is spread too."""

from __future__ import annotations

import argparse
import collections
import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._input.documents import Documents
from .._input.source import Source
from .._input.tally import Tally
from .._messages import Failure
from .._view.board import Board
from .._view.pictures import History
from .interrupts import Interrupts
from .learner import Learner


class _Part(NamedTuple):
    estimator: Any
    tally: Tally
    time_unit: tuple[float, int] | None
    notes: str


def suits(options: argparse.Namespace, sources: list[Source]) -> bool:
    """A remote cluster may not see the files, and how a table's cells are read depends on earlier rows."""
    are_files = len(sources) > 1 and all(source.size is not None for source in sources)
    return bool(options.jobs) and are_files and options.kind != "columns"


def learn(
    client: Any, options: argparse.Namespace, learner: Learner, documents: Documents, interrupts: Interrupts
) -> None:
    estimator = learner.board.estimator
    for source, part in interrupts.guard(_parts(client, options, estimator.clone(), documents.sources)):
        if part is not None and _merged(part, estimator, documents):
            sys.stderr.write(part.notes)
            learner.tally.add(part.tally)
            source.skip()
        else:  # read here, the file gives the error or the counts that one process would
            learner.learn(interrupts.guard(documents.of(source)))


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
            Learner(board, documents.tally, History(board, False)).learn(documents)
            return _Part(board.estimator, documents.tally, documents.times.unit, notes.getvalue())
    return None


def _merged(part: _Part, estimator: Any, documents: Documents) -> bool:
    """Add the part, unless earlier files would have made its labels or times read otherwise."""
    documents.times.unit = unit = documents.times.unit or part.time_unit
    labels = getattr(part.estimator, "labels", ())
    if part.time_unit not in (None, unit) or any(documents.labels.read(label) != label for label in labels):
        return False
    try:
        estimator.merge(part.estimator)
    except ValueError:  # too many labels
        return False
    return True
