"""False discoveries among columns when the set is read after every row, beside a G-test with the BH rule.

The tables are generated, since only then is it known which columns are noise. The G-test is given the true
quantiles as its bins, and counts rows as `FeatureSelector` does, whatever their weights.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import signal, special, stats

import streamfeat

from .harness import Corpus, Row, cpu_seconds

STREAMS, ROWS, COLUMNS, REAL, BINS = 20, 2000, 40, 8, 8
RATE, SHIFT, RARE = 0.05, 0.6, 0.2
CASES: dict[str, dict[str, Any]] = {
    "no forgetting": {},
    "a window of 1,000": {"window": 1000},
    "a half-life of 500": {"half_life": 500},
    "class weights": {},
}


def run(corpus: Corpus) -> Iterator[Row]:
    for case in CASES:
        for name, select in (('k="auto"', by_evidence), ("G-test and BH", by_g_test)):
            noise, mixed = (
                np.array([select(*stream(seed, n), case) for seed in range(STREAMS)]) for n in (0, REAL)
            )
            false = mixed[..., REAL:].sum(-1) / np.maximum(mixed.sum(-1), 1)
            yield Row(
                f"{name}, {case}",
                f"{false.mean():.1%} of the set is false, and at the worst moment {false.max(1).mean():.0%}; "
                f"{mixed[:, ROWS // 4, :REAL].mean():.0%} of the real columns are found after a quarter of "
                f"the rows, and {mixed[:, -1, :REAL].mean():.0%} at the end; "
                f"{noise.any((1, 2)).sum()} of {STREAMS} streams of pure noise ever show one",
            )
    yield step()


def stream(seed: int, n_real: int, n_rows: int = ROWS) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < RARE
    return rng.normal(SHIFT * np.outer(y, np.arange(COLUMNS) < n_real)), y


def rows_of(X: Any) -> list[dict[int, Any]]:
    """Every other column is a category."""
    return [
        {j: str(code) if j % 2 else x for j, (x, code) in enumerate(zip(*row, strict=True))}
        for row in zip(X.tolist(), binned(X).tolist(), strict=True)
    ]


def binned(X: Any) -> Any:
    return np.digitize(X, stats.norm.ppf(np.arange(1, BINS) / BINS))


def by_evidence(X: Any, y: Any, case: str) -> Any:
    """Whether each column is kept after each row."""
    selector = streamfeat.FeatureSelector("auto", false_discovery_rate=RATE, **CASES[case])
    kept = np.zeros(X.shape, bool)
    for i, (x, label) in enumerate(zip(rows_of(X), y.tolist(), strict=True)):
        selector.learn_one(x, label, w=(1 - RARE) / RARE if label and case == "class weights" else 1)
        kept[i, list(selector.transform_one(x))] = len(selector.labels) > 1
    return kept


def by_g_test(X: Any, y: Any, case: str) -> Any:
    cells = np.eye(2 * BINS)[2 * binned(X) + y[:, None]]
    decay = 0.5 ** (1 / CASES[case].get("half_life", np.inf))
    counts = signal.lfilter([1], [1, -decay], cells, axis=0)
    if window := CASES[case].get("window"):
        counts[window:] = counts[window:] - counts[:-window]
    ages = decay ** np.arange(len(y))
    counts = counts.reshape(*X.shape, BINS, 2) * (ages.cumsum() / (ages**2).cumsum())[:, None, None, None]
    expected = counts.sum(2, keepdims=True) * counts.sum(3, keepdims=True) / counts.sum((2, 3), keepdims=True)
    p = stats.chi2.sf(2 * special.rel_entr(counts, expected).sum((2, 3)), BINS - 1)
    return stats.false_discovery_control(p, axis=1) <= RATE


def step() -> Row:
    X, y = stream(0, REAL, 5000)
    events = list(zip(rows_of(X), y.tolist(), strict=True))

    def follow(k: Any, settings: dict[str, Any]) -> None:
        selector = streamfeat.FeatureSelector(k, **settings)
        for x, label in events:
            selector.transform_one(x)
            selector.learn_one(x, label)

    ratios = {}
    for case, settings in list(CASES.items())[:3]:
        auto, fixed = cpu_seconds(*(functools.partial(follow, k, settings) for k in ("auto", REAL)))
        ratios[case] = auto / fixed
    found = ", ".join(f"{ratio:.1f} times with {case}" for case, ratio in ratios.items())
    return Row(f'a step under k="auto", against k={REAL}, over 5,000 rows of {COLUMNS} columns', found)
