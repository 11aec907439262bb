"""What selection does for a river classifier: progressive-validation accuracy, size and speed."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from river import evaluate, feature_extraction, feature_selection, metrics, naive_bayes, stats

import streamfeat

from .harness import Corpus, Row


def run(corpus: Corpus) -> Iterator[Row]:
    # Counting words is the same for all, so it is done beforehand. A correlation needs numbers for labels.
    counts = feature_extraction.BagOfWords(tokenizer=streamfeat.tokenize).transform_one
    numbers: dict[Any, int] = {}
    rows = [(dict(counts(text)), numbers.setdefault(label, len(numbers))) for text, label in corpus.labelled]
    yield validate("all terms", None, rows)
    for k in (100, 1000, 10_000):
        yield validate(f"TermSelector(k={k:,})", streamfeat.TermSelector(k), rows)
    river = feature_selection.SelectKBest(stats.PearsonCorr(), k=1000, use_abs=True)
    yield validate("river SelectKBest(PearsonCorr(), k=1,000)", river, rows)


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
