"""Outliers and clusters far apart, which leave the bulk of the numbers in a few buckets."""

import datetime as dt
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from known_tables import learned, scores, true_score
from sklearn.metrics import mutual_info_score

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)


def with_outliers(rng, x, rate):
    return np.where(rng.random(len(x)) < rate, rng.uniform(-90, 90, len(x)), 40.7 + x / 50)


def awkward_columns(rng, x):
    return {
        "few outliers": with_outliers(rng, x, 0.005),
        "many outliers": with_outliers(rng, x, 0.2),
        "rounded": with_outliers(rng, x, 0.01).round(3),
        "two clusters": x + 1e6 * rng.integers(2, size=len(x)),
        "ten clusters": x + 1e3 * rng.integers(1, 11, size=len(x)),
        "noise": with_outliers(rng, rng.permutation(x), 0.05),
    }


@pytest.mark.parametrize("settings", [{}, {"window": 30_000}, {"half_life": 20_000}], ids=str)
def test_scores_are_near_the_truth(settings):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=120_000)
    columns = awkward_columns(rng, rng.normal(2 * y))
    expected = dict.fromkeys(columns, true_score([0, 2])) | {
        "many outliers": 0.8 * true_score([0, 2]),
        "noise": 0,
    }
    model = learned(columns, y, **settings)
    assert scores(model) == pytest.approx(expected, abs=0.03)
    assert model.score("noise") < 0.001
    assert dict(model.top_k("auto")).keys() == columns.keys() - {"noise"}


def test_a_rare_label_keeps_all_its_numbers_in_the_sample():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.002
    expected = true_score([0, 3], [1 - y.mean(), y.mean()])
    assert learned({"x": with_outliers(rng, rng.normal(3 * y), 0.01)}, y).score("x") == pytest.approx(
        expected, rel=0.3
    )


@pytest.mark.parametrize("target", ["category", "number"])
def test_order_batches_merging_and_windows_change_nothing(target):
    rng = np.random.default_rng(1)
    n, settings = 16_000, {"target": target}
    y = rng.choice(3, n, p=[0.7, 0.28, 0.02])
    frame = pd.DataFrame(awkward_columns(rng, rng.normal(2 * y))).mask(
        rng.random((n, 6)) < [0, 0.2, 0, 0, 0.01, 0]
    )
    frame["word"] = np.where(rng.random(n) < 0.6, y, 5).astype(str)
    y = with_outliers(rng, rng.normal(2 * y), 0.05) if target == "number" else y
    w = rng.choice([0.5, 1.25], n)
    whole = learned(frame, y, w, **settings)
    assert whole.score("many outliers") > 0.05
    expected = pytest.approx(scores(whole), abs=1e-9)

    merged = sf.FeatureSelector(**settings)
    for rows in np.split(rng.permutation(n), [100, 1500, 9000]):
        merged.merge(pickle.loads(pickle.dumps(learned(frame.iloc[rows], y[rows], w[rows], **settings))))
    assert scores(merged) == expected

    # The window first holds four times as many rows, so that its sample has become too thin by the end.
    window = sf.FeatureSelector(window=10 * SECOND, **settings)
    for step in (1, 2, 3):
        window.learn_many(
            frame.apply(lambda x, step=step: x if x.name == "word" else x + step / 7777), y, w=w, t=0
        )
    window.learn_many(frame, y, w=w, t=5)
    window.top_k()
    window.advance(12)
    assert scores(window) == expected


@pytest.mark.parametrize("shape", ["outliers", "clusters"])
def test_a_numeric_target_may_have_them_too(shape):
    rng = np.random.default_rng(0)
    x, noise, unrelated = rng.normal(size=(3, 40_000))
    y = 0.6 * x + 0.8 * noise
    columns = {"x": x, "outliers": with_outliers(rng, x, 0.01), "sign": x > 0, "unrelated": unrelated}
    plain = learned(columns, y, target="number")
    y = with_outliers(rng, y, 0.01) if shape == "outliers" else y + 1e6 * rng.integers(2, size=len(y))
    expected = {"x": -math.log(0.8), "outliers": -math.log(0.8), "sign": plain.score("sign"), "unrelated": 0}
    assert scores(learned(columns, y, target="number")) == pytest.approx(expected, abs=0.035)


@pytest.mark.parametrize("usual", [0, 1])
def test_a_target_that_is_mostly_one_value(usual):
    rng = np.random.default_rng(0)
    x, noise = rng.random((2, 50_000))
    model = learned(
        {"x": x, "noise": noise}, np.where(x > 0.99, rng.lognormal(5, 1, len(x)), usual), target="number"
    )
    assert model.score("x") == pytest.approx(mutual_info_score(x > 0.99, x > 0.99), rel=0.25)
    assert model.score("noise") < 0.001
