"""Saved state of MutualInfo, KNNMutualInfo and FeatureSelector."""

import datetime as dt
import math
import pickle
from pathlib import Path

import pytest
from damage import altered

import streamfeat as sf
from streamfeat import _file_format
from streamfeat._base.migrations import migrated
from streamfeat._base.saving import refusing

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
RELEASED = Path(__file__).parents[1] / "released" / "v1"
MODELS = {
    "mutual_info": sf.MutualInfo(),
    "knn_mutual_info": sf.KNNMutualInfo(max_samples=12, seed=1),
    "knn_mutual_info_window": sf.KNNMutualInfo(window=12),
    "feature_selector": sf.FeatureSelector(discrete=["floor"], max_samples=12),
    "feature_selector_window": sf.FeatureSelector(window=dt.timedelta(seconds=12)),
}


def feed(model, steps):
    """Each fixture is its model after `feed(model, range(30))`."""
    for i in steps:
        y, w = "abc"[i % 3], 1 + i % 2 / 10
        x = i % 3 + i * 7 % 5 // 3
        if isinstance(model, sf.FeatureSelector):
            row = {"size": x / 2, "floor": x, "colour": "rgb"[x % 3] if i % 4 else None}
            model.learn_one(row, y, w=w, t=i - i % 5 * 4)
        else:
            model.update(x, y, w)
    return model


def result(model):
    return dict(model.top_k()) if isinstance(model, sf.FeatureSelector) else {"": model.get()}


@pytest.mark.parametrize("name", MODELS)
def test_version_1_loads_and_carries_on(name):
    loaded, fresh = sf.load(FIXTURES / f"{name}.state"), MODELS[name].clone()
    assert type(loaded) is type(fresh)
    assert result(loaded) == pytest.approx(result(feed(fresh, range(30))))
    assert min(result(loaded).values()) > 0
    assert result(feed(loaded, range(30, 40))) == pytest.approx(result(feed(fresh, range(30, 40))))


@pytest.mark.parametrize("name", MODELS)
def test_an_altered_state_is_refused_or_works(name, monkeypatch):
    content, refused = _file_format.read(str(FIXTURES / f"{name}.state")), 0
    for state in altered(content["state"]):
        monkeypatch.setattr(_file_format, "read", lambda path, state=state: content | {"state": state})
        try:
            model = sf.load("altered")
        except sf.StateError:
            refused += 1
            continue
        for steps in (range(0), range(30, 50)):
            scores = result(pickle.loads(pickle.dumps(feed(model, steps)))).values()
            assert all(0 <= score <= math.log(4) + 1e-9 for score in scores)
    assert refused > 50


@pytest.mark.parametrize(
    "settings",
    [{}, {"half_life": 2, "target": "number"}, {"window": 12, "method": "bins", "target": "number"}],
    ids=str,
)
def test_an_altered_state_of_today_is_refused_or_works(settings):
    def taught(model, steps):
        for i in steps:
            model.learn_one({"size": i * 7 % 5 / 2, "colour": "rg"[i % 2]}, i % 3, w=1 + i % 2 / 10)
        return model

    blank, refused = sf.FeatureSelector(**settings), 0
    for state in altered(taught(blank.clone(), range(24))._snapshot()):
        model = blank.clone()
        try:
            with refusing("altered"):
                model._restore(state)
        except sf.StateError:
            refused += 1
            continue
        for steps in (range(0), range(24, 44)):
            assert all(0 <= score <= math.log(6) for _, score in taught(model, steps).top_k())
    assert refused > 100


def test_counts_of_version_1_merge_with_a_new_default_selector():
    old, new = sf.load(RELEASED / "feature_selector_counted.state"), sf.FeatureSelector(2, discrete=True)
    new.merge(old)
    assert (old.max_samples, new.max_samples, new.top_k(9)) == (2000, None, old.top_k(9))
    old.merge(new)
    assert old.n == 2 * new.n


def test_a_sample_of_version_1_serves_a_subclass_that_has_todays_default():
    """Such a subclass's pickle names no `max_samples`, so it carries on under "auto"."""
    content = _file_format.read(str(RELEASED / "feature_selector_plain.state"))
    auto, bins = sf.FeatureSelector(2), sf.FeatureSelector(2, method="bins")
    auto._restore(migrated(content, 1)["state"])
    assert auto.score("size") == sf.load(RELEASED / "feature_selector_plain.state").score("size")
    for i in range(60):
        bins.learn_one({"size": i % 3 + i * 7 % 11 / 8}, "abc"[i % 3], w=1 + i % 2 / 10)
    for model in (auto, bins):
        model.learn_many([{"size": i % 3 + i % 17 / 8} for i in range(2100)], list("abc") * 700)
    assert auto.score("size") == pytest.approx(bins.score("size"), abs=0.001)


def test_a_feature_cannot_outweigh_its_label(tmp_path):
    feed(sf.FeatureSelector(), range(30)).save(tmp_path / "state")
    content = _file_format.read(str(tmp_path / "state"))
    content["state"]["labels"]["weights"][0] = 5
    _file_format.write(tmp_path / "state", content)
    with pytest.raises(sf.StateError, match="'size' outweighs a label"):
        sf.load(tmp_path / "state")


def test_only_pickle_carries_other_types(tmp_path):
    selector = sf.FeatureSelector()
    selector.learn_many([{"day": dt.date(2024, 1, day)} for day in (1, 2)], ["a", "b"])
    with pytest.raises(TypeError, match="cannot save"):
        selector.save(tmp_path / "state")
    assert pickle.loads(pickle.dumps(selector)).score("day") == pytest.approx(math.log(2))
