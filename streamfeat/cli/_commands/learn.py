"""The commands that learn from files or a pipe."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator

from ..._base.contract import Estimator
from .._input.documents import Documents
from .._messages import Failure, counted, note
from .._run.checkpoints import Checkpoints, locked
from .._run.interrupts import Interrupts
from .._run.learner import Learner
from .._run.ticks import ticks
from .._view import lines, output, pictures, remarks
from .._view.board import Board
from .._view.history import History
from .._view.watcher import Watcher
from . import catalog, conflicts, estimators, resuming, settings


def run(options: argparse.Namespace) -> int:
    pictures.check(settings.view(options))
    if options.state is None:
        return _Run(options, estimators.build(options)).run()
    with locked(options.state):
        if os.path.exists(options.state):
            return _Run(options, resuming.resumed(options.state, options)[0]).run()
        return _Run(options, estimators.build(options)).run()


class _Run:
    def __init__(self, options: argparse.Namespace, estimator: Estimator) -> None:
        self._options, ranks = options, catalog.COMMANDS[options.kind].ranks
        self._board = board = Board(estimator, settings.view(options))
        self._documents = Documents(options, estimator, whole=not ranks)
        self._tally = tally = self._documents.tally
        self._are_files = all(source.size is not None for source in self._documents.sources)
        self._writes_lines = options.every is not None or not ranks
        self._hidden = remarks.Hidden(board)
        self._history = None if options.plot_ranks is None else History(board)
        watchers: list[Watcher] = [] if self._history is None else [self._history]
        if not ranks:
            watchers.append(lines.Keywords(board))
        elif options.every is not None:
            watchers.append(ticks(options.every, board, tally, lines.writer(board.view)))
        are_pipes = all(source.size is None for source in self._documents.sources)
        arrival = conflicts.goes_by_arrival(options, are_pipes=are_pipes)
        self._learner = Learner(board, tally, watchers, timed=options.time is not None, arrival=arrival)
        self._checkpoints = None
        if options.state is not None:
            interval = options.checkpoint_interval
            self._checkpoints = Checkpoints(options.state, board, tally, interval, undoable=self._are_files)

    def run(self) -> int:
        checkpoints, closed = self._checkpoints, None
        with Interrupts() as interrupts:
            try:
                self._learn(interrupts)
            except BrokenPipeError as error:
                closed = error
            except (Failure, OSError, MemoryError) as error:
                # A terminal that hangs up fails every write, and the run is still to be saved.
                if not (interrupts.hung_up and isinstance(error, OSError)):
                    raise Failure.of(error, checkpoints.after_failure() if checkpoints else "") from None
            if checkpoints:
                checkpoints.save_at_the_end()
        is_partial = checkpoints is not None and self._are_files
        if is_partial if closed else interrupts.signal:
            again = "; they are saved, so reading the same file again would count them twice"
            note(
                f"stopped after {counted(self._tally.learned, self._board.unit)}{again if is_partial else ''}"
            )
        try:
            self._report(closed)
        except BrokenPipeError:
            raise
        except (OSError, MemoryError) as error:
            raise Failure.of(error, checkpoints.after_saving() if checkpoints else "") from None
        return interrupts.status

    def _learn(self, interrupts: Interrupts) -> None:
        options, learner, documents = self._options, self._learner, self._documents
        is_typed = any(source.is_stdin for source in documents.sources) and sys.stdin.isatty()
        if is_typed:
            note("reading what you type; Ctrl-D ends it")
        elif learner.arrival:
            note("going by arrival time; --time COL takes the rows' own")
        with contextlib.ExitStack() as stack:
            learn: Callable[[], None] = functools.partial(self._learn_here, interrupts)
            if options.jobs or options.scheduler:
                from .._run import parallel

                learn = stack.enter_context(parallel.cluster(options, learner, documents, interrupts))
            if self._checkpoints:
                stack.enter_context(interrupts.meanwhile(self._checkpoints.save_if_due))
            with self._views(interrupts, is_typed):
                learn()
            learner.close()  # a slow reader may hold this up, and checkpoints go on meanwhile

    def _learn_here(self, interrupts: Interrupts) -> None:
        learner, documents = self._learner, self._documents
        items = iter(documents) if learner.needs_events else documents.batches()
        with interrupts.meanwhile(learner.keep_time) if learner.arrival else contextlib.nullcontext():
            learner.learn(learner.screened(interrupts.guard(items)))

    @contextlib.contextmanager
    def _views(self, interrupts: Interrupts, is_typed: bool) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if sys.stderr.isatty() and not (self._options.no_live or is_typed or self._lines_may_show()):
                from .._view import live_view

                frames = live_view.Frames(self._board, self._tally, self._documents.sources)
                stack.enter_context(interrupts.meanwhile(stack.enter_context(live_view.screen(frames))))
            if self._board.hides_common and not self._are_files:
                stack.enter_context(interrupts.meanwhile(self._hidden.tell_if_due))
            yield

    def _lines_may_show(self) -> bool:
        """Whether JSON lines may reach the terminal, if only through `jq`, and garble a live view."""
        return self._writes_lines and (sys.stdout.isatty() or not sys.stdout.seekable())

    def _report(self, closed: BrokenPipeError | None) -> None:
        options, board = self._options, self._board
        try:
            if closed:
                raise closed
            self._documents.report()
            self._learner.report()
            remarks.of_counts(board)
            self._hidden.tell()
            if not self._writes_lines:
                output.finish(board)
            if options.kind == "pairs":
                remarks.of_rare_pairs(board)
        finally:  # whoever reads the ranking may have closed the pipe
            pictures.draw(board, self._history)
