"""Whole batches beside polars and scikit-learn, on one thread each; and what a second thread adds."""

from __future__ import annotations

import datetime as dt
import os
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import xlogy
from sklearn.feature_extraction.text import TfidfVectorizer

import streamfeat
from streamfeat.compat import to_sklearn

from .harness import REPEATS, Corpus, Row, in_fresh_process, versus

TOP = 20
# scikit-learn makes a Python string of every n-gram, so a whole corpus would take it minutes.
NGRAM_CHARACTERS = 2_000_000
THREADED_CHARACTERS = 60_000_000


def run(corpus: Corpus) -> Iterator[Row]:
    yield from in_fresh_process(against_polars, corpus.labelled)
    yield character_ngrams(corpus.texts)
    yield from windowed(corpus.texts)
    yield from threads(corpus.labelled)


def against_polars(rows: list[tuple[str, Any]]) -> list[Row]:
    os.environ["POLARS_MAX_THREADS"] = "1"  # polars reads this once, when it is imported
    import polars as pl

    texts, labels = pl.Series([text for text, _ in rows]), pl.Series([str(label) for _, label in rows])

    def occurrences() -> Any:
        words = texts.str.to_lowercase().str.extract_all(r"\w{2,}")
        return pl.LazyFrame({"term": words, "label": labels}).with_row_index("document")

    def presences() -> Any:
        return occurrences().with_columns(pl.col("term").list.unique()).explode("term").drop_nulls()

    def their_counts() -> int:
        return presences().group_by("term").len().collect().height

    def their_ranking() -> set[str]:
        sizes = labels.rename("label").value_counts(name="size").lazy()
        cells = presences().group_by("term", "label").len("present").join(sizes, on="label").collect()
        present, size = (cells[name].to_numpy().astype(float) for name in ("present", "size"))
        # N × MI, but for a constant. A label in which the term never occurs adds nothing to the sum.
        gain = xlogx(present) + xlogx(size - present) - xlogx(size)
        terms = cells.with_columns(gain=gain).group_by("term").agg(pl.sum("present", "gain"))
        df = terms["present"].to_numpy().astype(float)
        scores = terms["gain"].to_numpy() - xlogx(df) - xlogx(len(texts) - df)
        return set(terms["term"].gather(np.argsort(-scores)[:TOP]))

    def their_matrix() -> int:
        found = occurrences().select("document", "term").explode("term").drop_nulls().collect()
        vocabulary = pl.Enum(found["term"].unique().sort())
        places = found["document"].to_numpy(), found["term"].cast(vocabulary).to_physical().to_numpy()
        matrix = sparse.csr_matrix((np.ones(found.height), places), (len(texts), len(vocabulary.categories)))
        matrix.data *= (1 + np.log((len(texts) + 1) / (np.bincount(matrix.indices) + 1)))[matrix.indices]
        rows_of = np.repeat(np.arange(len(texts)), np.diff(matrix.indptr))
        matrix.data /= np.sqrt(np.bincount(rows_of, matrix.data**2))[rows_of]
        return int(matrix.nnz)

    def our_counts() -> int:
        model = streamfeat.TFIDF()
        model.learn_many(texts)
        return model.n_terms

    def our_ranking() -> set[str]:
        model = streamfeat.TermSelector()
        model.learn_many(texts, labels)
        return {term for term, _ in model.top_k(TOP)}

    def our_matrix() -> int:
        return int(to_sklearn(streamfeat.TFIDF()).fit_transform(texts).nnz)

    results = []
    for work, ours, theirs in [
        ("document frequencies", our_counts, their_counts),
        (f"learn, and the top {TOP} terms by MI", our_ranking, their_ranking),
        ("TF-IDF matrix", our_matrix, their_matrix),
    ]:
        note = "" if ours() == theirs() else " (the answers differ, as the tokens may outside ASCII)"
        results.append(versus(work + note, ours, "polars", theirs, len(texts)))
    return results


def xlogx(counts: Any) -> Any:
    return xlogy(counts, counts)


def character_ngrams(texts: list[str]) -> Row:
    texts = texts[: 1 + int(np.searchsorted(np.cumsum([len(text) for text in texts]), NGRAM_CHARACTERS))]
    options: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (2, 5)}
    return versus(
        f"char_wb 2- to 5-grams, learn_many on {len(texts):,} documents",
        lambda: streamfeat.TFIDF(**options).learn_many(texts),
        "TfidfVectorizer.fit",
        lambda: TfidfVectorizer(**options).fit(texts),
        len(texts),
    )


def windowed(texts: list[str]) -> Iterator[Row]:
    """The window ends up with the last third of the documents."""
    column, times, third = (
        pa.array(texts),
        np.arange(len(texts), dtype=float),
        dt.timedelta(0, len(texts) / 3),
    )
    yield versus(
        "TFIDF learn_many under a window of event time",
        lambda: streamfeat.TFIDF(window=third).learn_many(column, t=times),
        "the same without a window",
        lambda: streamfeat.TFIDF().learn_many(column),
        len(texts),
    )


def threads(rows: list[tuple[str, Any]]) -> Iterator[Row]:
    """By the wall clock, on the corpus repeated until there is enough to share out."""
    rows = rows * (1 + THREADED_CHARACTERS // sum(len(text) + 16 for text, _ in rows))
    texts, labels = [text for text, _ in rows], [label for _, label in rows]
    tfidf = streamfeat.TFIDF()
    tfidf.learn_many(texts)
    columns = tfidf.transform_sparse([]).columns
    works: dict[str, Callable[[int], object]] = {
        "TFIDF learn_many": lambda n: streamfeat.TFIDF().learn_many(texts, n_jobs=n),
        "TermSelector learn_many": lambda n: streamfeat.TermSelector().learn_many(texts, labels, n_jobs=n),
        "TFIDF transform_sparse": lambda n: tfidf.transform_sparse(texts, columns, n_jobs=n),
    }
    for name, work in works.items():
        gain = statistics.median(wall_seconds(work, 1) / wall_seconds(work, 2) for _ in range(REPEATS))
        yield Row(f"{name}, n_jobs=2", f"{gain:.2f}× n_jobs=1, on {os.cpu_count()} cores")


def wall_seconds(work: Callable[[int], object], n_jobs: int) -> float:
    start = time.perf_counter()
    work(n_jobs)
    return time.perf_counter() - start
