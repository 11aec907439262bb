"""Binned scores against a plain numpy version, and against mutual information that is known."""

import datetime as dt
import math
import pickle
import sys

import numpy as np
import pandas as pd
import plain_bins
import pytest
from known_tables import learned, true_score
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import expected_mutual_information

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)
SHAPES = [
    lambda x: x,
    lambda x: np.exp(4 * x),
    lambda x: 40.7 + x / 100,
    lambda x: -1e-200 * x,
    lambda x: np.round(3 * x),
    lambda x: np.where(x > 1, x, 0.0),
    lambda x: np.where(x > 2.5, -999_999, 1.7e9 + x),
    lambda x: np.sign(x) * 5e-324 * np.round(200 * abs(x)),
]


def stream(seed, n, target="category"):
    """A column of a seeded shape with holes, labels, and whole weights."""
    rng = np.random.default_rng(seed)
    y = rng.normal(size=n) if target == "number" else rng.choice(2 + seed % 4, n)
    x = SHAPES[seed % len(SHAPES)](rng.normal(y / 2))
    x[rng.random(n) < (seed % 3) / 10 * (1 + (y > 0))] = np.nan
    return rng, x, y, rng.integers(1, 4, n) ** (seed % 2)


def teach(model, x, y, w, t=None, *, by_frame):
    rows = pd.DataFrame({"x": x}) if by_frame else [{"x": value} for value in x.tolist()]
    model.learn_many(rows, y, w=w, t=t)
    return model


def near(expected, x):
    """Where a cell is large its chance comes from a series, which is within 0.005 of one row's part."""
    return pytest.approx(expected, abs=0.1 / len(x))


@pytest.mark.parametrize("target", ["category", "number"])
@pytest.mark.parametrize("seed", range(8))
def test_any_order_and_split_gives_the_plain_score(seed, target):
    n = [60, 700, 3000, 6000][seed // 2] if target == "category" else [60, 700, 3000][seed % 3]
    rng, x, y, w = stream(seed, n, target)
    scores = []
    for by_frame, n_parts in [(True, 1), (False, 1), (True, 2), (False, 5)]:
        model = sf.FeatureSelector(method="bins", target=target)
        for rows in np.split(rng.permutation(n), np.sort(rng.integers(n, size=n_parts - 1))):
            model.merge(
                pickle.loads(pickle.dumps(teach(model.clone(), x[rows], y[rows], w[rows], by_frame=by_frame)))
            )
        scores.append(model.score("x"))
    assert scores == pytest.approx([scores[0]] * 4, abs=1e-13)
    assert scores[0] == near(plain_bins.score(x, y, w, numeric_target=target == "number"), x)


@pytest.mark.parametrize("target", ["category", "number"])
@pytest.mark.parametrize("seed", range(4))
def test_a_window_equals_a_fresh_selector_through_changes_of_scale(seed, target):
    parts = [stream(seed + part, 1000, target) for part in range(4)]
    x, y, w = (np.concatenate(column) for column in list(zip(*parts, strict=True))[1:])
    y = y * np.repeat([1, 1e-3, 1e6, 1], 1000) + np.repeat([0, 5, 0, 0], 1000) if target == "number" else y
    t = np.arange(4000) - parts[0][0].integers(50, size=4000)
    settings = {"method": "bins", "target": target}
    model, *halves = (sf.FeatureSelector(window=900 * SECOND, **settings) for _ in range(3))
    for start in range(0, 4000, 250):
        rows = np.arange(start, start + 250)
        for each, own in zip((model, *halves), (rows, rows[::2], rows[1::2]), strict=True):
            teach(each, x[own], y[own], w[own], t[own], by_frame=seed % 2)
        held = np.flatnonzero(t[: start + 250] > t[: start + 250].max() - 900)
        fresh = teach(sf.FeatureSelector(**settings), x[held], y[held], w[held], by_frame=True)
        assert model.score("x") == pytest.approx(fresh.score("x"), abs=1e-13)
    halves[0].merge(halves[1])
    assert halves[0].score("x") == pytest.approx(model.score("x"), abs=1e-13)
    assert model.score("x") == near(
        plain_bins.score(x[held], y[held], w[held], numeric_target=target == "number"), held
    )


@pytest.mark.parametrize("seed", range(8))
def test_decay_in_any_order_and_split_gives_the_plain_score(seed):
    rng, x, y, _ = stream(seed, 8000)
    t = rng.uniform(0, 190, 8000).round(3)
    scores = []
    for n_parts in (1, 3):
        model = sf.FeatureSelector(half_life=10 * SECOND)
        for rows in np.array_split(rng.permutation(8000), n_parts):
            model.merge(teach(model.clone(), x[rows], y[rows], 1.0, t[rows], by_frame=True))
        scores.append(model.score("x"))
    w = 2 ** ((t - t.max()) / 10)
    n_rows = w.sum() ** 2 / (w @ w)
    counts = plain_bins.table(x, y, w, n_rows=n_rows, eras=t // 100)
    expected = plain_bins.mutual_info(counts) - plain_bins.chance(counts * n_rows / w.sum())
    assert (model.n, scores[0]) == pytest.approx((w.sum(), scores[1]), abs=1e-9)
    assert scores[0] == pytest.approx(max(0, expected), abs=3e-4)


@pytest.mark.parametrize("target", ["category", "number"])
def test_decay_follows_a_change_of_scale(target):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=12_000) if target == "category" else rng.normal(size=12_000)
    x = 40.7 + rng.normal(2 * y) / 1000
    y = y if target == "category" else 1e6 + y
    model, fresh = (sf.FeatureSelector(half_life=600, target=target) for _ in range(2))
    wild = np.exp(9 * rng.normal(size=(2, 6300)))
    model.learn_many(pd.DataFrame({"x": wild[0]}), y[:6300] if target == "category" else wild[1])
    for each in (model, fresh):
        each.learn_many(pd.DataFrame({"x": x}), y)
    assert model.score("x") == pytest.approx(fresh.score("x"), abs=0.01)
    assert model.score("x") > 0.3


def test_any_unit_offset_skew_or_sentinel_is_near_the_truth():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=50_000)
    x = rng.normal(y)
    columns = {i: shape(x) for i, shape in enumerate(SHAPES[:4])}
    columns["sentinel"] = np.where(rng.random(len(x)) < 0.001, -999_999, 1.7e9 + x)
    expected = dict.fromkeys(columns, true_score([0, 1], np.array([0.5, 0.5])))
    assert dict(learned(columns, y).top_k()) == pytest.approx(expected, abs=0.004)


