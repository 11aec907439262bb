"""Whatever a release saved opens, shows what it showed then, and carries on as it would have."""

import json
import pickle
import pickletools
import re
import shutil
from pathlib import Path

import pytest
import released_cases as cases
from quix import needs_quix

import streamfeat as sf
from streamfeat import _file_format
from streamfeat.compat import to_sklearn
from streamfeat.engines import kafka

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


FOLDERS = sorted(Path(__file__).parent.glob("v*"))
STATES = sorted(Path(__file__).parent.glob("v*/*.state"))
# Version 2 scored these weighted rows by other rules, so they are held to a selector that learns them today.
# Without a window it did not keep each label's weights, by which chance is now judged: in so short a table,
# that moves a score by up to the given amount.
RESCORED = {
    "feature_selector_bins_window": 1e-12,
    **{f"feature_selector_{name}": 0.025 for name in ("bins", "decay", "diverse", "plain", "regression")},
    "per_key_columns": 0.05,
}


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


def recorded(folder, name):
    return json.loads((folder / "results.json").read_text("utf-8"))[name]


def scores(model):
    selectors = {key: model[key] for key in model} if isinstance(model, sf.PerKey) else {"": model}
    return {(key, name): score for key, one in selectors.items() for name, score in one.top_k(8)}


def unpickled(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def test_each_format_has_its_fixtures():
    assert [folder.name for folder in FOLDERS] == [f"v{n + 1}" for n in range(_file_format.VERSION)]
    assert {path.stem for path in FOLDERS[0].glob("*.state")} == set(cases.estimators())
    assert {path.stem for path in FOLDERS[-1].glob("*.state")} == set(cases.everything())


@pytest.mark.parametrize("path", STATES, ids=lambda path: f"{path.parent.name}-{path.stem}")
@pytest.mark.parametrize("form", ["state", "pickle", "saved again"])
def test_an_estimator(path, form, tmp_path):
    folder, name = path.parent, path.stem
    model = unpickled(folder, name) if form == "pickle" else sf.load(folder / f"{name}.state")
    if form == "saved again":
        model.save(tmp_path / "state")
        model = sf.load(tmp_path / "state")
    then, later = recorded(folder, name)
    if folder.name == "v2" and name in RESCORED:
        fresh = cases.feed(cases.everything()[name], cases.PAST)
        assert model.n == pytest.approx(then["n"], rel=1e-9)
        assert scores(model) == pytest.approx(scores(fresh), abs=RESCORED[name])
        later = scores(cases.feed(fresh, cases.FUTURE))
        assert scores(cases.feed(model, cases.FUTURE)) == pytest.approx(later, abs=RESCORED[name])
        return
    assert cases.observed(model) == pytest.approx(then, rel=1e-9)
    assert cases.observed(cases.feed(model, cases.FUTURE)) == pytest.approx(later, rel=1e-9)


@pytest.mark.parametrize("name", [f"adapter_{kind}" for kind in [*cases.TEXT, "feature_selector"]])
def test_a_fitted_adapter(folder, name):
    adapter, (then, later) = unpickled(folder, name), recorded(folder, name)
    assert cases.observed_adapter(adapter) == pytest.approx(then, rel=1e-9)
    if (folder.name, name) == ("v2", "adapter_feature_selector"):  # one of RESCORED
        fresh = cases.feed(cases.estimators()["feature_selector_plain"], cases.PAST)
        later = cases.observed_adapter(cases.refit(to_sklearn(fresh)))
    # Earlier releases sorted the columns anew at each partial_fit.
    assert by_name(cases.observed_adapter(cases.refit(adapter))) == pytest.approx(by_name(later), rel=1e-9)


def by_name(cells):
    return {re.sub(r", column \d+", "", place): value for place, value in cells.items()}


def test_a_ranking(folder):
    ranking = unpickled(folder, "ranking")
    assert isinstance(ranking, sf.Ranking)
    assert [[list(entry.feature), entry.score] for entry in ranking] == recorded(folder, "ranking")


def test_a_kafka_folder(folder, tmp_path):
    copy, (then, later) = shutil.copytree(folder / "kafka", tmp_path / "kafka"), recorded(folder, "kafka")
    assert unpickled(folder, "progress") == kafka.progress(copy)
    assert list(map(list, kafka.progress(copy))) == recorded(folder, "progress")
    assert cases.observed_folder(copy) == pytest.approx(then, rel=1e-9)
    needs_quix()
    cases.work(copy, cases.FUTURE)
    assert cases.observed_folder(copy) == pytest.approx(later, rel=1e-9)


@pytest.mark.parametrize("path", sorted(FOLDERS[-1].glob("*.pickle")), ids=lambda path: path.stem)
def test_a_new_pickle_names_nothing_private(path):
    today = pickle.dumps(pickle.loads(path.read_bytes()), protocol=2)
    names = [name for step, name, _ in pickletools.genops(today) if step.name == "GLOBAL"]
    assert [name for name in names if re.match(r"streamfeat.*[. ]_", name)] == []
    assert any(name.startswith("streamfeat") for name in names)
