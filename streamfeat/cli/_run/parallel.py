"""`--jobs` and `--scheduler`. Unless workers can read the input themselves, they are sent it in rounds."""

from __future__ import annotations

import argparse
import contextlib
import logging
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from .._commands import estimators
from .._input.documents import Document, Documents
from .._messages import Failure, note, require
from . import by_file
from .interrupts import Interrupts
from .learner import Learner

# One worker's share of a round. Two rounds are held at most: one is learned while the next is read.
_CHARACTERS = 4_000_000
_PER_ROW = 40  # what a row or a cell costs, in characters
_PATIENCE = 15  # seconds
_LOOPBACK = "127.0.0.1"
_LABEL, _TIME = ("label",), ("time",)  # keys that no column has


@contextlib.contextmanager
def cluster(
    options: argparse.Namespace, learner: Learner, documents: Documents, interrupts: Interrupts
) -> Iterator[Callable[[], None]]:
    """Yields a function that learns the documents on the cluster."""
    option = "--jobs" if options.jobs else "--scheduler"
    estimators.check_mergeable(learner.board.estimator, option)
    require("distributed", "dask", option)
    if options.plot_ranks is not None:
        raise Failure(f"--plot-ranks follows the stream a document at a time, which {option} does not")
    if getattr(options, "max_terms", None) or getattr(options, "max_pairs", None):
        note("under a cap, counts may differ from one process's, within the bound that is reported")
    import dask.config
    import distributed

    settings = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with dask.config.set(settings), ThreadPoolExecutor(1) as sender, contextlib.ExitStack() as stack:
        logger = logging.getLogger("distributed")
        client = _connect(distributed, options, stack)
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        if by_file.suits(options, documents.sources):
            yield lambda: by_file.learn(client, options, learner, documents, interrupts)
        else:
            rounds = _Rounds(options, learner, sender, max(1, int(sum(client.nthreads().values()))))
            yield lambda: rounds.learn(interrupts.guard(iter(documents)))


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
    except (OSError, ValueError, RuntimeError) as error:
        raise Failure(f"cannot use the Dask cluster at {options.scheduler or _LOOPBACK}: {error}") from None
    return client


@contextlib.contextmanager
def _deaf_children() -> Iterator[None]:
    """Ctrl-C reaches every process in a terminal. Those started here ignore it, and finish their round."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


class _Rounds:
    def __init__(
        self, options: argparse.Namespace, learner: Learner, sender: ThreadPoolExecutor, workers: int
    ) -> None:
        self._learner, self._sender, self._workers = learner, sender, workers
        self._estimator = estimator = learner.board.estimator
        self._is_text = hasattr(estimator, "on")
        self._blank = estimator.clone({"on": "text"} if self._is_text else {})
        self._fields = {"label": options.label and _LABEL, "time": options.time and _TIME}
        self._sent: tuple[list[Document], Future[Any]] | None = None

    def learn(self, documents: Iterable[Document]) -> None:
        batch: list[Document] = []
        size = 0
        try:
            for document in documents:
                x = document[0]
                batch.append(document)
                size += _PER_ROW + (len(x) if isinstance(x, str) else _size(x))
                if size >= _CHARACTERS * self._workers:
                    full, batch, size = batch, [], 0
                    self._send(full)
        except (Failure, OSError):
            self._finish(batch)  # one process would have learned all that came before
            raise
        self._finish(batch)

    def _finish(self, batch: list[Document]) -> None:
        if batch:
            self._send(batch)
        self._collect()

    def _send(self, batch: list[Document]) -> None:
        self._collect()
        self._sent = batch, self._sender.submit(self._learned, batch)

    def _collect(self) -> None:
        if self._sent is None:
            return
        (batch, future), self._sent = self._sent, None
        try:
            self._estimator.merge(estimators.reading(future.result(), getattr(self._estimator, "on", None)))
        except (ValueError, TypeError):
            self._learner.learn(batch)  # which finds the row at fault, and names or skips it
        except (Exception, CancelledError) as error:
            raise Failure(f"the Dask cluster failed: {type(error).__name__}: {error}") from None
        else:
            self._learner.count(len(batch))

    def _learned(self, batch: list[Document]) -> Any:
        from dask.bag.core import from_delayed
        from dask.delayed import delayed

        from ...engines.dask import learn

        records = [self._record(document) for document in batch]
        step = -(-len(records) // self._workers)
        # As bytes, the rows are one value that Dask need not search, and can send again if a worker dies.
        parts = [
            delayed(pickle.loads)(pickle.dumps(records[i : i + step])) for i in range(0, len(records), step)
        ]
        bag: Callable[..., Any] = from_delayed
        return learn(self._blank, bag(parts), **self._fields)

    def _record(self, document: Document) -> dict[Any, Any]:
        x, y, t = document[:3]
        if self._is_text:
            x = {"text": x if self._estimator.on is None else x[self._estimator.on]}
        return {**x, **{key: value for key, value in ((_LABEL, y), (_TIME, t)) if value is not None}}


def _size(x: Any) -> int:
    """Roughly the characters in a list of tokens or a row."""
    values = x.values() if isinstance(x, dict) else x or ()
    return sum(_PER_ROW + len(str(value)) for value in values)
