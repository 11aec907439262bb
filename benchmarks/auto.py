"""What `k="auto"` is worth to naive Bayes, and what it costs in a pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.naive_bayes import MultinomialNB

import streamfeat

from .harness import Corpus, Row
from .sets import Rows, compared, pipeline_steps

STEPS = 1_000  # in each repeat, at most


def run(corpus: Corpus) -> Iterator[Row]:
    rows = corpus.labelled
    yield Row(
        "held-out accuracy", ", ".join(held_out(rows, k) for k in (10**9, 100, 1000, 3000, 10_000, "auto"))
    )
    for memory in ({}, {"window": len(rows) // 5}, {"half_life": len(rows) // 5}):
        yield from cost(rows, memory)


def held_out(rows: Rows, k: Any) -> str:
    """Terms are chosen and naive Bayes is fitted on four fifths of the rows, and it is marked on the rest."""
    texts, labels, cut = [text for text, _ in rows], [label for _, label in rows], len(rows) * 4 // 5
    selector = streamfeat.TermSelector(k)
    selector.learn_many(texts[:cut], labels[:cut])
    X, columns = selector.transform_sparse(texts)
    name = "all" if k == 10**9 else f"k={k!r}"
    if not columns:
        return f"{name} keeps no term"
    accuracy = MultinomialNB().fit(X[:cut], labels[:cut]).score(X[cut:], labels[cut:])
    return f"{name} {accuracy:.1%} ({len(columns):,} terms)"


def cost(rows: Rows, memory: dict[str, Any]) -> Iterator[Row]:
    """Over the last rows, against a fixed k of the size that "auto" has reached before them."""
    steps = min(STEPS, len(rows) // 12)
    start = len(rows) - 3 * steps

    def warmed(k: Any) -> tuple[Any, Callable[[], None]]:
        selector, starts = streamfeat.TermSelector(k, **memory), iter(range(start, len(rows), steps))
        selector.learn_many(*zip(*rows[:start], strict=True))
        return selector, lambda: pipeline_steps(selector, rows[(at := next(starts)) : at + steps])

    selector, by_chance = warmed("auto")
    k = max(1, len(selector.top_k()))
    setting = "".join(f", {name}={value:,}" for name, value in memory.items())
    return compared({f"k={k:,}": warmed(k)[1], f'selector step, k="auto"{setting}': by_chance}, steps)
