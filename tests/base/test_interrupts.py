"""Wherever Ctrl-C ends a call, the estimator can be saved, opened and taught further."""

import datetime as dt
import itertools
import random
import signal

import pytest

import streamfeat as sf

MINUTE = dt.timedelta(minutes=1)
TEXT = {"on": "text"}
MODELS = [
    sf.TFIDF(window=50, **TEXT),
    sf.BM25(half_life=MINUTE, **TEXT),
    sf.HashingTFIDF(64, **TEXT),
    sf.Cooccurrence(max_pairs=50, **TEXT),
    sf.Trending(recent=MINUTE, half_life=9 * MINUTE, **TEXT),
    sf.PerKey(sf.TermSelector(2, strategy="diverse", **TEXT), by="key"),
    sf.PerKey(sf.FeatureSelector(2, strategy="diverse", window=MINUTE), by="key"),
    sf.FeatureSelector(2, target="number"),
    sf.FeatureSelector(2, method="neighbors"),
    sf.TermSelector(2, strategy="per_label", **TEXT),
    sf.TermClassifier(window=50, **TEXT),
    sf.Alerts(MINUTE, by="key", **TEXT),
]
for memory in ({}, {"window": MINUTE}, {"half_life": 50}):
    for choice in ({"k": 2}, {"k": 2, "strategy": "diverse"}, {"k": "auto"}):
        MODELS += [sf.TermSelector(**choice, **memory, **TEXT), sf.FeatureSelector(**choice, **memory)]


def teach(model, rows, times, in_batch):
    label = [[i % 2 for i in rows]] if model._traits.needs_label else []
    X = [{"text": f"w{i % 17} v{i % 5}", "key": i % 3, "size": i % 7 / 2} for i in rows]
    if in_batch:
        model.learn_many(X, *label, t=times)
        return
    for x, t, *y in zip(X, times, *label, strict=True):
        model.learn_one(x, *y, t=t)
    if hasattr(model, "transform_one"):
        model.transform_one(X[0])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("blank", MODELS, ids=lambda model: " ".join(repr(model).split())[:60])
def test_a_state_saved_after_ctrl_c_opens(blank, tmp_path):
    rng, before = random.Random(0), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for trial in range(12):
            if trial % 4 == 0:
                model, starts = blank.clone(), itertools.count(step=20)
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.0005, 0.005))
                for start in starts:
                    rows = range(start, start + 20)
                    teach(model, rows, list(rows), in_batch=trial % 3 == 0)
            model.save(tmp_path / "state")
            loaded = sf.load(tmp_path / "state")
            assert loaded.n == pytest.approx(model.n)
            model = loaded
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
