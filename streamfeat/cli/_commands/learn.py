"""`terms`, `pairs` and `columns`."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Callable

from .._input.documents import Documents
from .._messages import Failure, counted, note
from .._run.checkpoints import Checkpoints
from .._run.interrupts import Interrupts
from .._run.learner import Learner
from .._view import output, pictures
from .._view.board import Board
from . import estimators


def run(options: argparse.Namespace) -> int:
    pictures.check(options)
    estimator = estimators.build(options)
    if options.state is not None and os.path.exists(options.state):
        estimator = estimators.resumed(options.state, estimator)
    board = Board(estimator, per_label=options.per_label, given=vars(options))
    documents = Documents(options, estimator)
    tally, history = documents.tally, pictures.History(board, options.plot_ranks is not None)
    are_files = all(source.size is not None for source in documents.sources)
    checkpoints = None
    if options.state is not None:
        checkpoints = Checkpoints(
            options.state, board, tally, options.checkpoint_interval, undoable=are_files
        )
    with Interrupts() as interrupts:
        try:
            _learn_all(options, Learner(board, tally, history), documents, interrupts, checkpoints)
        except (Failure, OSError, MemoryError) as error:
            raise Failure(
                f"{Failure.of(error)}{checkpoints.after_failure() if checkpoints else ''}"
            ) from None
        if checkpoints:
            checkpoints.save()
    if interrupts.signal:
        again = "; they are saved, so reading the same file again would count them twice"
        note(
            f"stopped after {counted(tally.learned, board.unit)}{again if checkpoints and are_files else ''}"
        )
    documents.report()
    try:
        output.finish(board, options)
    finally:  # whoever reads the ranking may have closed the pipe
        pictures.draw(board, options, history, tally.learned)
    return interrupts.status


def _learn_all(
    options: argparse.Namespace,
    learner: Learner,
    documents: Documents,
    interrupts: Interrupts,
    checkpoints: Checkpoints | None,
) -> None:
    chores: list[Callable[[], None]] = [checkpoints.save_if_due] if checkpoints else []
    learn: Callable[[], None] = functools.partial(learner.learn, interrupts.guard(iter(documents)))
    is_typed = any(source.is_stdin for source in documents.sources) and sys.stdin.isatty()
    if is_typed:
        note("reading what you type; Ctrl-D ends it")
    with contextlib.ExitStack() as stack:
        if options.jobs or options.scheduler:
            from .._run import parallel

            learn = stack.enter_context(parallel.cluster(options, learner, documents, interrupts))
        if sys.stderr.isatty() and not (options.no_live or is_typed):
            from .._view import live_view

            frames = live_view.Frames(learner.board, learner.tally, documents.sources, options)
            chores.append(stack.enter_context(live_view.screen(frames)))
        if chores:
            stack.enter_context(interrupts.meanwhile(chores))
        learn()
