"""How time and memory respond when one dimension of a synthetic stream grows tenfold."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import streamfeat

from .harness import Corpus, Row, cpu_seconds, learner

BASE = {"documents": 10_000, "vocabulary": 20_000, "labels": 10, "length": 100}
MODELS = [streamfeat.TFIDF(), streamfeat.TermSelector(), streamfeat.Cooccurrence()]


def run(corpus: Corpus) -> Iterator[Row]:
    base = stream(**BASE)
    for dimension, size in BASE.items():
        larger = stream(**BASE | {dimension: 10 * size})
        for model in MODELS:
            if dimension != "labels" or isinstance(model, streamfeat.TermSelector):
                yield Row(f"{type(model).__name__}, 10× the {dimension}", compare(model, base, larger))


def stream(documents: int, vocabulary: int, labels: int, length: int) -> list[tuple[str, int]]:
    """Words follow Zipf's law, and for a tenth of them each label has its own order."""
    rng = np.random.default_rng(0)
    words = np.array([f"w{i}" for i in range(vocabulary)], object)
    rows = []
    for label in rng.integers(labels, size=documents).tolist():
        ranks = (vocabulary ** rng.random(length)).astype(int)
        ranks[: length // 10] += 37 * label
        rows.append((" ".join(words[ranks % vocabulary]), label))
    return rows


def compare(model: Any, *streams: list[tuple[str, int]]) -> str:
    learned: dict[int, Any] = {}

    def follow(i: int, rank: bool) -> None:
        learned[i] = model.clone()
        learn = learner(learned[i])
        for text, label in streams[i]:
            learn(text, label)
            if rank:
                learned[i].top_k(100)

    times = cpu_seconds(*(functools.partial(follow, i, rank) for rank in (False, True) for i in (0, 1)))
    queries = [(times[2 + i] - times[i]) / len(streams[i]) for i in (0, 1)]
    small, large = learned[0], learned[1]
    return (
        f"learning takes {times[1] / times[0]:.1f}×, a query {queries[1] / queries[0]:.1f}×, "
        f"memory {large._raw_memory_usage / small._raw_memory_usage:.1f}× "
        f"for {entries(large) / entries(small):.1f}× the entries"
    )


def entries(model: Any) -> int:
    """Terms, plus word pairs or (term, label) cells."""
    return model._stream.n_terms + model._stream.n_pairs
