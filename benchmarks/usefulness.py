"""What selection does for a classifier: accuracy by strategy and k, size and speed."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from typing import Any

from river import evaluate, feature_extraction, feature_selection, metrics, naive_bayes, stats
from sklearn.naive_bayes import MultinomialNB

import streamfeat

from .harness import Corpus, Row

STRATEGIES = ("best", "per_label", "diverse")


def run(corpus: Corpus) -> Iterator[Row]:
    # Counting words is the same for all, so it is done beforehand. A correlation needs numbers for labels.
    counts = feature_extraction.BagOfWords(tokenizer=streamfeat.tokenize).transform_one
    numbers: dict[Any, int] = {}
    rows = [(dict(counts(text)), numbers.setdefault(label, len(numbers))) for text, label in corpus.labelled]
    yield from held_out(corpus.labelled)
    yield from in_a_pipeline(corpus.labelled)
    yield validate("all terms", None, rows)
    for k, strategy in [*itertools.product((20, 100, 1000), STRATEGIES), (10_000, "best")]:
        yield validate(
            f"TermSelector(k={k:,}), {strategy}", streamfeat.TermSelector(k, strategy=strategy), rows
        )
    yield validate('TermSelector(k="auto")', streamfeat.TermSelector("auto"), rows)
    river = feature_selection.SelectKBest(stats.PearsonCorr(), k=1000, use_abs=True)
    yield validate("river SelectKBest(PearsonCorr(), k=1,000)", river, rows)


def held_out(rows: list[tuple[str, Any]]) -> Iterator[Row]:
    """Terms are chosen and naive Bayes is fitted on four fifths of the rows, and it is marked on the rest."""
    texts, labels, cut = [text for text, _ in rows], [label for _, label in rows], len(rows) * 4 // 5
    for k in (10, 20, 100, 300, 1000):
        accuracies = []
        for strategy in STRATEGIES:
            selector = streamfeat.TermSelector(k, strategy=strategy)
            selector.learn_many(texts[:cut], labels[:cut])
            X, _ = selector.transform_sparse(texts)
            accuracy = MultinomialNB().fit(X[:cut], labels[:cut]).score(X[cut:], labels[cut:])
            accuracies.append(f"{strategy} {accuracy:.1%}")
        yield Row(f"held-out accuracy, k={k:,}", ", ".join(accuracies))


def in_a_pipeline(rows: list[tuple[str, Any]]) -> Iterator[Row]:
    accuracies = []
    for strategy in STRATEGIES:
        model = streamfeat.TermSelector(100, strategy=strategy) | naive_bayes.MultinomialNB()
        accuracies.append(
            f"{strategy} {evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get():.1%}"
        )
    yield Row("progressive accuracy of a river pipeline, k=100", ", ".join(accuracies))


class Selected(naive_bayes.MultinomialNB):
    """A classifier behind a selector. In a pipeline, river's selector would not filter what is learned."""

    def __init__(self, selector: Any) -> None:
        super().__init__()
        self.selector = selector

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        super().learn_one(self.selector.transform_one(x), y)
        self.selector.learn_one(x, y)

    def predict_proba_one(self, x: dict[Any, Any]) -> Any:
        return super().predict_proba_one(self.selector.transform_one(x))


def validate(name: str, selector: Any, rows: list[tuple[dict[Any, int], int]]) -> Row:
    model = naive_bayes.MultinomialNB() if selector is None else Selected(selector)
    start = time.process_time()
    accuracy = evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get()
    each = (time.process_time() - start) / len(rows) * 1e6
    selector_size = 0 if selector is None else selector._raw_memory_usage
    return Row(
        f"MultinomialNB, {name}",
        f"accuracy {accuracy:.1%}; {len(model.feature_counts):,} terms in "
        f"{(model._raw_memory_usage - selector_size) / 1e6:.1f} MB, selector {selector_size / 1e6:.1f} MB; "
        f"{each:,.0f} µs a document",
    )
