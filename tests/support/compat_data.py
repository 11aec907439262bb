"""Small labelled texts and rows for the tests of the scikit-learn adapter."""

import random

import numpy as np
from scipy import sparse

rng = random.Random(0)
LABELS = ["fuel", "food"] * 20
TEXTS = [
    " ".join(rng.choices(["the", "price", "rose", "fell", f"day{i}"], k=5))
    + (" crude oil" if label == "fuel" else " winter wheat")
    for i, label in enumerate(LABELS)
]
ROWS = [
    {"tons": rng.gauss(4 * (y == "fuel")), "port": rng.choice("xyz"), "noise": rng.random()} for y in LABELS
]
NEW = ["crude oil price unheard", "wheat wheat rose", "", "unheard"]


def assert_same(ours, theirs):
    assert sparse.issparse(ours)
    np.testing.assert_allclose(ours.toarray(), theirs.toarray(), rtol=1e-12)
