"""How many rows a weight stands for, which decides how much chance is taken off."""

import numpy as np
import plain_bins
import pytest
from known_tables import learned, scores
from sklearn.metrics import mutual_info_score


@pytest.mark.parametrize("weights", [(1, 30, 30), (0.52, 15.5, 3), (1000, 1000, 1000), (1e-6, 1, 1)], ids=str)
@pytest.mark.parametrize("n_values", [12, 60, 250])
def test_chance_under_class_weights_is_the_mean_over_shuffled_labels(weights, n_values):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 400, p=[0.85, 0.1, 0.05])
    x = np.where((y > 0) & (rng.random(400) < 0.9), y, rng.integers(n_values, size=400))

    def information(labels):
        return plain_bins.mutual_info(plain_bins.table_of(x, labels, np.array(weights)[labels]))

    shuffled = [information(rng.permutation(y)) for _ in range(400)]
    score = learned({"x": x.astype(str)}, y, np.array(weights)[y]).score("x")
    assert score > 0.1
    assert score == pytest.approx(information(y) - np.mean(shuffled), abs=0.002 + 4 * np.std(shuffled) / 20)


@pytest.mark.parametrize("n", [150, 900])
def test_one_weight_for_all_rows_changes_nothing(n):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    columns = {"x": rng.normal(y), "word": (rng.integers(30, size=n) + 20 * y).astype(str)}
    for w in (1e-30, 0.3, 1000):
        model = learned(columns, y, w)
        assert scores(model) == pytest.approx(scores(learned(columns, y)), abs=1e-9)
        assert model.evidence("x") == pytest.approx(learned(columns, y).evidence("x"))


def test_counts_of_aggregated_rows_are_those_rows():
    rng = np.random.default_rng(0)
    values, y = np.repeat(np.arange(40), 2), np.tile([0, 1], 40)
    counts = rng.poisson(50 + values * y)
    aggregated = learned({"x": values, "word": values.astype(str)}, y, counts)
    rows = learned({"x": values.repeat(counts), "word": values.repeat(counts).astype(str)}, y.repeat(counts))
    assert scores(aggregated) == pytest.approx(scores(rows), abs=1e-12)
    assert aggregated.evidence("word") == pytest.approx(rows.evidence("word"))


def test_a_short_table_heeds_its_weights():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = np.where(np.arange(200) < 100, x > 0, rng.random(200) < 0.5)
    signal, noise = (learned({"x": x}, y, np.repeat(w, 100)).score("x") for w in ([1, 1e-3], [1e-3, 1]))
    assert signal > 0.5 > 0.05 > noise


@pytest.mark.parametrize("how", ["survey", "decay"])
def test_uneven_weights_do_not_lift_noise(how):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=8000)
    columns = {size: rng.integers(size, size=len(y)).astype(str) for size in (30, 300, 3000, 30_000)}
    columns["real"] = rng.random(len(y)) < 0.3 + 0.4 * y
    model = (
        learned(columns, y, rng.lognormal(5, 1, len(y)))
        if how == "survey"
        else learned(columns, y, half_life=1000)
    )
    assert model.score("real") == pytest.approx(mutual_info_score(columns["real"], y), abs=0.02)
    assert max(model.score(size) for size in (30, 300, 3000, 30_000)) < 0.01
    assert [name for name, _ in model.top_k("auto")] == ["real"]
