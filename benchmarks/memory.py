"""Resident memory, each figure from a process of its own that reads the corpus as a stream."""

from __future__ import annotations

import collections
import itertools
import time
from collections.abc import Iterator
from typing import Any

import streamfeat

from .harness import Corpus, Row, in_fresh_process, learner, resident_bytes

ENDLESS = {
    "TermSelector(window=50_000)": streamfeat.TermSelector(window=50_000),
    "TermSelector(half_life=50_000, max_terms=100_000)": streamfeat.TermSelector(
        half_life=50_000, max_terms=100_000
    ),
    "Cooccurrence(measure='mi', window=50_000)": streamfeat.Cooccurrence(measure="mi", window=50_000),
    "Cooccurrence(measure='mi', half_life=50_000, max_pairs=200_000)": streamfeat.Cooccurrence(
        measure="mi", half_life=50_000, max_pairs=200_000
    ),
}


def run(corpus: Corpus) -> Iterator[Row]:
    source, n = Corpus(corpus.path, corpus.limit), len(corpus.rows)
    ours, theirs = (in_fresh_process(per_pair, source, counter) for counter in (False, True))
    yield Row("per pair, span=5", f"{ours:.0f} bytes, against {theirs:.0f} in a Counter of tuples")

    for name, model in ENDLESS.items():
        sizes, times, _ = in_fresh_process(quarters, source, n, model, True)
        yield Row(
            name,
            f"{sizes[2] / 1e6:.0f} MB at the midpoint, {sizes[4] / sizes[2] - 1:+.1%} at the end; "
            f"learn + top_k takes {', '.join(f'{t:.0f}' for t in times)} µs by quarter",
        )

    sizes, _, exact = in_fresh_process(quarters, source, n, streamfeat.TFIDF(), False)
    yield Row("TFIDF", f"{by_quarter(sizes)} for {exact[0]:,} terms")
    for bits in (16, 18, 20):
        sizes, _, hashed = in_fresh_process(quarters, source, n, streamfeat.HashingTFIDF(2**bits), False)
        shared = len(exact[1] & hashed[1])
        yield Row(f"HashingTFIDF(2**{bits})", f"{by_quarter(sizes)}; {shared} of TFIDF's top 100 names")


def by_quarter(sizes: list[int]) -> str:
    return f"adds {', '.join(f'{(size - sizes[0]) / 1e6:.0f}' for size in sizes[1:])} MB by quarter"


def per_pair(corpus: Corpus, counter: bool) -> float:
    """The words and their margins are included."""
    model, counts, texts = streamfeat.Cooccurrence(span=5), collections.Counter[Any](), corpus.texts
    before = resident_bytes()
    for text in texts:
        if counter:
            words = streamfeat.tokenize(text)
            for gap in range(1, 5):
                counts.update(zip(words, words[gap:], strict=False))
        else:
            model.learn_one(text)
    return (resident_bytes() - before) / max(1, len(counts) + model.n_pairs)


def quarters(corpus: Corpus, n: int, model: Any, rank: bool) -> tuple[list[int], list[float], Any]:
    """The process's size before and after each quarter of the stream, µs a document, and the outcome."""
    rows = corpus.stream()
    rows = itertools.chain([next(rows)], rows)  # what reading needs is in memory from here on
    learn, sizes, times = learner(model), [resident_bytes()], []
    for _ in range(4):
        spent = 0.0
        for text, label in itertools.islice(rows, -(-n // 4)):
            start = time.perf_counter()
            learn(text, label)
            if rank:
                model.top_k(100)
            spent += time.perf_counter() - start
        sizes.append(resident_bytes())
        times.append(spent / n * 4e6)
    return sizes, times, (model.n_terms, set(dict(model.top_k(100))))
