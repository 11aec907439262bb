"""Throughput beside other libraries, through the public interface and from raw text unless stated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from gensim.models.phrases import Phrases
from nltk.collocations import BigramCollocationFinder
from river import feature_extraction, feature_selection, stats
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import streamfeat

from .harness import Corpus, Row, cpu_seconds, versus

WORDS = re.compile(r"\b\w\w+\b").findall
# River's selector ranks every feature for each document, so a whole corpus would take it hours.
SELECTED_DOCUMENTS = 2_000


def run(corpus: Corpus) -> Iterator[Row]:
    yield from tfidf(corpus.texts)
    yield from pairs(corpus.texts)
    yield from selection(corpus.labelled)


def tfidf(texts: list[str]) -> Iterator[Row]:
    def one_by_one(model: Any) -> None:
        for text in texts:
            model.learn_one(text)
            model.transform_one(text)

    yield versus(
        "TFIDF learn + transform",
        lambda: one_by_one(streamfeat.TFIDF()),
        "river TFIDF",
        lambda: one_by_one(feature_extraction.TFIDF()),
        len(texts),
    )
    yield versus(
        "TFIDF learn_many",
        lambda: streamfeat.TFIDF().learn_many(texts),
        "TfidfVectorizer.fit",
        lambda: TfidfVectorizer().fit(texts),
        len(texts),
    )


def pairs(texts: list[str]) -> Iterator[Row]:
    def ours(span: int) -> None:
        model = streamfeat.Cooccurrence(span=span)
        for text in texts:
            model.learn_one(text)

    def words() -> Iterator[list[str]]:
        return (WORDS(text.lower()) for text in texts)

    def nltk() -> None:
        padded = BigramCollocationFinder._build_new_documents(words(), 5, pad_right=True)
        BigramCollocationFinder.from_words(padded, window_size=5)

    n = len(texts)
    yield versus("Cooccurrence learn, span=2", lambda: ours(2), "gensim Phrases", lambda: Phrases(words()), n)
    yield versus("Cooccurrence learn, span=5", lambda: ours(5), "NLTK BigramCollocationFinder", nltk, n)


def selection(rows: list[tuple[str, Any]]) -> Iterator[Row]:
    def ranking() -> None:
        model = streamfeat.TermSelector()
        for text, label in rows:
            model.learn_one(text, label)
            model.top_k(100)

    def river_learning() -> None:
        model = feature_extraction.TFIDF()
        for text, _ in rows:
            model.learn_one(text)

    work = "TermSelector learn + top_k(100)"
    yield versus(work, ranking, "river TFIDF.learn_one alone", river_learning, len(rows))
    yield rescan(work, ranking, rows)

    # A correlation needs a number, so both selectors get "has the first document's label".
    counts = feature_extraction.BagOfWords().transform_one
    bags = [(counts(text), label == rows[0][1]) for text, label in rows[:SELECTED_DOCUMENTS]]

    def select(model: Any) -> None:
        for bag, label in bags:
            model.transform_one(bag)
            model.learn_one(bag, label)

    yield versus(
        f"TermSelector transform + learn, {len(bags):,} count dicts",
        lambda: select(streamfeat.TermSelector(k=100)),
        "river SelectKBest",
        lambda: select(feature_selection.SelectKBest(stats.PearsonCorr(), k=100)),
        len(bags),
    )


def rescan(work: str, ranking: Any, rows: list[tuple[str, Any]]) -> Row:
    """Against ranking a ready table anew, timed at ten evenly spaced moments. Its counting is not timed."""
    presence = CountVectorizer(binary=True).fit_transform([text for text, _ in rows])
    labels = np.unique([str(label) for _, label in rows], return_inverse=True)[1]
    tables = []
    for tenth in range(10):
        seen = len(rows) * (2 * tenth + 1) // 20 + 1
        by_label = np.eye(labels.max() + 1)[labels[:seen]]
        present = presence[:seen].T @ by_label
        tables.append((present[present.any(axis=1)], by_label.sum(axis=0)))

    def scan() -> None:
        for present, totals in tables:
            df, absent = present.sum(axis=1), totals - present
            rest = totals.sum() - df
            cells = (xlogy(present, present) + xlogy(absent, absent)).sum(axis=1)
            scores = cells - xlogy(df, df) - xlogy(rest, rest)
            best = np.argpartition(-scores, min(100, len(scores) - 1))[:100]
            best[np.argsort(-scores[best])]

    ours, theirs = cpu_seconds(ranking, scan)
    ours, theirs = ours / len(rows) * 1e6, theirs / len(tables) * 1e6
    return Row(work, f"{theirs / ours:,.0f}× a numpy rescan ({ours:,.1f} against {theirs:,.0f} µs each)")
