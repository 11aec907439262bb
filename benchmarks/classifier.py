"""Predict each document and then learn it, from raw text, beside Vowpal Wabbit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import streamfeat

from .harness import Corpus, Row, versus


def run(corpus: Corpus) -> Iterator[Row]:
    import vowpalwabbit  # type: ignore[import-untyped]

    rows, accuracies = corpus.labelled, {}
    classes = {label: i + 1 for i, label in enumerate(dict.fromkeys(label for _, label in rows))}

    def ours() -> None:
        model, n_right = streamfeat.TermClassifier(), 0
        for text, label in rows:
            n_right += model.predict_one(text) == label
            model.learn_one(text, label)
        accuracies["TermClassifier"] = n_right / len(rows)

    def theirs(bits: int = 20) -> None:
        """One against all with the logistic loss, on the presence of the same terms."""
        model: Any = vowpalwabbit.Workspace(oaa=len(classes), loss_function="logistic", b=bits, quiet=True)
        n_right = 0
        for text, label in rows:
            terms = " ".join(dict.fromkeys(streamfeat.tokenize(text)))
            n_right += model.predict(f"| {terms}") == classes[label]
            model.learn(f"{classes[label]} | {terms}")
        model.finish()
        accuracies["Vowpal Wabbit"] = n_right / len(rows)

    yield versus("predict, then learn", ours, "Vowpal Wabbit", theirs, len(rows))
    theirs(24)  # with 20 bits of hash it is faster, and with 24 more accurate
    yield Row("progressive accuracy", ", ".join(f"{name} {share:.1%}" for name, share in accuracies.items()))
