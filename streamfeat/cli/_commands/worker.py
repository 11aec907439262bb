"""`worker`."""

from __future__ import annotations

import argparse
import logging
import sys

from .._messages import Failure, in_options, note, require
from . import estimators


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def run(options: argparse.Namespace) -> int:
    estimator = estimators.build(options)
    estimators.check_mergeable(estimator, "a worker")
    require("quixstreams", "kafka", "a worker")
    if options.start_from is not None:
        estimator = estimators.resumed(options.start_from, estimator, options)
    from ...engines import kafka

    handler = _Notes(logging.WARNING)
    logging.root.addHandler(handler)
    if sys.stderr.isatty():
        note(f"running until Ctrl-C; see the ranking with: streamfeat show {options.state}")
    try:
        kafka.run(
            estimators.reading(estimator, options.text or "text"),
            broker=options.broker,
            topic=options.topic,
            directory=options.state,
            group=options.group or "streamfeat",
            label=options.label,
            time=options.time,
            checkpoint_interval=options.checkpoint_interval,
            config=dict(options.config or ()),
        )
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None
    finally:
        logging.root.removeHandler(handler)
    return 0
