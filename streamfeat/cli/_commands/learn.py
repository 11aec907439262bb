"""The commands that learn from files or a pipe."""

from __future__ import annotations

import argparse
import os
from typing import Any

from .._input.settings import InputSettings
from .._messages import Failure, note, require
from .._read import default_columns
from .._read.options import ReadOptions
from .._read.source import FORMATS, Source
from .._run.checkpoints import locked
from .._run.run import Run
from .._run.settings import RunSettings
from .._view import pictures
from .._view.board import Board
from . import catalog, conflicts, estimators, resuming, settings


def run(options: argparse.Namespace) -> int:
    pictures.check(settings.view(options))
    if options.state is None:
        return _run(options, is_resumed=False)
    with locked(options.state):
        return _run(options, is_resumed=os.path.exists(options.state))


def _run(options: argparse.Namespace, *, is_resumed: bool) -> int:
    outputs = [path for path in (options.state, options.plot, options.plot_ranks) if path is not None]
    sources = [Source(path, outputs) for path in options.files]
    if options.sheet is not None and "xlsx" not in {
        options.input_format or FORMATS.get(s.suffix) for s in sources
    }:
        raise Failure("--sheet needs a workbook (.xlsx)")
    usual = default_columns(sources, ReadOptions.of(options))  # of the format, such as a log's "message"
    progress: dict[str, Any] = {}
    if is_resumed:
        estimator, progress = resuming.resumed(options.state, options)
    else:
        if options.label is None and any(model.label for model in catalog.models(options.kind)):
            options.label = usual.get("--label")
        estimator = estimators.build(options)
    columns = resuming.columns(options)
    if estimator._traits.takes == "text" and not (options.text or options.fields):
        options.text = usual.get("--text")
    if options.time is None and options.spans:
        options.time = usual.get("--time")
    board = Board(estimator, settings.view(options))
    if options.jobs or options.scheduler:
        _check_workers(board, "--jobs" if options.jobs else "--scheduler")
    run_settings = RunSettings(
        command=options.kind,
        input=_input_settings(options),
        goes_by_arrival=conflicts.goes_by_arrival(options, are_pipes=all(s.size is None for s in sources)),
        every=options.every,
        state=options.state,
        checkpoint_interval=options.checkpoint_interval,
        no_live=options.no_live,
        metrics=vars(options).get("metrics"),
        jobs=options.jobs,
        scheduler=options.scheduler,
    )
    return Run(run_settings, board, sources, progress | {"columns": columns}).run()


def _input_settings(options: argparse.Namespace) -> InputSettings:
    given = vars(options)
    return InputSettings(
        reading=ReadOptions.of(options),
        text=_several(options.text),
        fields=_several(given.get("fields")),
        label=options.label,
        time=_several(options.time),
        by=_several(options.by),
        weight=options.weight,
        ignore=_several(given.get("ignore")),
        multilabel=options.multilabel or "",
        time_format=options.time_format,
        missing=_several(given.get("missing")),
        decimal=given.get("decimal"),
        skip_bad_rows=options.skip_bad_rows,
        keeps_records=options.kind == "keywords",
    )


def _several(names: list[str] | str | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _check_workers(board: Board, option: str) -> None:
    estimators.check_mergeable(board.estimator, option)
    require("distributed", "dask", option)
    if any(board.settings.get(cap) for cap in ("max_terms", "max_pairs")):
        note("under a cap, counts may differ from one process's, within the bound that is reported")
