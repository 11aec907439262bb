"""Saved state of MutualInfo, KNNMutualInfo and FeatureSelector."""

import datetime as dt
import math
import pickle
from pathlib import Path

import pytest
from damage import altered

import streamfeat as sf
from streamfeat import _file_format

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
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
