"""The Dask cluster of `--jobs` or `--scheduler`."""

from __future__ import annotations

import contextlib
import logging
import signal
import warnings
from collections.abc import Iterator
from typing import Any

import dask.config
import distributed as _distributed

from ..._base import signals
from .._messages import Failure

_PATIENCE = 15  # seconds
_LOOPBACK = "127.0.0.1"
distributed: Any = _distributed  # it has no annotations


@contextlib.contextmanager
def connected(jobs: int | None, scheduler: str | None) -> Iterator[Any]:
    """A client of so many new processes, or else of the scheduler at that address."""
    quiet = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with dask.config.set(quiet), contextlib.ExitStack() as stack:
        client, logger = _connect(jobs, scheduler, stack), logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        yield client


def _connect(jobs: int | None, scheduler: str | None, stack: contextlib.ExitStack) -> Any:
    address: Any = scheduler
    try:
        if jobs:
            # Ctrl-C and a hang-up reach every process in a terminal. Those started here finish their work.
            with signals.handling(signal.SIG_IGN, [signal.SIGINT, signals.HANGUP]):
                address = stack.enter_context(
                    distributed.LocalCluster(
                        n_workers=jobs,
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
        if jobs:  # a share's warnings are about that share; the merge warns of the whole
            client.run(warnings.simplefilter, "ignore")
    except (OSError, ValueError, RuntimeError) as error:
        raise Failure(f"cannot use the Dask cluster at {scheduler or _LOOPBACK}: {error}") from None
    return client
