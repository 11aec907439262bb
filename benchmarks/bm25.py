"""BM25 beside TFIDF, which keeps the same counts, and its weights beside those of bm25s."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bm25s

import streamfeat

from .harness import Corpus, Row, cpu_seconds

CHECKED = 2000  # documents


def learn(model: Any, texts: list[str]) -> None:
    for text in texts:
        model.learn_one(text)


def learn_and_transform(model: Any, texts: list[str]) -> None:
    for text in texts:
        model.learn_one(text)
        model.transform_one(text)


def learn_and_make_matrix(model: Any, texts: list[str]) -> None:
    model.learn_many(texts)
    model.transform_sparse(texts)


WORKS: dict[str, tuple[Callable[[Any, list[str]], object], dict[str, Any]]] = {
    "learn_one": (learn, {}),
    "learn_one + transform_one": (learn_and_transform, {}),
    "learn_one + transform_one, window of 1,000": (learn_and_transform, {"window": 1000}),
    "learn_many": (lambda model, texts: model.learn_many(texts), {}),
    "learn_many + transform_sparse": (learn_and_make_matrix, {}),
}


def run(corpus: Corpus) -> Iterator[Row]:
    def anew(kind: type, name: str) -> None:
        work, settings = WORKS[name]
        work(kind(**settings), corpus.texts)

    for name in WORKS:
        times = cpu_seconds(partial(anew, streamfeat.BM25, name), partial(anew, streamfeat.TFIDF, name))
        ours, theirs = (seconds / len(corpus.texts) * 1e6 for seconds in times)
        yield Row(f"BM25 {name}", f"{theirs / ours:.2f}× TFIDF ({ours:,.1f} against {theirs:,.1f} µs each)")
    yield Row("BM25 weights", f"differ from bm25s' by at most {difference(corpus.texts[:CHECKED]):.0e}")


def difference(texts: list[str]) -> float:
    model, peer = streamfeat.BM25(), bm25s.BM25(method="lucene", dtype="float64")
    model.learn_many(texts)
    peer.index([streamfeat.tokenize(text) for text in texts], show_progress=False)
    return max(
        abs(weight - float(peer.get_scores([term])[position]))
        for position in range(0, len(texts), 20)
        for term, weight in model.transform_one(texts[position]).items()
    )
