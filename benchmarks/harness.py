"""What every benchmark shares: the corpus, the stopwatch and the form of a result."""

from __future__ import annotations

import dataclasses
import gc
import gzip
import itertools
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

T = TypeVar("T")
REPEATS = 3


class Row(NamedTuple):
    work: str
    result: str


@dataclasses.dataclass
class Corpus:
    """A JSON Lines file with the keys `text` and `label`, or without a path the demo's docstrings."""

    path: Path | None = None
    limit: int | None = None

    def stream(self) -> Iterator[tuple[str, Any]]:
        """Texts with their labels, read in constant memory."""
        if self.path is None:
            from streamfeat.cli._commands.docstrings import docstrings

            yield from itertools.islice(docstrings(), self.limit)
            return
        opener = gzip.open if self.path.suffix == ".gz" else open
        with opener(self.path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, itertools.islice(filter(str.strip, lines), self.limit)):
                yield row["text"], row.get("label", "")

    @cached_property
    def rows(self) -> list[tuple[str, Any]]:
        return list(self.stream())

    @cached_property
    def texts(self) -> list[str]:
        return [text for text, _ in self.rows]

    @cached_property
    def labelled(self) -> list[tuple[str, Any]]:
        return [(text, label) for text, label in self.rows if label not in ("", None)]


def learner(model: Any) -> Callable[[str, Any], None]:
    """A function of text and label, whether or not the estimator takes a label."""
    return model.learn_one if model._supervised else lambda text, _: model.learn_one(text)


def cpu_seconds(*works: Callable[[], object]) -> list[float]:
    """The median CPU time of each piece of work. They take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(REPEATS):
        for work, samples in zip(works, times, strict=True):
            gc.collect()
            start = time.process_time()
            work()
            samples.append(time.process_time() - start)
    return [statistics.median(samples) for samples in times]


def versus(work: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object], n: int) -> Row:
    """How many times as fast as `peer` we are, over `n` documents."""
    mine, other = (seconds / n * 1e6 for seconds in cpu_seconds(ours, theirs))
    return Row(work, f"{other / mine:.1f}× {peer} ({mine:,.1f} against {other:,.1f} µs each)")


def resident_bytes() -> int:
    gc.collect()
    return int(psutil.Process().memory_info().rss)


def in_fresh_process(function: Callable[..., T], *arguments: Any) -> T:
    """Call a module-level function where no earlier benchmark has left freed memory to reuse."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
