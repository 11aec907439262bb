"""The evidence of columns, and the set that `k="auto"` keeps."""

import datetime as dt
import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from known_tables import learned
from scipy.special import logsumexp
from scipy.stats import dirichlet_multinomial, random_table

import streamfeat as sf
from streamfeat.compat import to_sklearn

SECOND = dt.timedelta(seconds=1)


def weak_table(n, seed=0, shift=0.3):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    columns = {f"real{j}": rng.normal(shift * y) for j in range(3)}
    columns |= {f"noise{j}": rng.normal(size=n) for j in range(8)}
    return pd.DataFrame(
        columns | {f"code{size}": rng.integers(size, size=n).astype(str) for size in (3, 300)}
    ), y


REAL = {"real0", "real1", "real2"}


def test_a_category_has_the_ratio_of_scipys_two_probabilities():
    table = np.array([[9, 1, 4], [2, 7, 0], [30, 21, 12], [0, 3, 3]])  # the last line is absence
    values, y = np.divmod(np.arange(12).repeat(table.ravel()), 3)
    shares, lines = table.sum(0) / table.sum(), np.delete(table, 2, axis=0)
    logs = [
        sum(dirichlet_multinomial.logpmf(line, c * shares, line.sum()) for line in lines)
        for c in (1, 10, 100, 1000)
    ]
    expected = logsumexp(logs) - math.log(4) - random_table.logpmf(table, table.sum(1), table.sum(0))
    model = learned({"x": np.array(["a", "b", "c", None])[values]}, y)
    assert (model.evidence("x"), model.evidence("unseen")) == (pytest.approx(expected), 0)


@pytest.mark.parametrize("method", ["auto", "neighbors"])
def test_the_e_value_has_a_mean_of_at_most_1_over_all_orders_of_the_labels(method):
    columns = {"x": [0.1, 0.2, 0.2, 3, 4, 5, 6, 70, None], "word": list("aaabbbccd")}
    models = [
        learned(columns, np.isin(np.arange(9), chosen), method=method)
        for chosen in itertools.combinations(range(9), 3)
    ]
    for name in columns:
        e_values = np.exp([model.evidence(name) for model in models])
        assert 0.3 < e_values.mean() <= 1 < e_values.max()


@pytest.mark.parametrize("rate", [0.01, 0.5])
def test_the_set_is_that_of_the_e_bh_rule(rate):
    frame, y = weak_table(1000)
    model = learned(frame, y, k="auto", false_discovery_rate=rate)
    by_evidence = sorted(frame, key=model.evidence, reverse=True)
    passing = [
        r for r, name in enumerate(by_evidence, 1) if model.evidence(name) >= math.log(13 / (rate * r))
    ]
    kept = by_evidence[: max(passing)]
    assert model.top_k() == sf.Ranking._of({name: model.score(name) for name in kept}, 13)
    assert learned(frame, y, k=1, false_discovery_rate=rate).top_k("auto") == model.top_k()
    assert len(model.top_k(5)) == 5


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": 3000},
        {"half_life": 3000},
        {"method": "neighbors", "max_samples": 4000},
        {"target": "number"},
    ],
    ids=str,
)
def test_it_finds_weak_columns_and_no_noise(settings):
    frame, y = weak_table(6000)
    y = y + np.random.default_rng(1).normal(size=len(y)) / 5 if "target" in settings else y
    model = learned(frame, y, k="auto", **settings)
    assert (
        dict(model.top_k()).keys() == set(model.transform_many(frame)) == set(model.freeze().columns) == REAL
    )


@pytest.mark.parametrize("settings", [{}, {"window": 300}, {"half_life": 100}], ids=str)
def test_shuffled_labels_give_nothing_however_often_one_looks(settings):
    frame, y = weak_table(1500, shift=0)
    model = sf.FeatureSelector("auto", **settings)
    for x, label in zip(frame.to_dict("records"), y, strict=True):
        assert model.transform_one(x) == ({} if len(model.labels) == 2 else x)
        model.learn_one(x, label, w=0.5 + 3 * label)


@pytest.mark.parametrize("settings", [{}, {"window": 400 * SECOND}, {"half_life": 400 * SECOND}], ids=str)
def test_asking_saving_and_small_steps_of_the_clock_change_nothing(settings):
    frame, y = weak_table(1200, shift=0.45)
    asked, silent, sets = (
        sf.FeatureSelector("auto", **settings),
        sf.FeatureSelector("auto", **settings),
        set(),
    )
    for i, (x, label) in enumerate(zip(frame.to_dict("records"), y, strict=True)):
        t = i + 50 * (i // 300)
        if settings:
            asked.advance(t - 25)
        asked.top_k()
        for model in (asked, silent):
            model.learn_one(x, label, t=t)
        asked = pickle.loads(pickle.dumps(asked)) if i % 100 == 0 else asked
        if i % 7 == 0:
            assert dict(asked.top_k()) == pytest.approx(dict(silent.clone(include_attributes=True).top_k()))
            sets.add(frozenset(asked.transform_one(x)))
    assert len(sets) > 2


def test_the_set_is_at_most_a_thirty_second_of_the_rows_old():
    frame, y = weak_table(1200)
    model, fixed, exact = sf.FeatureSelector("auto"), sf.FeatureSelector(), []
    for n, (x, label) in enumerate(zip(frame.to_dict("records"), y, strict=True), 1):
        for each in (model, fixed):
            each.learn_one(x, label)
        exact.append(dict(fixed.top_k("auto")).keys())
        assert dict(model.top_k()).keys() in exact[-1 - n // 32 :]


def test_merging_mutating_keys_and_the_adapter():
    frame, y = weak_table(6000)
    merged = learned(frame[:50], y[:50], k="auto")
    assert (merged.top_k(), merged.transform_many(frame).shape[1]) == ([], 0)
    merged.merge(learned(frame[50:], y[50:], k="auto"))
    assert dict(merged.top_k()).keys() == REAL
    merged.k = 1
    assert len(merged.top_k()) == 1
    merged.k = "auto"
    assert dict(merged.top_k()).keys() == REAL
    assert set(to_sklearn(sf.FeatureSelector("auto")).fit(frame, y).get_feature_names_out()) == REAL
    keyed = sf.PerKey(sf.FeatureSelector("auto"), by="key")
    keyed.learn_many(frame.assign(key="a"), y)
    assert dict(keyed["a"].top_k()).keys() == REAL