def test_a_rare_label_has_bins_of_its_own():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.002
    expected = true_score([0, 4], np.array([1 - y.mean(), y.mean()]))
    assert learned({"x": rng.normal(4 * y)}, y).score("x") == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("correlation", [0, 0.3, 0.8])
def test_a_numeric_target_is_near_the_truth(correlation):
    x, noise = np.random.default_rng(0).normal(size=(2, 50_000))
    y = correlation * x + math.sqrt(1 - correlation**2) * noise
    model = learned({"x": x, "sign": x > 0, "word": np.where(noise > 9, "a", "b")}, y, target="number")
    assert model.score("x") == pytest.approx(-math.log(1 - correlation**2) / 2, rel=0.05, abs=0.001)
    assert (model.score("sign") <= model.score("x") + 0.001, model.score("word"), model.labels) == (
        True,
        0,
        [],
    )


@pytest.mark.parametrize(
    ("n", "n_values", "n_labels"), [(12, 3, 2), (300, 9, 3), (400, 150, 2), (900, 40, 30), (5000, 11, 2)]
)
def test_counted_scores_lose_what_scikit_learn_expects_of_shuffled_labels(n, n_values, n_labels):
    rng = np.random.default_rng(0)
    y = rng.zipf(1.5, n) % n_labels
    values = np.where(rng.random(n) < 0.7, y, rng.integers(n_values, size=n)).astype(str)
    counted = mutual_info_score(values, y)
    chance = expected_mutual_information(plain_bins.table_of(values, y, 1).astype(int), n)
    corrected = counted - chance if len(set(values)) > 10 else counted
    assert learned({"x": values}, y, method="bins").score("x") == near(counted - chance, y)
    for settings in ({}, {"max_samples": 50}, {"window": n}, {"discrete": ["x"]}):
        assert learned({"x": values}, y, **settings).score("x") == near(corrected, y)
    for settings in ({"discrete": True}, {"method": "neighbors"}):
        assert learned({"x": values}, y, **settings).score("x") == pytest.approx(counted, abs=1e-12)


@pytest.mark.parametrize("settings", [{}, {"max_samples": 20}, {"window": 999 * SECOND}], ids=str)
def test_auto_changes_from_neighbours_to_bins_after_200_rows_of_a_feature(settings):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=201)
    x = rng.normal(y)
    model = learned({"x": x[:70]}, y[:70], t=0, **settings)
    model.merge(learned({"x": x[70:200]}, y[70:200], t=0, **settings))
    assert model.score("x") == pytest.approx(mutual_info_classif(x[:200, None], y[:200])[0], abs=1e-9)
    merged = model.clone(include_attributes=True)
    merged.merge(learned({"x": x[200:]}, y[200:], t=0, **settings))
    model.learn_one({"x": x[200]}, y[200], t=0)
    assert model.score("x") == merged.score("x") == learned({"x": x}, y, method="bins").score("x")


def test_a_short_table_with_ties_scores_alike_in_any_order_and_window():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    x, t = np.round(rng.normal(y)), np.append(np.arange(600) / 8, np.arange(75, 375))
    model = sf.FeatureSelector(window=80 * SECOND)  # it holds up to 600 rows, and at the end 80
    for i in range(900):
        model.learn_one({"x": x[i]}, y[i], t=t[i])
        score, held = model.score("x"), rng.permutation(np.flatnonzero(t[: i + 1] > t[i] - 80))
        if i % 20 == 19:
            assert score == pytest.approx(learned({"x": x[held]}, y[held]).score("x"), abs=1e-12)
    runs = [mutual_info_classif(x[held, None], y[held], random_state=seed)[0] for seed in range(20)]
    assert abs(score - np.mean(runs)) < 4 * np.std(runs)


def test_a_number_takes_bounded_memory():
    rng = np.random.default_rng(0)
    empty = sys.getsizeof(sf.FeatureSelector()._stream)
    for column, most in ((rng.normal(size=300_000), 110_000), (rng.integers(256, size=300_000), 25_000)):
        model = learned({"x": column}, rng.integers(2, size=300_000))
        assert max(model._bytes_held() - empty, len(pickle.dumps(model))) < most
