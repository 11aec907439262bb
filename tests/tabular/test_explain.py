"""What is different about the rows of a label."""

import datetime as dt
import itertools
import math
import pickle

import numpy as np
import pandas as pd
import plain_bins
import pytest
from known_tables import learned

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)


def requests(n):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "region": rng.choice(["eu", "us", "ap"], n),
            "ms": rng.lognormal(5, 1, n),
            "hour": rng.integers(24, size=n),
            "celsius": rng.normal(0, 10, n),
            "token": rng.choice(["a", "b", None], n),
        }
    )
    risk = 0.02 + 0.4 * (frame["region"] == "eu") * (frame["ms"] >= 300) + 0.2 * frame["hour"].between(3, 5)
    risk += 0.15 * (frame["celsius"] < -8) + 0.15 * frame["token"].isna()
    return (
        frame,
        np.where(rng.random(n) < risk, "failed", rng.choice(["fine", "cached"], n)),
        rng.random(n) + 0.5,
    )


def meets(frame, found):
    column = frame[found.column]
    if found.low is not None:
        return (found.low <= column) & (column < found.high)
    return column.isna() if found.value is None else column == found.value


def information(rows, is_label, w):
    return plain_bins.mutual_info(plain_bins.table_of(rows, is_label, w))


def test_shares_and_scores_are_those_of_the_rows_that_meet_each_condition():
    frame, y, w = requests(20_000)
    found = learned(frame, y, w).explain("failed")
    assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
    for one in found:
        rows, failed = meets(frame, one), y == "failed"
        shares = [np.average(rows[side], weights=w[side]) for side in (failed, ~failed)]
        assert [one.share, one.rest, one.score] == pytest.approx([*shares, information(rows, failed, w)])
    by_column = {one.column: one for one in found}
    conditions = [by_column[name].condition for name in ("region", "hour", "token")]
    assert conditions == ["region = eu", "3 <= hour < 6", "token is absent"]
    assert by_column["ms"][2:4] == pytest.approx((300, math.inf), rel=0.15)
    assert by_column["celsius"][2:4] == pytest.approx((-math.inf, -8), rel=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_a_range_is_about_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(70, size=1500)
    y = rng.random(len(x)) < 0.3 + 0.2 * np.sin(x / (3 + seed))
    own, rest = (np.append(0, np.bincount(x[side], minlength=70).cumsum()) for side in (y, ~y))
    tables = (
        np.array(
            [[own[j] - own[i], rest[j] - rest[i]], [own[-1] - own[j] + own[i], rest[-1] - rest[j] + rest[i]]]
        )
        for i, j in itertools.combinations(range(71), 2)
    )
    best = max(plain_bins.mutual_info(table) for table in tables if np.linalg.det(table) > 0.5)
    assert learned({"x": x}, y).explain(True)[0].score == pytest.approx(best, rel=0.1)


def test_a_window_and_a_merge_explain_as_a_fresh_selector_does():
    frame, y, _ = requests(6000)
    halves = [learned(frame[i::2], y[i::2], t=np.arange(6000)[i::2], window=2000 * SECOND) for i in (0, 1)]
    halves[0].merge(halves[1])
    expected = learned(frame[4000:], y[4000:]).explain("failed", 4)
    assert pickle.loads(pickle.dumps(halves[0])).explain("failed", 4) == [
        pytest.approx(one) for one in expected
    ]


def test_decay_follows_a_change():
    rng = np.random.default_rng(0)
    x = rng.normal(size=9000)
    model = learned({"x": x}, np.where(np.arange(9000) < 6000, x > 1, x < -1), half_life=400)
    assert model.explain(True)[0][2:5] == pytest.approx((-math.inf, -1, 1), abs=0.05)


@pytest.mark.parametrize("method", ["auto", "neighbors"])
def test_a_range_inside_a_crowded_bucket(method):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(50_000) < 0.05, rng.uniform(-90, 90, 50_000), rng.normal(40.7, 0.02, 50_000))
    (found,) = learned({"x": x}, (x > 40.71) & (x < 40.73), method=method).explain(True)
    assert found[2:6] == pytest.approx((40.71, 40.73, 1, 0), abs=0.002)


def test_what_cannot_be_explained():
    model = learned({"x": [1, 1], "word": ["a", "b"]}, ["yes", "no"])
    assert [found.condition for found in model.explain("yes")] == ["word = a"]
    assert (
        model.explain("unseen")
        == model.explain("yes", 0)
        == learned({"x": [1]}, ["yes"]).explain("yes")
        == []
    )
    with pytest.raises(ValueError, match="target 'number'"):
        sf.FeatureSelector(target="number").explain(1)


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (-math.inf, 2.5, "x < 2.5"),
        (-math.inf, math.inf, "x is present"),
        (math.nextafter(-2, 0), math.nextafter(-1, 0), "-2 < x <= -1"),
        (0.0, math.inf, "x >= 0"),
    ],
)
def test_a_condition_in_words(low, high, text):
    assert sf.Contrast("x", None, low, high, 1, 0, 0).condition == text
