"""Saved state of MutualInfo, KNNMutualInfo and FeatureSelector."""

import datetime as dt
import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from damage import altered

import streamfeat as sf
from streamfeat import _file_format
from streamfeat._base.saving import refusing

RELEASED = Path(__file__).parents[1] / "released"
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of late rows


def taught(model, steps):
    for i in steps:
        y, w, x = i % 3, 1 + i % 2 / 10, i % 3 + i * 7 % 5 // 3
        if isinstance(model, sf.FeatureSelector):
            model.learn_one({"size": x / 2, "colour": "rg"[i % 2]}, y, w=w, t=i)
        else:
            model.update(x, y, w)
    return model


def check_works(model):
    for steps in (range(0), range(60, 80)):
        model = pickle.loads(pickle.dumps(taught(model, steps)))
        if not isinstance(model, sf.FeatureSelector):
            assert 0 <= model.get() <= math.log(7)
            continue
        assert all(0 <= score <= math.log(13) for _, score in model.top_k(9))
        assert not math.isnan(model.evidence("size"))
        if model.target == "category":
            model.explain(0)


@pytest.mark.parametrize(
    "name",
    [
        "v1/mutual_info",
        "v1/knn_mutual_info_plain",
        "v1/knn_mutual_info_window",
        "v1/feature_selector_sampled",
        "v2/feature_selector_plain",
        "v2/feature_selector_timed_window",
    ],
)
def test_an_altered_old_state_is_refused_or_works(name, monkeypatch):
    content, refused = _file_format.read(str(RELEASED / f"{name}.state")), 0
    for state in itertools.islice(altered(content["state"]), 0, None, 3):
        monkeypatch.setattr(_file_format, "read", lambda path, state=state: content | {"state": state})
        try:
            model = sf.load("altered")
        except sf.StateError:
            refused += 1
            continue
        check_works(model)
    assert refused > 15


@pytest.mark.parametrize(
    "settings",
    [
        {"k": "auto"},
        {"method": "neighbors"},
        {"method": "neighbors", "window": 12},
        {"half_life": 2, "target": "number"},
        {"window": 12, "target": "number"},
    ],
    ids=str,
)
def test_an_altered_state_of_today_is_refused_or_works(settings):
    blank, refused = sf.FeatureSelector(discrete=["colour"], **settings), 0
    for state in altered(taught(blank.clone(), range(24))._snapshot()):
        model = blank.clone()
        try:
            with refusing("altered"):
                model._restore(state)
        except sf.StateError:
            refused += 1
            continue
        check_works(model)
    assert refused > 100


def released_rows(model):
    """What the released states have learned."""
    for i in range(60):
        row = {"size": i % 3 + i * 7 % 11 / 8, "floor": i * i % 4, "street": f"s{i * i % 29}"}
        row["colour"] = "rgb"[(i + i // 7) % 3] if i % 5 else None
        y = i % 3 + i % 5 / 9 if model.target == "number" else "abc"[i % 3]
        model.learn_one(row, y, w=1 + i % 2 / 10, t=i - i % 5 * 8)
    return model


@pytest.mark.parametrize("name", ["plain", "bins", "bins_window", "decay", "regression", "diverse"])
def test_a_state_of_version_2_holds_the_counts_of_its_rows(name):
    """It did not say how its weights varied, so chance may differ a little."""
    old = sf.load(RELEASED / "v2" / f"feature_selector_{name}.state")
    new = released_rows(old.clone())
    for feature in ("size", "floor", "street", "colour"):
        assert old.score(feature) == pytest.approx(new.score(feature), abs=0.03)
    for label in new.labels:
        assert [found[:4] for found in old.explain(label)] == [found[:4] for found in new.explain(label)]
        assert [found.score for found in old.explain(label)] == pytest.approx(
            [found.score for found in new.explain(label)]
        )


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("name", ["sampled", "window", "timed_window"])
def test_a_selector_without_histograms_opens_as_neighbors(version, name):
    assert sf.load(RELEASED / version / f"feature_selector_{name}.state").method == "neighbors"


def test_counts_of_version_1_merge_with_a_new_default_selector():
    old, new = (
        sf.load(RELEASED / "v1" / "feature_selector_counted.state"),
        sf.FeatureSelector(2, discrete=True),
    )
    new.merge(old)
    assert new.top_k(9) == old.top_k(9)
    old.merge(new)
    assert old.n == 2 * new.n


class Two(sf.FeatureSelector):
    def __init__(self):
        super().__init__(2)


def test_a_pickled_subclass_that_cannot_name_its_method_keeps_its_samples():
    path = RELEASED / "v1" / "feature_selector_plain.state"
    old = Two.__new__(Two)
    old.__setstate__(_file_format.read(str(path)) | {"settings": {}, "attributes": {}})
    assert old.top_k(9) == pickle.loads(pickle.dumps(old)).top_k(9) == sf.load(path).top_k(9)


def test_many_sparse_features_save_as_a_few_arrays():
    model = sf.FeatureSelector()
    model.learn_many([{f"x{i}": 1.0, f"c{i}": "yes"} for i in range(3000)], np.arange(3000) % 2)
    assert len(pickle.dumps(model)) < 6000 * 130


def test_a_feature_cannot_outweigh_its_label(tmp_path):
    taught(sf.FeatureSelector(), range(30)).save(tmp_path / "state")
    content = _file_format.read(str(tmp_path / "state"))
    content["state"]["labels"]["weight"][0] = 5
    content["state"]["labels"]["weight_low"][0] = 0
    _file_format.write(tmp_path / "state", content)
    with pytest.raises(sf.StateError, match="'size' outweighs a label"):
        sf.load(tmp_path / "state")


def test_only_pickle_carries_other_types(tmp_path):
    selector = sf.FeatureSelector()
    selector.learn_many([{"day": dt.date(2024, 1, day)} for day in (1, 2)], ["a", "b"])
    with pytest.raises(TypeError, match="cannot save"):
        selector.save(tmp_path / "state")
    assert pickle.loads(pickle.dumps(selector)).score("day") == pytest.approx(math.log(2))
