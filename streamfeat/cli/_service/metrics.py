"""`--metrics`: a page for Prometheus, made when it is asked for."""

from __future__ import annotations

import contextlib
import dataclasses
import heapq
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._messages import Failure, require
from .._view import output
from .._view.board import Board
from .options import Address

if TYPE_CHECKING:
    from ...engines.kafka import Progress

_MOST_RANKINGS, _MOST_SCORES, _LONGEST_LABEL = 100, 1000, 200
_SHARE = 0.05  # of the time, at most, goes into the rankings for scrapes
_PATIENCE = 0.8  # seconds for which a scrape waits for them, before it takes the last


@dataclasses.dataclass
class Status:
    """What is known without asking the estimator. Times are epoch seconds. What is `None` gets no series."""

    rows: int
    bad_rows: int
    event_time: float
    saved_at: float | None
    late_rows: int | None = None  # by default, the estimator's
    lags: Mapping[tuple[str, int], int] = dataclasses.field(default_factory=dict)
    partitions: Sequence[Progress] = ()


class RowCounts(Protocol):
    @property
    def read(self) -> int: ...
    @property
    def bad(self) -> int: ...
    @property
    def set_aside(self) -> int: ...


def serving(
    address: Address | None, board: Board, tally: RowCounts, saved_at: Callable[[], float | None]
) -> contextlib.AbstractContextManager[None]:
    """Serve the metrics of a run that learns in this process, if there is an address."""

    def status() -> Status:
        return Status(tally.read, tally.bad + tally.set_aside, board.time, saved_at())

    return serving_status(address, status, lambda: board)


@contextlib.contextmanager
def serving_status(
    address: Address | None, status: Callable[[], Status], board: Callable[[], Board | None]
) -> Iterator[None]:
    """`status` is called for each scrape. `board` may be slow, and is called only as time allows."""
    if address is None:
        yield
        return
    require("prometheus_client", "metrics", "--metrics")
    from prometheus_client import CollectorRegistry, start_http_server

    registry = CollectorRegistry()
    registry.register(_Page(status, _Paced(board)))
    try:
        server, _ = start_http_server(address.port, address.host, registry)
    except (OSError, UnicodeError) as error:
        raise Failure(f"--metrics cannot listen on {address}: {getattr(error, 'strerror', error)}") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


class _Results(NamedTuple):
    """What only the estimator can tell."""

    scores: Mapping[tuple[tuple[str, str], ...], float] = {}  # by the names and values of their labels
    late_rows: int | None = None
    open_alerts: int | None = None


def _results(board: Board) -> _Results:
    with board.lock:
        late_rows = board.estimator.n_late
        if board.traits.alerts:
            return _Results({}, late_rows, len(board.estimator.incidents))
        rankings = board.rankings(board.view.k, _MOST_RANKINGS)
    scores: dict[tuple[tuple[str, str], ...], float] = {}
    rows = output.records(rankings, board.headings)
    for row in heapq.nlargest(_MOST_SCORES, rows, key=lambda row: row["score"]):
        labels = {"key": ""} | {name: _label(row[name]) for name in ("feature", *board.headings)}
        # Prometheus refuses a series twice, and two features may read the same.
        scores.setdefault(tuple(labels.items()), row["score"])
    return _Results(scores, late_rows)


def _label(value: object) -> str:
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return text[:_LONGEST_LABEL].encode("utf-8", "backslashreplace").decode()


class _Paced:
    """The latest results. However often they are asked for, learning loses only a small share of its time."""

    def __init__(self, board: Callable[[], Board | None]) -> None:
        self._board, self._results = board, _Results()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._due = -math.inf

    def __call__(self) -> _Results:
        with self._lock:
            if time.monotonic() >= self._due:
                self._due, self._thread = math.inf, threading.Thread(target=self._renew, daemon=True)
                self._thread.start()
        if self._thread is not None:
            self._thread.join(_PATIENCE)
        return self._results

    def _renew(self) -> None:
        start = time.thread_time()
        try:
            board = self._board()
            self._results = _Results() if board is None else _results(board)
        finally:
            self._due = time.monotonic() + (time.thread_time() - start) / _SHARE


class _Page:
    def __init__(self, status: Callable[[], Status], results: Callable[[], _Results]) -> None:
        self._status, self._results = status, results

    def collect(self) -> Iterator[Any]:
        results, status = self._results(), self._status()
        late_rows = results.late_rows if status.late_rows is None else status.late_rows
        age = max((partition.age for partition in status.partitions), default=None)
        missing = sum(partition.missing for partition in status.partitions) if status.partitions else None
        for name, value, meaning in (
            ("rows_total", status.rows, "Rows or messages read."),
            ("bad_rows_total", status.bad_rows, "Rows that were malformed, or set aside for their time."),
            ("late_rows_total", late_rows, "Rows that came when the window had passed them."),
            ("event_time_seconds", status.event_time, "The stream's own clock, as Unix time."),
            ("last_save_time_seconds", status.saved_at, "When state was last saved, as Unix time."),
            ("open_alerts", results.open_alerts, "Incidents that are open."),
            ("age_seconds", age, "The longest time since a partition's worker was last alive."),
            ("missing_partitions", missing, "Partitions whose worker is missing."),
        ):
            if value is not None and math.isfinite(value):
                yield _family(name, meaning, {(): value})
        if results.scores:
            yield _family("score", "The score of each feature in the current top k.", results.scores)
        if lags := {(("topic", t), ("partition", str(n))): lag for (t, n), lag in status.lags.items()}:
            yield _family("kafka_lag", "Messages that wait to be read.", lags)


def _family(name: str, meaning: str, series: Mapping[Any, float]) -> Any:
    from prometheus_client import Metric

    kind = "counter" if name.endswith("_total") else "gauge"
    family = Metric(f"streamfeat_{name.removesuffix('_total')}", meaning, kind)
    for labels, value in series.items():
        family.add_sample(f"streamfeat_{name}", dict(labels), value)
    return family
