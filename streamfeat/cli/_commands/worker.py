"""`worker`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..._base.contract import Estimator
from ...engines import kafka as engine
from ...engines._checks import mergeable
from ...engines.kafka._learner import Tally
from ...engines.kafka._reader import Reader
from ...engines.kafka._schema import default_columns
from .._messages import note
from .._service import kafka, metrics
from .._service.schema import JoiningSchema
from .._view.board import Board, inner
from . import estimators, resuming, settings

_COLUMNS = ("text", "fields", "by", "time", "ignore")


def run(options: argparse.Namespace) -> int:
    with kafka.reported("a worker"):
        return _work(options)


def _work(options: argparse.Namespace) -> int:
    from ...engines.kafka._worker import Source, Worker

    defaults = default_columns(options.input_format, options.pattern)
    takes_record = options.kind == "columns" or vars(options).get("analyzer") == "fields"
    if not (options.text or options.fields or takes_record) and "text" in defaults:
        options.text = [defaults["text"]]
    has_default_time = options.time is None and "time" in defaults
    if has_default_time and options.time_format:  # which is refused without a time
        options.time = [defaults["time"]]
    if options.start_from is None:
        estimator = estimators.build(options)
    else:
        estimator, _ = resuming.resumed(options.start_from, options)
    estimators.check_mergeable(estimator, "a worker")
    if has_default_time and estimator._traits.needs_time:
        options.time = [defaults["time"]]
    schema = _schema(options, estimator)
    directory = Path(options.state)
    source = Source(options.broker, options.topic, options.group, options.config)
    worker = Worker(
        mergeable(estimator, options.label), source, schema, directory, options.checkpoint_interval
    )
    watched = _Watched(worker.tally, directory, estimator, options)
    with metrics.serving_status(options.metrics, watched.status, watched.board):
        if sys.stderr.isatty():
            note(f"running until Ctrl-C; see the results with: streamfeat show {options.state}")
        worker.run()
    return 0


def _schema(options: argparse.Namespace, estimator: Estimator) -> JoiningSchema:
    """Also tells the estimator where its text is."""
    text, fields, by, time, ignore = (vars(options).get(name) or [] for name in _COLUMNS)
    takes_record = inner(estimator)._settings().get("analyzer") == "fields"
    default = "fields" if fields else None if takes_record else "text"
    estimators.reading(estimator, estimators.joined(options.text) or default)
    return JoiningSchema(
        label=options.label,
        time=time if len(time) > 1 else next(iter(time), None),
        weight=options.weight,
        input_format=options.input_format,
        pattern=options.pattern,
        time_format=options.time_format,
        text=text if len(text) + len(fields) > 1 and text else None,
        picked=fields or None,
        by=by if len(by) > 1 else None,
        ignore=ignore or None,
    )


class _Watched:
    """A worker's metrics: its own counters, and what the directory says of all the workers."""

    def __init__(
        self, tally: Tally, directory: Path, estimator: Estimator, options: argparse.Namespace
    ) -> None:
        self._tally, self._view = tally, settings.view(options)
        self._ranks = estimator._traits.ranks is not None
        self._reader = Reader(directory, estimator._callables(), cache_bytes=0)

    def status(self) -> metrics.Status:
        tally = self._tally
        partitions = engine.progress(self._reader.directory) if tally.has_joined else []
        return metrics.Status(
            tally.read, tally.left_out, tally.event_time, tally.saved_at, tally.late, tally.lags, partitions
        )

    def board(self) -> Board | None:
        """The ranking of the whole topic, since that of a worker's own partitions would mislead."""
        return Board(self._reader.merged()[0], self._view) if self._ranks and self._tally.has_joined else None
