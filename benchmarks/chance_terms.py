"""How many of the selected terms are false, when the selection is read after every document.

The streams are simulated, so that the truth is known, and the corpus plays no part. The peer is a G-test of
each term's table, with Benjamini and Hochberg's rule at the same rate.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

import streamfeat

from .harness import Corpus, Row

RATE, RUNS, DOCUMENTS, TERMS, REAL = 0.05, 10, 1500, 400, 20
SHARES = np.array([0.6, 0.3, 0.1])  # of the labels


class Case(NamedTuple):
    name: str
    window: int | None = None
    half_life: int | None = None
    class_weights: bool = False


CASES = [
    Case("no forgetting"),
    Case("window=500", window=500),
    Case("half_life=500", half_life=500),
    Case("class weights", class_weights=True),
]


def run(corpus: Corpus) -> Iterator[Row]:
    for case in CASES:
        for n_real in (REAL, 0):
            runs = np.array([looks(case, n_real, seed) for seed in range(RUNS)])
            for rule, name in enumerate(['k="auto"', "G-test with BH"]):
                yield Row(f"{case.name}, {n_real} real terms, {name}", summary(runs[:, :, rule], n_real))


def summary(runs: Any, n_real: int) -> str:
    """`runs` holds, by run and by look, how many true and false terms were selected."""
    true, false = runs[..., 0], runs[..., 1]
    shares = false / np.maximum(true + false, 1)
    found = f"; {true[:, -1].mean() / n_real:.0%} of the real terms found at the end" if n_real else ""
    fooled = np.count_nonzero(false.any(axis=1))
    return f"{shares.mean():.2%} false at the average look; some false term in {fooled} of {RUNS} runs{found}"


def stream(n_real: int, seed: int) -> Iterator[tuple[Any, int]]:
    """Frequencies follow Zipf's law. A real term is four times as common in one label."""
    rng = np.random.default_rng(seed)
    rates = np.tile(0.5 / np.arange(1, TERMS + 1) ** 0.8, (len(SHARES), 1))
    rates[:, :n_real] = 0.03
    rates[np.arange(n_real) % len(SHARES), np.arange(n_real)] *= 4
    for label in rng.choice(len(SHARES), DOCUMENTS, p=SHARES):
        yield rng.random(TERMS) < rates[label], int(label)


def looks(case: Case, n_real: int, seed: int) -> list[Any]:
    selector = streamfeat.TermSelector(
        "auto", false_discovery_rate=RATE, window=case.window, half_life=case.half_life
    )
    weights = 1 / (len(SHARES) * SHARES) if case.class_weights else np.ones(len(SHARES))
    counts, totals = np.zeros((len(SHARES), TERMS)), np.zeros(len(SHARES))
    documents, results = list(stream(n_real, seed)), []
    for i, (present, label) in enumerate(documents):
        selector.learn_one(np.flatnonzero(present).tolist(), label, w=weights[label])
        if case.half_life:
            counts, totals = counts * 0.5 ** (1 / case.half_life), totals * 0.5 ** (1 / case.half_life)
        counts[label] += present
        totals[label] += 1
        if case.window and i >= case.window:
            present, label = documents[i - case.window]
            counts[label] -= present
            totals[label] -= 1
        ours = np.array([term for term, _ in selector.top_k()])
        theirs = g_test(counts * weights[:, None], totals * weights)
        results.append([(np.sum(kept < n_real), np.sum(kept >= n_real)) for kept in (ours, theirs)])
    return results


def g_test(counts: Any, totals: Any) -> Any:
    """The terms that Benjamini and Hochberg's rule keeps, among those that have occurred."""
    seen = np.flatnonzero(counts.any(axis=0))
    present, n = counts[:, seen], totals.sum()
    absent, df = np.maximum(totals[:, None] - present, 0), present.sum(axis=0)
    cells = (xlogx(present) + xlogx(absent)).sum(axis=0)
    g = 2 * (cells - xlogx(df) - xlogx(np.maximum(n - df, 0)) - xlogx(totals).sum() + xlogx(n))
    p = chdtrc(max(1, np.count_nonzero(totals) - 1), np.maximum(g, 0))
    order = np.argsort(p)
    passing = np.flatnonzero(p[order] <= RATE * np.arange(1, len(p) + 1) / len(p))
    return seen[order[: passing.max(initial=-1) + 1]]


def xlogx(counts: Any) -> Any:
    return xlogy(counts, counts)
