"""What each way of bounding memory keeps of a ranking."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import streamfeat

from .harness import Corpus, Row, learner


def run(corpus: Corpus) -> Iterator[Row]:
    rows = corpus.labelled
    yield from caps("TermSelector", streamfeat.TermSelector(), "terms", rows)
    yield from caps("Cooccurrence, mi", streamfeat.Cooccurrence(measure="mi"), "pairs", rows)
    yield from caps("Cooccurrence, pmi", streamfeat.Cooccurrence(), "pairs", rows)
    yield from drift(rows)


def learned(model: Any, options: dict[str, Any], rows: list[tuple[str, Any]]) -> Any:
    model = model.clone(options)
    learn = learner(model)
    for text, label in rows:
        learn(text, label)
    return model


def outcome(model: Any, truth: Any) -> str:
    size = model._raw_memory_usage / 1e6
    with warnings.catch_warnings(action="ignore"):  # that a cap spoils PMI is what this measures
        kept = [len(dict(model.top_k(k)).keys() & dict(truth.top_k(k))) for k in (100, 1000)]
    return (
        f"{size:.1f} MB, {kept[0]} of the top 100, {kept[1]} of the top 1,000, bound {model.error_bound:.0f}"
    )


def caps(name: str, model: Any, unit: str, rows: list[tuple[str, Any]]) -> Iterator[Row]:
    exact = learned(model, {}, rows)
    size = getattr(exact, f"n_{unit}")
    yield Row(f"{name}, all {size:,} {unit}", outcome(exact, exact))
    for share in (3, 10, 30):
        capped = learned(model, {f"max_{unit}": size // share + 1}, rows)
        yield Row(f"{name}, 1/{share} of the {unit}", outcome(capped, exact))


def drift(rows: list[tuple[str, Any]]) -> Iterator[Row]:
    """How well the ranking after nine tenths of the stream foretells that of the last tenth alone."""
    model, tenth = streamfeat.TermSelector(), max(10, len(rows) // 10)
    future, cap = learned(model, {}, rows[-tenth:]), max(100, tenth // 4)
    for options in (
        {},
        {"max_terms": cap},
        {"window": tenth},
        {"window": tenth // 10},
        {"half_life": tenth // 2},
        {"half_life": tenth // 2, "max_terms": cap},
    ):
        settings = ", ".join(f"{name}={value:,}" for name, value in options.items()) or "no forgetting"
        yield Row(
            f"the next tenth's terms, {settings}", outcome(learned(model, options, rows[:-tenth]), future)
        )
