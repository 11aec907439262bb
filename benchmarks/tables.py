"""Tables: speed beside numpy, polars and river, memory, growth, and the error against known information.

The tables are generated, since only then is the true mutual information known.
"""

from __future__ import annotations

import functools
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from river import feature_selection, stats
from scipy import special
from scipy.stats import entropy, norm
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import streamfeat

from .harness import Corpus, Row, cpu_seconds, versus

TELLING = 5  # of a table's columns
TRIALS = 8  # behind each error


def run(corpus: Corpus) -> Iterator[Row]:
    yield from speed()
    yield from memory()
    yield from growth()
    yield from errors()


def table(n_rows: int, n_columns: int) -> tuple[pl.DataFrame, Any]:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    return pl.DataFrame({f"x{j}": rng.normal(0.6 * y * (j < TELLING)) for j in range(n_columns)}), y


def selected(frame: pl.DataFrame, y: Any, **settings: Any) -> streamfeat.FeatureSelector:
    selector = streamfeat.FeatureSelector(TELLING, **settings)
    selector.learn_many(frame, y)
    selector.top_k()
    return selector


def information(counts: Any) -> float:
    return float(entropy(counts.sum(0)) + entropy(counts.sum(1)) - entropy(counts.ravel()))


def by_numpy(frame: pl.DataFrame, y: Any) -> None:
    """16 bins of equal width, which skew or one outlier would defeat."""
    for series in frame:
        x = series.to_numpy()
        least, most = x.min(), x.max()
        cells = 2 * ((x - least) * (15.99 / (most - least))).astype(np.intp) + y
        information(np.bincount(cells, minlength=32).reshape(16, 2))


def by_polars(frame: pl.DataFrame, y: Any) -> None:
    labelled = frame.with_columns(y=y)
    for name in frame.columns:
        _, ones, rows = labelled.group_by(name).agg(pl.sum("y"), pl.len()).to_dict().values()
        information(np.column_stack([ones, rows - ones]))


def row_by_row(make: Callable[[], Any], events: list[tuple[dict[str, Any], int]]) -> None:
    model = make()
    for x, y in events:
        model.transform_one(x)
        model.learn_one(x, y)


def speed() -> Iterator[Row]:
    frame, y = table(100_000, 50)
    words = frame[:, :20].select(
        pl.format("level {}", pl.col(name).floor()).alias(name) for name in frame.columns[:20]
    )
    for work, data, name, peer in [
        ("100,000 rows of 50 numbers", frame, "numpy histograms", by_numpy),
        ("100,000 rows of 20 categories", words, "polars group_by", by_polars),
    ]:
        yield versus(
            work, functools.partial(selected, data, y), name, functools.partial(peer, data, y), len(y)
        )
    frame, y = table(10_000, 100)
    events = list(zip(frame.to_dicts(), y.tolist(), strict=True))
    choices: list[dict[str, Any]] = [{}, {"window": 2000}, {"half_life": 2000}, {"method": "neighbors"}]
    makers = [functools.partial(streamfeat.FeatureSelector, TELLING, **settings) for settings in choices]
    river = functools.partial(feature_selection.SelectKBest, stats.PearsonCorr(), TELLING)
    theirs, *ours = cpu_seconds(*(functools.partial(row_by_row, make, events) for make in (river, *makers)))
    for settings, seconds in zip(choices, ours, strict=True):
        yield Row(
            f"transform and learn each of 10,000 rows of 100 numbers, {settings or 'defaults'}",
            f"{theirs / seconds:.1f}× SelectKBest with Pearson "
            f"({seconds / len(y) * 1e6:,.0f} against {theirs / len(y) * 1e6:,.0f} µs each)",
        )


