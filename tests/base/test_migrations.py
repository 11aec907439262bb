"""The step between reading saved content and building an estimator from it."""

import pickle

import pytest

import streamfeat as sf
from streamfeat import _file_format
from streamfeat._migrations import steps as migrations


@pytest.mark.parametrize("form", ["file", "pickle"])
def test_the_steps_of_a_kind_run_in_order_from_the_saved_version(form, tmp_path, monkeypatch):
    def appending(digit):
        return migrations.Step(settings=lambda settings: settings | {"k": 10 * settings["k"] + digit})

    model, version = sf.TFIDF(k=1), _file_format.VERSION
    model.learn_one("oil prices")
    model.save(tmp_path / "state")
    pickled = pickle.dumps(model)
    steps = {(version + later, "TFIDF"): appending(3 + later) for later in (-1, 0, 2, 3)}
    monkeypatch.setattr(migrations, "STEPS", steps | {(version, "TermSelector"): appending(9)})
    monkeypatch.setattr(_file_format, "VERSION", version + 3)
    loaded = sf.load(tmp_path / "state") if form == "file" else pickle.loads(pickled)
    assert (loaded.k, loaded.df("oil")) == (135, 1)
