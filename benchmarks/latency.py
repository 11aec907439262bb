"""The cost of asking for the ranking after every document, with and without forgetting."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import streamfeat

from .harness import Corpus, Row, cpu_seconds, learner

MODELS = {
    "TermSelector": streamfeat.TermSelector(),
    "TFIDF": streamfeat.TFIDF(),
    "HashingTFIDF": streamfeat.HashingTFIDF(),
    "Cooccurrence": streamfeat.Cooccurrence(),
}
MEMORIES = [{}, {"window": 10_000}, {"half_life": 10_000}]


def run(corpus: Corpus) -> Iterator[Row]:
    rows = corpus.labelled
    for name, model in MODELS.items():
        yield percentiles(f"{name} learn", model.clone(), rows, rank=False)
        yield percentiles(f"{name} learn + top_k(100)", model.clone(), rows, rank=True)
        plain, window, decay = cpu_seconds(*(functools.partial(follow, model, m, rows) for m in MEMORIES))
        yield Row(
            f"{name} learn + top_k(100), cost of forgetting",
            f"{window / plain:.1f}× with window=10_000, {decay / plain:.1f}× with half_life=10_000",
        )
    yield neighbors(corpus.texts)


def follow(model: Any, memory: dict[str, int], rows: list[tuple[str, Any]]) -> None:
    model = model.clone(memory)
    learn = learner(model)
    for text, label in rows:
        learn(text, label)
        model.top_k(100)


def percentiles(work: str, model: Any, rows: list[tuple[str, Any]], rank: bool) -> Row:
    """Wall time of every document from the first, so table growth and epoch starts are included."""
    learn, times = learner(model), np.empty(len(rows))
    for i, (text, label) in enumerate(rows):
        start = time.perf_counter()
        learn(text, label)
        if rank:
            model.top_k(100)
        times[i] = time.perf_counter() - start
    p50, p99, most = np.percentile(times * 1e6, [50, 99, 100])
    return Row(work, f"p50 {p50:,.0f} µs, p99 {p99:,.0f} µs, slowest {most / 1000:,.1f} ms")


def neighbors(texts: list[str]) -> Row:
    model = streamfeat.Cooccurrence(span=5)
    model.learn_many(texts)
    words = [word for text in texts[:: len(texts) // 50 + 1] for word in streamfeat.tokenize(text)]
    words = list(dict.fromkeys(words))[:1000]
    start = time.process_time()
    model.neighbors(words[0], 10)
    first = time.process_time() - start
    each, scan = cpu_seconds(lambda: [model.neighbors(word, 10) for word in words], model.total_mi)
    each /= len(words)
    return Row(
        f"neighbors among {model.n_pairs:,} pairs",
        f"{each * 1e6:,.0f} µs, {scan / each:,.0f}× as fast as one pass over the pairs; "
        f"the first call takes {first * 1000:,.0f} ms",
    )