def memory() -> Iterator[Row]:
    """What stays allocated, by tracemalloc, which sees the kernels' memory too."""
    cases: list[tuple[int, dict[str, Any]]] = [(100_000, {}), (1_000_000, {}), (100_000, {"half_life": 3000})]
    for n_rows, settings in [*cases, (100_000, {"target": "number"})]:
        frame, y = table(n_rows, 20)
        y = frame["x0"] if "target" in settings else y
        held = []
        for columns in (frame[:, :10], frame):
            tracemalloc.start()
            selector = selected(columns, y, **settings)
            held.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.stop()
            del selector
        yield Row(
            f"a numeric feature after {n_rows:,} rows, {settings or 'defaults'}",
            f"{(held[1] - held[0]) / 10:,.0f} bytes",
        )
    identifiers = pl.DataFrame({"id": [f"{i:032x}" for i in range(1_000_000)]})
    tracemalloc.start()
    selector = selected(identifiers, table(1_000_000, 1)[1])
    held = [tracemalloc.get_traced_memory()[0]]
    tracemalloc.stop()
    yield Row(f"a category of {selector.n:,.0f} values", f"{held[0]:,} bytes")


def growth() -> Iterator[Row]:
    shapes = [(100_000, 20), (1_000_000, 20), (100_000, 200)]
    base, *larger = cpu_seconds(*(functools.partial(selected, *table(*shape)) for shape in shapes))
    for what, seconds in zip(("rows", "columns"), larger, strict=True):
        yield Row(f"10 times the {what} of a table of 100,000 by 20", f"{seconds / base:.1f} times as long")


def shifted(means: Any, shares: Any, rng: Any, n: int) -> tuple[Any, Any, float]:
    """A normal number whose mean depends on the label, and their information, by integration."""
    means, shares = np.asarray(means, float), np.asarray(shares) / np.sum(shares)
    grid = np.linspace(means.min() - 10, means.max() + 10, 8001)
    density = norm.pdf(grid - means[:, None])
    truth = np.trapezoid(shares @ special.rel_entr(density, shares @ density), grid)
    y = rng.choice(len(means), n, p=shares)
    return rng.normal(means[y]), y, float(truth)


def with_outliers(rng: Any, n: int) -> tuple[Any, Any, float]:
    """One number in a hundred is spread thousands of times as wide as the rest, and says nothing."""
    x, y, truth = shifted([0, 1], [1, 1], rng, n)
    return np.where(rng.random(n) < 0.01, rng.uniform(-90, 90, n), 40.7 + x / 50), y, 0.99 * truth


def correlated(correlation: float, rng: Any, n: int) -> tuple[Any, Any, float]:
    x, y = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n).T
    return x, y, -np.log1p(-(correlation**2)) / 2


def errors() -> Iterator[Row]:
    """Root mean square, in nats. It includes the luck of the draw, which no estimator escapes."""
    cases: dict[str, Callable[[Any, int], tuple[Any, Any, float]]] = {
        "noise": functools.partial(shifted, [0, 0], [1, 1]),
        "two labels": functools.partial(shifted, [0, 1], [1, 1]),
        "two labels and outliers": with_outliers,
        "a label of 0.2%": functools.partial(shifted, [0, 3], [499, 1]),
        "50 skewed labels": functools.partial(shifted, np.linspace(0, 6, 50), np.arange(1, 51) ** -1.5),
        "a number, correlation 0.6": functools.partial(correlated, 0.6),
        "a number, correlation 0.95": functools.partial(correlated, 0.95),
    }
    for name, draw in cases.items():
        is_number = name.startswith("a number")
        peer = mutual_info_regression if is_number else mutual_info_classif
        methods = (
            {"bins": {"target": "number"}} if is_number else {m: {"method": m} for m in ("bins", "neighbors")}
        )
        for n in (1000, 50_000):
            misses: dict[str, list[float]] = {method: [] for method in (*methods, "scikit-learn")}
            for seed in range(TRIALS):
                x, y, truth = draw(np.random.default_rng(seed), n)
                for method, settings in methods.items():
                    misses[method].append(selected(pl.DataFrame({"x": x}), y, **settings).score("x") - truth)
                misses["scikit-learn"].append(peer(x[:, None], y, random_state=0)[0] - truth)
            found = (f"{method} {np.sqrt(np.mean(np.square(miss))):.4f}" for method, miss in misses.items())
            yield Row(f"error, {name} ({truth:.4f} nats), {n:,} rows", ", ".join(found))
