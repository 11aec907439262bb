"""How old a merged ranking is, and how fast a worker learns. The latter needs STREAMFEAT_BROKER=HOST:PORT."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

import streamfeat
from streamfeat.engines import kafka

from .harness import Corpus, Row

PARTITION_DOCUMENTS = 20_000  # at most
TOPIC_BYTES, MOST_MESSAGES = 100_000_000, 600_000


def run(corpus: Corpus) -> Iterator[Row]:
    messages = [json.dumps({"text": text, "label": label}).encode() for text, label in corpus.labelled]
    with tempfile.TemporaryDirectory() as folder:
        yield from ages(messages[:PARTITION_DOCUMENTS], Path(folder))
        if broker := os.environ.get("STREAMFEAT_BROKER"):
            yield rate(messages, broker, Path(folder, "worker"))


def ages(messages: list[bytes], folder: Path) -> Iterator[Row]:
    """Every partition holds the whole vocabulary, as it comes to on a long stream."""
    sink = kafka.Sink(streamfeat.TermSelector(on="text"), folder / "one", label="label")
    for offset, message in enumerate(messages):
        sink.add(message, None, 0, [], "topic", 0, offset)
    sink.flush()
    (checkpoint,) = (folder / "one").glob("partitions/*/*.sf")
    for n_partitions in (10, 100):
        directory = folder / str(n_partitions)
        kafka.Sink(streamfeat.TermSelector(on="text"), directory, label="label")
        paths = [
            directory / "partitions" / f"topic-{number}" / checkpoint.name for number in range(n_partitions)
        ]
        for path in paths:
            path.parent.mkdir(parents=True)
            os.link(checkpoint, path)
        n_terms = [kafka.read(directory).n_terms for _ in range(2)][-1]  # the second call fills the cache
        one, every = (delay(directory, paths, n_changed) for n_changed in (1, n_partitions))
        yield Row(
            f"read and top_k, {n_partitions} partitions of {n_terms:,} terms",
            f"{every:.1f} s if all have changed, and {one:.1f} s if one has",
        )


def delay(directory: Path, paths: list[Path], n_changed: int) -> float:
    """The CPU time from new checkpoints to their merged ranking."""
    for number, path in enumerate(paths[:n_changed]):
        paths[number] = path.rename(path.with_name(f"{int(path.name[:20]) + 1:020d}-0.sf"))
    start = time.process_time()
    kafka.read(directory).top_k()
    return time.process_time() - start


def rate(messages: list[bytes], broker: str, directory: Path) -> Row:
    connection = {"bootstrap.servers": broker, "enable.metrics.push": False}
    n = min(MOST_MESSAGES, TOPIC_BYTES * len(messages) // sum(map(len, messages)))
    admin, producer, topic = AdminClient(connection), Producer(connection), f"bench-{secrets.token_hex(4)}"
    admin.create_topics([NewTopic(topic, 4)])[topic].result()
    try:
        for position, message in enumerate(itertools.islice(itertools.cycle(messages), n)):
            producer.produce(topic, message, partition=position % 4)
            if position % 10_000 == 0:
                producer.flush()
        producer.flush()
        ours, theirs = worker_seconds(broker, topic, directory, n), consumer_seconds(connection, topic, n)
    finally:
        admin.delete_topics([topic])[topic].result()
    return Row(
        f"worker terms --label, {n:,} messages",
        f"{theirs / ours:.2f}× a consumer that only calls json.loads ({n / ours:,.0f} messages a second)",
    )


def worker_seconds(broker: str, topic: str, directory: Path, n: int) -> float:
    """The worker's CPU time, from when it has set up its directory until all is saved."""
    command = [sys.executable, "-m", "streamfeat", "worker", "terms", "--label", "label"]
    with subprocess.Popen([*command, "--broker", broker, "--topic", topic, "--state", directory]) as worker:

        def seconds_until(condition: Any) -> float:
            while not condition():
                if worker.poll() is not None:
                    raise RuntimeError("the worker has failed")
                time.sleep(0.02)
            return float(sum(psutil.Process(worker.pid).cpu_times()[:2]))

        try:
            start = seconds_until((directory / "layout.json").exists)
            return seconds_until(lambda: sum(part.offset for part in kafka.progress(directory)) == n) - start
        finally:
            worker.terminate()


def consumer_seconds(connection: dict[str, Any], topic: str, n: int) -> float:
    with contextlib.closing(
        Consumer(connection | {"group.id": topic, "auto.offset.reset": "earliest"})
    ) as consumer:
        consumer.subscribe([topic])
        start = time.process_time()
        for _ in range(n):
            json.loads(consumer.poll().value())
        return time.process_time() - start
