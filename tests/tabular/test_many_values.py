"""Categories with more values than are kept by name, and identifiers."""

import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from known_tables import learned, scores
from sklearn.metrics import mutual_info_score

import streamfeat as sf


def merchants(n, n_merchants=12_000):
    rng = np.random.default_rng(0)
    merchant = rng.integers(n_merchants, size=n)
    y = rng.random(n) < np.where(merchant % 10, 0.02, 0.6)
    columns = {"merchant": merchant, "noise": rng.permutation(merchant), "id": np.arange(n)}
    return {name: column.astype(str) for name, column in columns.items()}, y, merchant


def test_they_are_scored_in_bounded_memory():
    columns, y, merchant = merchants(200_000)
    model = learned(columns, y)
    assert model.score("merchant") == pytest.approx(mutual_info_score(merchant % 10 > 0, y), rel=0.25)
    assert (model.score("noise") < 0.002, model.score("id")) == (True, 0)
    assert [name for name, _ in model.top_k("auto")] == ["merchant"]
    assert set(model._categories("merchant")) == set(columns["merchant"])
    alone = learned({"id": columns["id"]}, y)
    assert max(alone._bytes_held(), len(pickle.dumps(alone))) < 10_000_000


def test_order_merging_and_windows_change_nothing():
    columns, y, _ = merchants(40_000)
    expected = pytest.approx(scores(learned(columns, y)), abs=1e-12)
    merged = sf.FeatureSelector()
    for rows in np.split(np.arange(40_000)[::-1], [2000, 9000, 38_000]):
        merged.merge(pickle.loads(pickle.dumps(learned({k: v[rows] for k, v in columns.items()}, y[rows]))))
    assert scores(merged) == expected
    twice = {name: np.tile(column, 2) for name, column in columns.items()}
    assert scores(learned(twice, np.append(~y, y), window=40_000)) == expected


def test_only_the_scores_of_scikit_learn_are_never_hashed():
    columns, y, _ = merchants(40_000)
    expected = mutual_info_score(columns["noise"], y)
    for settings in ({"discrete": True}, {"discrete": ["noise"], "method": "neighbors"}):
        assert learned(columns, y, **settings).score("noise") == pytest.approx(expected)
    assert learned(columns, y, method="neighbors").score("noise") < 0.01


def test_a_common_value_among_very_many_keeps_its_name():
    rng = np.random.default_rng(0)
    is_bot = rng.random(60_000) < 0.01
    user = np.where(is_bot, "bot", np.arange(60_000).astype(str))
    (found,) = learned({"user": user}, is_bot | (rng.random(60_000) < 0.01)).explain(True)
    assert (found.value, found.share) == ("bot", pytest.approx(0.5, abs=0.05))


@pytest.mark.parametrize(
    "settings", [{}, {"method": "neighbors"}, {"window": 200}, {"half_life": 50}], ids=str
)
def test_an_identifier_says_only_that_it_is_there(settings):
    y = np.arange(300) % 2
    ids = [f"u{i}" for i in range(300)]
    model = learned({"id": ids, "refund": np.where(y, ids, None)}, y, **settings)
    assert (model.score("id"), model.evidence("id")) == (0, 0)
    assert model.score("refund") == pytest.approx(math.log(2), abs=0.01)


def test_the_buckets_are_the_same_in_every_process():
    code = """
import datetime, streamfeat
values = [(f"v{i}", i, datetime.date.fromordinal(1 + i))[i % 3] for i in range(10_500)]
selector = streamfeat.FeatureSelector(discrete=["x"])
selector.learn_many([{"x": value} for value in values] * 2, [i % 2 for i in range(10_500)] * 2)
print(selector.score("x"))
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": value})
        for value in "12"
    }
    assert len(outputs) == 1
