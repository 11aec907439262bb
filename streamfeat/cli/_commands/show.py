"""`show`."""

from __future__ import annotations

import argparse
import os
from typing import Any

from .._messages import Failure, counted, in_options, note
from .._view import output, pictures
from .._view.board import Board
from . import estimators


def run(options: argparse.Namespace) -> int:
    pictures.check(options)
    first, *others = options.states
    merged = _opened(first, options)
    for path in others:
        other = _opened(path, options)
        if type(other) is type(merged):
            other = estimators.reading(other, getattr(merged, "on", None))
            other.mutate({"k": merged.k} if hasattr(merged, "k") else {})
        try:
            merged.merge(other)
        except ValueError as error:
            raise Failure(f"{first} and {path}: {in_options(error)}") from None
    board = Board(merged, per_label=options.per_label, given=vars(options))
    try:
        output.finish(board, options)
    finally:  # whoever reads the ranking may have closed the pipe
        pictures.draw(board, options)
    return 0


def _opened(path: str, options: argparse.Namespace) -> Any:
    if os.path.isdir(path):
        from ...engines import kafka

        estimator = estimators.opened(path, kafka.read)
        if malformed := sum(partition.n_malformed for partition in kafka.progress(path)):
            note(f"the workers of {path} skipped {counted(malformed, 'malformed message')}")
    else:
        estimator = estimators.opened(path)
    estimators.rescore(estimator, options)
    return estimator
