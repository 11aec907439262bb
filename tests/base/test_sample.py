"""The sample behind `strategy="diverse"`, and the picks among columns that come from it."""

import datetime as dt
import random

import brute_sets
import numpy as np
import pytest

from streamfeat._base.sample import STALE, Sample
from streamfeat._tabular.diverse import DiverseColumns

SECONDS = dt.timedelta(seconds=300)
MEMORIES = [{}, {"window": 300}, {"half_life": 300}, {"window": SECONDS}, {"half_life": SECONDS}]


def sample(size=50, seed=0, window=None, half_life=None, kind=Sample, **settings):
    return kind(size=size, seed=seed, window=window, half_life=half_life, **settings)


def stream(n, memory):
    """Uneven weights, and for event time rows that come late."""
    rng = np.random.default_rng(0)
    times = (np.arange(n) - rng.integers(400, size=n) * (rng.random(n) < 0.2)) * 1e6
    return rng.choice([0, 0.5, 1, 1, 4], n), times if SECONDS in memory.values() else None


def offered(model, weights, times=None, first=0):
    for i in range(first, len(weights)):
        model.offer(float(weights[i]), None if times is None else float(times[i]), lambda i=i: (i, ()))
    return model


def same(a, b):
    np.testing.assert_equal(a.snapshot(), b.snapshot())
    assert a.view == b.view


@pytest.mark.parametrize("memory", MEMORIES, ids=str)
def test_a_batch_and_a_restored_copy_equal_the_loop(memory):
    weights, times = stream(9000, memory)
    loop, batch, copy = offered(sample(**memory), weights, times), sample(**memory), sample(**memory)
    batch.offer_many(weights, times, lambda i: (i, ()))
    copy.restore(offered(sample(**memory), weights[:4003], times).snapshot())
    same(batch, loop)
    same(offered(copy, weights, times, 4003), loop)


@pytest.mark.parametrize("memory", MEMORIES, ids=str)
def test_it_holds_the_highest_priorities_of_all_that_is_remembered(memory):
    weights, times = stream(3000, memory)
    small, unlimited = (offered(sample(size, **memory), weights, times) for size in (50, 10**6))
    for model in (small, unlimited):
        model.merge(sample(**memory))
    assert small.view.rows == unlimited.view.rows[:50]
    assert len(small.snapshot()["time"]) < 200
    if "window" in memory:
        ticks = np.arange(3000) if times is None else times / 1e6
        live = np.flatnonzero((ticks > ticks.max() - 300) & (weights > 0))
        assert sorted(row.label for row in unlimited.view.rows) == live.tolist()


@pytest.mark.parametrize("half_life", [None, 2000])
def test_shares_of_weight_are_estimated_without_bias(half_life):
    weights, estimates = np.tile([1.0, 1, 1, 30], 1000), []
    decayed = weights * (2 ** (np.arange(4000) / half_life) if half_life else 1)
    for seed in range(20):
        model = sample(500, seed, half_life=half_life)
        model.offer_many(weights, None, lambda i: (i, ()))
        model.merge(sample())
        rows, shown = np.array([row.label for row in model.view.rows]), np.array(model.view.weights)
        estimates.append([shown[rows % 4 == 3].sum() / shown.sum(), shown[rows < 2000].sum() / shown.sum()])
    assert np.mean(estimates, axis=0) == pytest.approx(
        [30 / 33, decayed[:2000].sum() / decayed.sum()], abs=0.015
    )


def test_a_window_is_never_staler_than_stated():
    model = sample(window=320)
    for i in range(1000):
        model.offer(1.0, None, lambda i=i: (i, ()))
        assert min(row.label for row in model.view.rows) > i - 320 * (1 + STALE)


def test_a_heavy_row_shows_at_once():
    model = offered(sample(), [1] * 1000 + [1000])
    assert model.view.rows[0].label == 1000


@pytest.mark.parametrize(
    "damage",
    [
        {"seen": 3},
        {"n_settled": 99},
        {"change": -1.0},
        {"now": -1.0},
        {"draw": np.zeros(9)},
        {"size": np.ones(9, "u4")},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_a_damaged_state_is_refused(damage):
    with pytest.raises(ValueError, match=r"sample|range|items"):
        sample().restore(offered(sample(), [1] * 9).snapshot() | damage)


def table(rows, numeric_target=False):
    model = sample(None, kind=DiverseColumns, numeric_target=numeric_target)
    for x, y, weight in rows:
        model.offer(weight, None, lambda x=x, y=y: (y, x))
    copy = sample(None, kind=DiverseColumns, numeric_target=numeric_target)
    copy.restore(model.snapshot())
    copy.merge(sample())
    return copy


@pytest.mark.parametrize("seed", range(4))
def test_categories_that_all_fit_give_fleurets_picks(seed):
    rng, rows = random.Random(seed), []
    for _ in range(200):
        y = rng.randrange(3)
        x = {j: (y * j + rng.randrange(2 + j % 3)) % 5 for j in range(8) if rng.random() < 0.9}
        rows.append((x | {"copy": str(x.get(1))}, y, rng.choice([1.0, 0.3, 2.0])))
    scores = {name: brute_sets.conditional_mi(rows, name, None) for name in [*range(8), "copy"]}
    assert dict(table(rows).pick(scores, 6)) == pytest.approx(brute_sets.cmim(scores, rows, 6))


@pytest.mark.parametrize("numeric_target", [False, True])
def test_a_number_in_another_unit_adds_nothing(numeric_target):
    a, b = np.random.default_rng(0).normal(size=(2, 1500)).tolist()
    rows = [
        ({"a": p, "exp": float(np.exp(p)), "b": q}, p + q if numeric_target else p + q > 0, 1.0)
        for p, q in zip(a, b, strict=True)
    ]
    picks = table(rows, numeric_target).pick({"a": 0.3, "exp": 0.3, "b": 0.2}, 3)
    assert picks == [("a", 0.3), ("b", 0.2), ("exp", 0)]


def test_a_short_half_life_does_not_weigh_the_faded_rows_again(monkeypatch):
    weighed, weigh = [], Sample._stands_for
    monkeypatch.setattr(Sample, "_stands_for", lambda *given: weighed.append(1) or weigh(*given))
    sample = Sample(size=500, seed=0, window=None, half_life=1)
    for i in range(1000):
        sample.offer(1.0, None, lambda i=i: (i, ()))
    assert sorted(row.label for row in sample.view.rows) == list(range(980, 1000))  # 20 half-lives
    assert len(weighed) < 40 * 1000
