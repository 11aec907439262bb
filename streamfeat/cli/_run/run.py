"""One run, from its first row to its report."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from .._input.documents import Documents
from .._messages import Failure, counted, note
from .._read.positions import Positions
from .._read.source import Source
from .._view import lines, output, pictures, remarks
from .._view.board import Board
from .._view.history import History
from .._view.watcher import Watcher
from .alerting import Alerting
from .checkpoints import Checkpoints
from .interrupts import Interrupts, Stopped
from .learner import Learner
from .settings import RunSettings
from .ticks import ticks
from .timing import ArrivalTime, EventTime, Timing


class Run:
    """`progress` is what the state keeps beside the counts, with the positions in files that it holds."""

    def __init__(
        self, settings: RunSettings, board: Board, sources: Sequence[Source], progress: dict[str, Any]
    ) -> None:
        self._settings, self._board, self._sources = settings, board, sources
        self._are_files = all(source.size is not None for source in sources)
        self._is_live = settings.input.reading.follow or not self._are_files
        self._interrupts = Interrupts()
        positions = None if settings.state is None else Positions(progress.get("positions"))
        self._documents = Documents(settings.input, board.estimator, positions)
        self._tally = self._documents.tally
        self._checkpoints = None
        if settings.state is not None and positions is not None:
            self._checkpoints = Checkpoints(
                settings.state,
                board,
                self._tally,
                lambda: progress | {"positions": positions.dump()},
                settings.checkpoint_interval,
                undoable=not (self._is_live or board.traits.alerts),  # an alert cannot be taken back
            )
        self._hidden = remarks.Hidden(board)
        self._history = None if board.view.plot_ranks is None else History(board)
        self._alerts = lines.AlertWriter(board) if board.traits.alerts else None
        self._writer = self._line_writer()
        watchers = [watcher for watcher in (self._history, self._writer) if watcher is not None]
        self._learner = Learner(board, self._tally, positions, watchers, self._interrupts.check)

    def run(self) -> int:
        """Returns the exit status."""
        checkpoints, interrupts, closed = self._checkpoints, self._interrupts, None
        with interrupts:
            try:
                self._learn()
            except BrokenPipeError as error:
                closed = error
            except (Failure, OSError, MemoryError) as error:
                # A terminal that hangs up fails every write, and the run is still to be saved.
                if not (interrupts.hung_up and isinstance(error, OSError)):
                    raise Failure.of(error, checkpoints.after_failure() if checkpoints else "") from None
            if checkpoints:
                checkpoints.save_at_the_end()
        can_go_on = checkpoints is not None and self._are_files
        if interrupts.signal or (closed and can_go_on):
            again = "; they are saved, and the same command goes on from there" if can_go_on else ""
            note(f"stopped after {counted(self._tally.learned, self._board.unit)}{again}")
        try:
            self._report(closed)
        except BrokenPipeError:
            if not interrupts.has_cut_output:
                raise
        except (OSError, MemoryError) as error:
            raise Failure.of(error, checkpoints.after_saving() if checkpoints else "") from None
        return interrupts.status

    def _line_writer(self) -> Watcher | None:
        """What writes JSON lines as the run goes, in place of a ranking at its end."""
        board, every = self._board, self._settings.every
        if self._alerts is not None:
            return Alerting(board, self._alerts, self._checkpoints.save if self._checkpoints else None)
        if self._settings.command == "keywords":
            return lines.Keywords(board)
        return None if every is None else ticks(every, board, lines.writer(board.view), self._interrupts)

    def _learn(self) -> None:
        settings, interrupts, learner = self._settings, self._interrupts, self._learner
        is_typed = any(source.is_stdin for source in self._sources) and sys.stdin.isatty()
        if is_typed:
            note("reading what you type; Ctrl-D ends it")
        elif settings.goes_by_arrival:
            note("going by arrival time; --time COL takes the rows' own")
        with contextlib.ExitStack() as stack:
            if settings.metrics is not None:
                stack.enter_context(self._serving_metrics())
            client = None
            if settings.jobs or settings.scheduler:
                from . import cluster

                client = stack.enter_context(cluster.connected(settings.jobs, settings.scheduler))
            if self._checkpoints:
                stack.enter_context(interrupts.meanwhile(self._checkpoints.save_if_due))
            with self._views(is_typed), contextlib.suppress(Stopped):
                self._read(client)
            if not (interrupts.signal or interrupts.is_failing):
                self._tally.check_not_all_skipped()
            learner.close()  # a slow reader may hold this up, and checkpoints go on meanwhile

    def _read(self, client: Any) -> None:
        """Learn the sources, on the workers of a Dask client if there is one."""
        documents, interrupts, timing = self._documents, self._interrupts, self._timing()
        learn = self._learner.learn_all
        if client is not None:
            from .workers import Workers

            workers = Workers(client, self._learner, interrupts)
            learn = workers.learn
        if client is not None and self._workers_can_read():
            workers.learn_files(self._sources, documents, timing)
        else:
            learn(timing.steps(interrupts.guard(documents.of(self._sources))))
        if not (interrupts.signal and self._are_files):  # the next run may find the rows that judge a leap
            self._learner.learn_all(timing.rest())

    def _serving_metrics(self) -> contextlib.AbstractContextManager[None]:
        from .._service import metrics

        saves = self._checkpoints
        return metrics.serving(
            self._settings.metrics, self._board, self._tally, lambda: saves.saved_at if saves else None
        )

    def _timing(self) -> Timing:
        if self._settings.input.time:
            return EventTime(self._board, self._tally, follows=self._settings.input.reading.follow)
        return ArrivalTime() if self._settings.goes_by_arrival else Timing()

    def _workers_can_read(self) -> bool:
        """A remote cluster may not see the files, and how cells are read depends on earlier rows."""
        positions, settings = self._documents.positions, self._settings
        are_new_files = (
            len(self._sources) > 1 and not self._is_live and (positions is None or positions.is_empty)
        )
        has_cells = self._documents.reads_cells
        return bool(settings.jobs) and are_new_files and not has_cells

    @contextlib.contextmanager
    def _views(self, is_typed: bool) -> Iterator[None]:
        board, meanwhile = self._board, self._interrupts.meanwhile
        with contextlib.ExitStack() as stack:
            if sys.stderr.isatty() and not (self._settings.no_live or is_typed or self._lines_may_show()):
                from .._view import live_view

                frames = live_view.Frames(board, self._tally, self._sources)
                stack.enter_context(meanwhile(stack.enter_context(live_view.screen(frames))))
            if self._is_live:
                stack.enter_context(meanwhile(self._tally.tell_if_due))
            if self._is_live and board.hides_common:
                stack.enter_context(meanwhile(self._hidden.tell_if_due))
            yield

    def _lines_may_show(self) -> bool:
        """Whether JSON lines may reach the terminal, if only through `jq`, and garble a live view."""
        if self._alerts is not None and self._alerts.is_for_eyes:  # these are printed above it
            return False
        return self._writer is not None and (sys.stdout.isatty() or not sys.stdout.seekable())

    def _report(self, closed: BrokenPipeError | None) -> None:
        board = self._board
        try:
            if closed:
                raise closed
            self._documents.report()
            remarks.of_counts(board)
            self._hidden.tell()
            if self._alerts is not None:
                self._alerts.finish()
            elif self._writer is None:
                output.finish(board)
            elif self._settings.every is not None:
                remarks.of_chance(board, board.rankings(board.view.k))
            if self._settings.command == "pairs":
                remarks.of_rare_pairs(board)
        finally:  # whoever reads the ranking may have closed the pipe
            pictures.draw(board, self._history)
