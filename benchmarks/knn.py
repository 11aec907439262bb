"""Keeping a neighbour estimate up to date, against computing it anew after every sample.

The samples are synthetic, since a corpus has no numeric feature. The window is full throughout, so every
update removes one sample and adds another.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.feature_selection import mutual_info_classif

import streamfeat

from .harness import Corpus, Row, cpu_seconds

HELD, UPDATES, BATCHES = 2000, 2000, 20


def run(corpus: Corpus) -> Iterator[Row]:
    for n_labels in (2, 20):
        yield compare(n_labels)


def compare(n_labels: int) -> Row:
    rng = np.random.default_rng(0)
    labels = rng.integers(n_labels, size=HELD + UPDATES)
    values = rng.normal(labels / n_labels * 2)
    samples = list(zip(values.tolist(), labels.tolist(), strict=True))
    info = streamfeat.KNNMutualInfo(window=HELD)

    def follow(part: list[tuple[float, int]]) -> None:
        for x, y in part:
            info.update(x, y)
            info.get()

    def batch(end: int) -> float:
        held = slice(end - HELD, end)
        return float(mutual_info_classif(values[held, None], labels[held], random_state=0)[0])

    follow(samples[-HELD:])
    ours, theirs = cpu_seconds(lambda: follow(samples), lambda: [batch(HELD + i) for i in range(BATCHES)])
    ours, theirs = ours / len(samples) * 1e6, theirs / BATCHES * 1e6
    return Row(
        f"KNNMutualInfo update + get, {HELD:,} held, {n_labels} labels",
        f"{theirs / ours:.1f}× mutual_info_classif ({ours:,.1f} against {theirs:,.1f} µs each); "
        f"the estimates differ by {abs(info.get() - batch(len(samples))):.0e}",
    )
