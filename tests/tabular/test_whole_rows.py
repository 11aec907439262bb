"""A row is learned whole or not at all, and a selection does not depend on when it was asked for."""

import datetime as dt
import pickle
import random
import signal

import pandas as pd
import pytest

import streamfeat as sf

SETTINGS = [
    {},
    {"method": "neighbors", "max_samples": 30},
    {"method": "neighbors", "window": 40},
    {"window": 40},
    {"method": "bins"},
    {"method": "bins", "window": 700},
    {"half_life": 20},
    {"half_life": dt.timedelta(seconds=300), "target": "number"},
]


def events(n, seed=0):
    """Which features tell the label changes every 400 rows, and some labels and values are rare."""
    rng = random.Random(seed)
    for i in range(n):
        y = rng.choice([0, 0, 1, 1, 1, 2 + i // 300 % 3]) if i % 7 == 0 else rng.randrange(2)
        tells = [(j + i // 400) % 6 < 2 for j in range(6)]
        row = {f"n{j}": rng.gauss(3 * y * tells[j]) for j in range(6) if rng.random() < 0.95}
        row |= {f"c{j}": str(y if tells[j] and rng.random() < 0.8 else rng.randrange(9)) for j in range(3)}
        row["many"] = str(2 * rng.randrange(60) + (y if tells[4] else rng.randrange(2)))
        row["far"] = rng.uniform(-90, 90) if i % 3 == 0 else 40 + rng.gauss(4 * y * tells[2]) / 99
        yield row, y, {"w": rng.choice([1, 1, 0.3, 5]), "t": i}


def seen(model):
    return dict(model.top_k(99)) | {"n": model.n}


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_selection_after_every_row_is_that_of_a_full_scan(settings):
    asked, quiet = sf.FeatureSelector(2, **settings), sf.FeatureSelector(2, **settings)
    for i, (x, y, more) in enumerate(events(2600)):
        for model in (asked, quiet):
            model.learn_one(x, y, **more)
        ranking = asked.top_k()
        if i % 13 == 12:
            scores = {name: asked.score(name) for name in asked._kinds()}
            assert ranking == sf.Ranking._of(scores, 2)
    assert dict(asked.top_k(99)) == pytest.approx(dict(quiet.top_k(99)), abs=1e-13)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_memory_errors(settings):
    capi = pytest.importorskip("_testcapi")
    model, clean, n_failures = sf.FeatureSelector(**settings), sf.FeatureSelector(**settings), 0
    for i, (x, y, more) in enumerate(events(900)):
        x[f"new {i // 50}"], w, t, learn = i / 7, more["w"], more["t"], model.learn_one
        for allowed in range(i % 2, 1000, 2):
            calls = model._stream.n_calls
            try:
                capi.set_nomemory(allowed, allowed + 1)
                try:
                    learn(x, y, w=w, t=t)
                finally:
                    capi.remove_mem_hooks()
            except MemoryError:
                n_failures += 1
            if model._stream.n_calls > calls:
                break
        clean.learn_one(x, y, **more)
    assert n_failures > 100
    assert seen(pickle.loads(pickle.dumps(model))) == pytest.approx(seen(clean), abs=1e-12)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("make", [list, pd.DataFrame])
@pytest.mark.parametrize("settings", [{}, {"window": 50}, {"half_life": 50}], ids=str)
def test_ctrl_c(settings, make):
    """Every row has every feature, so a copy of the label must keep all of the label's entropy."""
    y = [i % 3 == 0 for i in range(3000)]
    X, before = (
        make([dict.fromkeys("abcdef", label) for label in y]),
        signal.signal(signal.SIGALRM, signal.default_int_handler),
    )
    model = sf.FeatureSelector(**settings)
    model.learn_many(X, y)
    try:
        for step in range(10):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.001 + step / 7000)
                while True:
                    model.learn_many(X, y)
            assert len({score for _, score in pickle.loads(pickle.dumps(model)).top_k()}) == 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_a_key_that_calls_back_is_refused():
    class Nosy(str):
        def __hash__(self):
            return len(model.top_k())

    model = sf.FeatureSelector()
    with pytest.raises(RuntimeError, match="inside one of its own calls"):
        model.learn_one({"x": 1.0, "word": Nosy()}, "a")
    assert (model.n, model._kinds()) == (0, {})


def test_the_limit_on_features():
    model = sf.FeatureSelector()
    with pytest.raises(ValueError, match="1,000,001 features passes the limit of 1,000,000"):
        model.learn_one(dict.fromkeys(range(1_000_001), 1.0), "a")
    assert model.n == 0


@pytest.mark.parametrize(
    "settings", [{"window": 30}, {"window": 30, "method": "bins"}, {"half_life": 2}, {"w": 0}], ids=str
)
def test_ever_new_names_values_and_labels_take_bounded_memory(settings):
    w = settings.pop("w", 1)
    model, sizes = sf.FeatureSelector(**settings), []
    for i in range(12_000):
        model.learn_one({f"name {i}": 1.5, "id": f"u{i}", "x": float(i)}, i, w=w)
        if i % 100 == 0:
            sizes.append(model._bytes_held())
    assert max(sizes[60:]) < 1.3 * max(sizes[:60])
