"""Two Dask workers against one, and what a partition's state costs to keep, save and merge."""

from __future__ import annotations

import functools
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask.bag
import dask.dataframe
import pandas as pd
from distributed import Client, LocalCluster

import streamfeat
from streamfeat.engines import dask as engine
from streamfeat.engines import kafka

from .harness import REPEATS, Corpus, Row

PARTITIONS = 8
# The corpus is repeated to fill each partition, so that learning dwarfs the fixed cost of moving and merging
# the vocabularies. Parsing a record costs about as much as 200 characters do.
PARTITION_CHARACTERS, RECORD_CHARACTERS = 100_000_000, 200
MOST_DOCUMENTS = 100_000


def run(corpus: Corpus) -> Iterator[Row]:
    records = [{"text": text, "label": label} for text, label in corpus.rows[:MOST_DOCUMENTS]]
    with tempfile.TemporaryDirectory() as folder:
        yield from speedup(records, Path(folder))
        yield from frames(records)
        for estimator, label, unit in (
            (streamfeat.TFIDF(on="text"), None, "terms"),
            (streamfeat.TermSelector(on="text"), "label", "terms"),
            (streamfeat.Cooccurrence(on="text"), None, "pairs"),
        ):
            yield from state(estimator, label, unit, records, Path(folder, type(estimator).__name__))


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """By the wall clock, since the time goes to other processes and to the disk."""
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def speedup(records: list[dict[str, Any]], folder: Path) -> Iterator[Row]:
    endless, n = itertools.cycle(records), 0
    paths = [str(folder / f"{number}.jsonl") for number in range(PARTITIONS)]
    for path in paths:
        with open(path, "w", encoding="utf-8") as file:
            size = 0
            while size < PARTITION_CHARACTERS:
                record = next(endless)
                print(json.dumps(record), file=file)
                size += len(record["text"]) + RECORD_CHARACTERS
                n += 1
    bag = dask.bag.read_text(paths).map(json.loads)
    selector = streamfeat.TermSelector(on="text")
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    times = []
    for n_workers in (1, 2):
        with LocalCluster(n_workers=n_workers, **local) as cluster, Client(cluster) as client:
            client.run(selector.clone)  # imports belong to start-up
            samples = [seconds(engine.learn, selector, bag, label="label") for _ in range(REPEATS)]
            times.append(statistics.median(samples))
    one, two = times
    yield Row(
        f"TermSelector on two Dask workers, {n:,} documents ({n / len(records):.1f} passes over the corpus)",
        f"{one / two:.2f}× one worker ({two:.1f} against {one:.1f} s, start-up apart)",
    )
    command = [sys.executable, "-m", "streamfeat", "terms", *paths, "--label", "label"]
    turns = [
        [
            seconds(subprocess.run, command + jobs, check=True, capture_output=True)
            for jobs in ([], ["--jobs=2"])
        ]
        for _ in range(REPEATS)
    ]
    one, two = map(statistics.median, zip(*turns, strict=True))
    yield Row(
        f"terms --label --jobs 2 on those {PARTITIONS} files",
        f"{one / two:.2f}× one process ({two:.1f} against {one:.1f} s, start-up included)",
    )


def frames(records: list[dict[str, Any]]) -> Iterator[Row]:
    """In this process and by processor time, so that it shows the cost of a partition alone."""
    frame = pd.DataFrame(records)
    collections = (
        dask.dataframe.from_pandas(frame, npartitions=1),
        dask.bag.from_sequence(records, npartitions=1),
    )
    selector = streamfeat.TermSelector(on="text")
    works = [
        *(functools.partial(engine.learn, selector, data, label="label") for data in collections),
        lambda: selector.clone().learn_many(frame, frame["label"]),
    ]
    with dask.config.set(scheduler="synchronous"):
        whole, singly, bare = (
            statistics.median(timeit.repeat(work, timer=time.process_time, repeat=REPEATS, number=1))
            for work in works
        )
    yield Row(
        f"TermSelector on one Dask partition of {len(records):,} documents",
        f"a dataframe is {singly / whole:.2f}× as fast as a bag, and {bare / whole:.2f}× learn_many",
    )


def state(
    estimator: Any, label: str | None, unit: str, records: list[dict[str, Any]], directory: Path
) -> Iterator[Row]:
    sink, messages = kafka.Sink(estimator, directory, label=label), [json.dumps(r).encode() for r in records]

    def deliver(offsets: range) -> None:
        for offset in offsets:
            sink.add(messages[offset % len(messages)], None, 0, [], "topic", 0, offset)
        sink.flush()

    n, early = len(messages), math.ceil(len(messages) / 4)
    learning = seconds(deliver, range(early))
    early_entries = getattr(kafka.read(directory), f"n_{unit}")
    learning += seconds(deliver, range(early, n))
    total = kafka.read(directory)
    entries = getattr(total, f"n_{unit}")
    checkpoint = statistics.median(seconds(deliver, range(n + i, n + i + 1)) for i in range(REPEATS))
    (path,) = directory.glob("partitions/*/*.sf")
    merge = statistics.median(seconds(lambda: total.merge(streamfeat.load(path))) for _ in range(REPEATS))
    # Heaps' law: entries grow as a power of the number of documents.
    growth = math.log(max(entries, 1) / max(early_entries, 1), max(n / early, 2))
    name = type(estimator).__name__
    yield Row(
        f"{name}, a partition of {n:,} documents",
        f"{entries:,} {unit} (growing as n^{growth:.2f}) in {path.stat().st_size / 1e6:.1f} MB; "
        f"checkpoint {checkpoint * 1e3:,.0f} ms; load and merge {merge * 1e3:,.0f} ms",
    )
    yield Row(f"{name}, the sink without a broker", f"{n / learning:,.0f} messages a second")
