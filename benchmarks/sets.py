"""What the strategies cost, and rankings where labels, ties or k are many."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import streamfeat

from .harness import Corpus, Row, cpu_seconds

Rows = list[tuple[str, Any]]
STEPS = 1_000


def run(corpus: Corpus) -> Iterator[Row]:
    rows = corpus.labelled
    yield from strategies(rows)
    yield from large_k(rows)
    yield from many_labels(corpus.texts)
    yield from ties(rows)


def pipeline_steps(model: Any, rows: Rows) -> None:
    """What a river pipeline asks of a selector, to predict each document and then learn it."""
    for text, label in rows:
        model.transform_one(text)
        model.learn_one(text, label)
        model.transform_one(text)


def compared(works: dict[str, Callable[[], object]], n: int) -> Iterator[Row]:
    """Each piece of work against the first."""
    names, times = list(works), [seconds / n * 1e6 for seconds in cpu_seconds(*works.values())]
    for name, time in zip(names[1:], times[1:], strict=True):
        yield Row(
            name,
            f"{time / times[0]:.2f}× the time of {names[0]} ({time:,.1f} against {times[0]:,.1f} µs each)",
        )


def selecting(rows: Rows, k: int = 100, **settings: Any) -> Callable[[], None]:
    return lambda: pipeline_steps(streamfeat.TermSelector(k, **settings), rows)


def strategies(rows: Rows) -> Iterator[Row]:
    works = {
        f"selector step, {strategy}": selecting(rows, strategy=strategy)
        for strategy in ("best", "per_label", "diverse")
    }
    works["selector step, multilabel"] = selecting([(text, [label]) for text, label in rows], multilabel=True)
    return compared(works, len(rows))


def large_k(rows: Rows) -> Iterator[Row]:
    return compared({f"selector step, k={k:,}": selecting(rows, k) for k in (100, 1_000, 10_000)}, len(rows))


def many_labels(texts: list[str]) -> Iterator[Row]:
    """Documents get their labels in rotation."""

    def asking(n_labels: int, by_label: bool) -> Callable[[], None]:
        model = streamfeat.TermSelector()
        model.learn_many(texts, [i % n_labels for i in range(len(texts))])
        stream = zip(itertools.cycle(texts), itertools.cycle(range(n_labels)))

        def steps() -> None:
            for text, label in itertools.islice(stream, STEPS):
                model.learn_one(text, label)
                model.top_k(10, label) if by_label else model.top_k(100)

        steps()
        return steps

    for work, by_label in (("one label's top 10", True), ("the overall top 100", False)):
        yield from compared({f"{work} among {n:,} labels": asking(n, by_label) for n in (200, 1_000)}, STEPS)


def ties(rows: Rows) -> Iterator[Row]:
    """Under PMI all terms that only the smallest label has are tied. Marked copies of them add to the tie."""

    def transforming(n_copies: int) -> Callable[[], None]:
        model = streamfeat.TermSelector(measure="pmi")
        for copy in range(n_copies):
            model.learn_many([re.sub(r"\w\b", rf"\g<0>_{copy}", text) for text, _ in rows[:2000]], labels)
        return lambda: pipeline_steps(model, list(itertools.islice(itertools.cycle(rows), STEPS)))

    labels = [label for _, label in rows[:2000]]
    works = {
        "selector step by PMI": transforming(1),
        "selector step by PMI, 16 times the ties": transforming(16),
    }
    return compared(works, STEPS)
