"""The commands that learn from files or a pipe."""

from __future__ import annotations

import argparse
import dataclasses
import os
from typing import Any

from ..._base.contract import Estimator
from .._input.settings import InputSettings
from .._messages import Failure, note, require
from .._read import default_columns
from .._read.options import ReadOptions
from .._read.source import FORMATS, Source
from .._run.checkpoints import locked
from .._run.run import Run
from .._run.settings import RunSettings
from .._view import pictures
from .._view.board import Board, inner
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
    forms = {options.input_format or FORMATS.get(source.suffix) for source in sources}
    if options.sheet is not None and "xlsx" not in forms:
        raise Failure("--sheet needs a workbook (.xlsx)")
    estimator, progress = _estimator(options, sources, is_resumed)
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
        metrics=options.metrics,
        jobs=options.jobs,
        scheduler=options.scheduler,
    )
    return Run(run_settings, board, sources, progress).run()


def _estimator(
    options: argparse.Namespace, sources: list[Source], is_resumed: bool
) -> tuple[Estimator, dict[str, Any]]:
    """The estimator and its progress. `options` get the format's usual columns, where any are needed."""

    def fill(name: str) -> None:
        usual = default_columns(sources, _read_options(options))  # the state may have given the format
        if getattr(options, name) is None and (column := usual.get(f"--{name}")):
            setattr(options, name, column if name == "label" else [column])

    if options.time_format:
        fill("time")
    if is_resumed:
        estimator, progress = resuming.resumed(options.state, options)
    else:
        if any(model.label for model in catalog.models(options.kind)):
            fill("label")
        estimator, progress = estimators.build(options), {}
    progress["columns"] = resuming.columns(options)
    if (
        not (options.fields or inner(estimator)._settings().get("analyzer") == "fields")
        and estimator._traits.takes == "text"
    ):
        fill("text")
    if options.spans:
        fill("time")
    return estimator, progress


def _read_options(options: argparse.Namespace) -> ReadOptions:
    names = {field.name for field in dataclasses.fields(ReadOptions)}
    given = {name: value for name, value in vars(options).items() if name in names}
    given["files"] = tuple(options.files)
    return ReadOptions(**given)


def _input_settings(options: argparse.Namespace) -> InputSettings:
    given = vars(options)
    return InputSettings(
        reading=_read_options(options),
        text=tuple(options.text or ()),
        fields=tuple(given.get("fields") or ()),
        label=options.label,
        time=tuple(options.time or ()),
        by=tuple(options.by or ()),
        weight=options.weight,
        ignore=tuple(given.get("ignore") or ()),
        multilabel=options.multilabel or "",
        time_format=options.time_format,
        missing=tuple(given.get("missing") or ()),
        decimal=given.get("decimal"),
        skip_bad_rows=options.skip_bad_rows,
        keeps_records=options.kind == "keywords",
    )


def _check_workers(board: Board, option: str) -> None:
    estimators.check_mergeable(board.estimator, option)
    require("distributed", "dask", option)
    if any(board.settings.get(cap) for cap in ("max_terms", "max_pairs")):
        note("under a cap, counts may differ from one process's, within the bound that is reported")
