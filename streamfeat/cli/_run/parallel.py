"""`--jobs` and `--scheduler`. Unless workers can read the input themselves, they are sent it in rounds."""

from __future__ import annotations

import argparse
import contextlib
import logging
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._commands import estimators
from .._input.documents import Documents
from .._messages import Failure, note, require
from . import by_file
from .interrupts import Interrupts
from .learner import Learner

_PATIENCE = 15  # seconds
_LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def cluster(
    options: argparse.Namespace, learner: Learner, documents: Documents, interrupts: Interrupts
) -> Iterator[Callable[[], None]]:
    """Yields a function that learns the documents on the cluster."""
    option = "--jobs" if options.jobs else "--scheduler"
    estimators.check_mergeable(learner.board.estimator, option)
    require("distributed", "dask", option)
    if any(learner.board.settings.get(cap) for cap in ("max_terms", "max_pairs")):
        note("under a cap, counts may differ from one process's, within the bound that is reported")
    import dask.config
    import distributed

    from .rounds import Rounds

    settings = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with dask.config.set(settings), ThreadPoolExecutor(1) as sender, contextlib.ExitStack() as stack:
        logger = logging.getLogger("distributed")
        client = _connect(distributed, options, stack)
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        rounds = Rounds(learner, sender, max(1, int(sum(client.nthreads().values()))))

        def learn() -> None:
            items = iter(documents) if learner.needs_events else documents.batches()
            if by_file.suits(options, learner, documents.sources):
                left = by_file.learn(client, options, learner, documents, interrupts)
                items = (event for source in left for event in documents.of(source))
            rounds.learn(learner.screened(interrupts.guard(items)))

        yield learn


def _connect(distributed: Any, options: argparse.Namespace, stack: contextlib.ExitStack) -> Any:
    """A client, which is also made the current one."""
    address = options.scheduler
    try:
        if options.jobs:
            with _deaf_children():
                address = stack.enter_context(
                    distributed.LocalCluster(
                        n_workers=options.jobs,
                        threads_per_worker=1,
                        processes=True,
                        host=_LOOPBACK,
                        dashboard_address=f"{_LOOPBACK}:0",
                        worker_dashboard_address=f"{_LOOPBACK}:0",
                        scheduler_kwargs={"dashboard": False},
                        silence_logs=logging.CRITICAL,
                    )
                )
        client = stack.enter_context(distributed.Client(address, timeout=_PATIENCE))
        client.wait_for_workers(1, timeout=_PATIENCE)
        if options.jobs:  # a share's warnings are about that share; the merge warns of the whole
            client.run(warnings.simplefilter, "ignore")
    except (OSError, ValueError, RuntimeError) as error:
        raise Failure(f"cannot use the Dask cluster at {options.scheduler or _LOOPBACK}: {error}") from None
    return client


@contextlib.contextmanager
def _deaf_children() -> Iterator[None]:
    """Ctrl-C and a hang-up reach every process in a terminal. Those started here go on with their round."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (n for n in signal.Signals if n.name in ("SIGINT", "SIGHUP")):
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield
