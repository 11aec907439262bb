import copy
import datetime as dt
import pickle
import random
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import feature_extraction, naive_bayes

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)
INNER = [
    sf.TFIDF(on="text"),
    sf.TFIDF(on="text", window=7),
    sf.HashingTFIDF(16, on="text", half_life=20 * SECOND),
    sf.Cooccurrence(on="text", min_count=1, window=50 * SECOND),
    sf.TermSelector(3, on="text", window=50 * SECOND),
    sf.TermSelector(2, on="text", strategy="diverse", stop_words=["w1"], half_life=50 * SECOND),
    sf.BM25(0.5, on="text", k=3, ngram_range=(1, 2)),
    sf.Trending(on="text", recent=20 * SECOND, window=90 * SECOND),
    sf.FeatureSelector(1, window=50 * SECOND),
]
each_inner = pytest.mark.parametrize("inner", INNER, ids=str)


def events(inner, n=200):
    """Each is (x without the key, key, label, weight, time); some come late."""
    rng = random.Random(0)
    for i in range(n):
        y, words = rng.randrange(2), rng.choices(range(9), k=3)
        x = {"text": " ".join(f"w{word + y}" for word in words)}
        if inner._traits.takes == "rows":
            x = {"near": f"v{y + words[0] // 6}", "far": f"v{words[1] // 3}"}
        yield x, rng.choice(["a", 2, ("c", 3)]), y, rng.choice([1, 2.5]), i - rng.choice([0, 0, 9, 70])


def taught(model, inner, part=slice(None)):
    for x, key, y, w, t in list(events(inner))[part]:
        model.learn_one(x | {"key": key}, y, w=w, t=t)
    return model


def seen(model):
    return {
        f"{key} {name}": value for key in model for name, value in [("n", model[key].n), *model[key].top_k()]
    }


@each_inner
def test_each_key_gets_what_its_own_estimator_would_on_the_shared_clock(inner):
    model, own, now = taught(sf.PerKey(inner, by="key"), inner), {}, -1000
    for x, key, y, w, t in events(inner):
        now = max(now, t)
        estimator = own.setdefault(key, inner.clone())
        if inner._traits.needs_time:
            estimator.advance(now)
        estimator.learn_one(x, *[y] * inner._supervised, w=w, t=t)
    for estimator in own.values() if inner._traits.needs_time else ():
        estimator.advance(now)
    assert model.keys() == [("c", 3), 2, "a"]
    assert seen(model) == pytest.approx(seen(own))
    assert (model.n, model.n_late) == pytest.approx(
        [sum(getattr(estimator, name) for estimator in own.values()) for name in ("n", "n_late")]
    )
    assert model.transform_one(x | {"key": key}) == pytest.approx(own[key].transform_one(x))
    assert model.transform_one(x | {"key": "new"}) == pytest.approx(inner.transform_one(x))
    assert "new" not in model
    assert inner.n == model.estimator.n == 0


@each_inner
def test_saved_and_copied_it_carries_on(inner, tmp_path):
    model = taught(sf.PerKey(inner, by="key", max_keys=2), inner, slice(120))
    model.save(tmp_path / "state")
    twins = [sf.load(tmp_path / "state"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    taught(model, inner, slice(120, None))
    for twin in twins:
        taught(twin, inner, slice(120, None))._check()
        assert (repr(twin), twin.n_dropped, twin.n_late) == (repr(model), model.n_dropped, model.n_late)
        assert seen(twin) == pytest.approx(seen(model))


@pytest.mark.parametrize("inner", [inner for inner in INNER if not inner._traits.merge_obstacle], ids=str)
def test_merged_parts_equal_one_pass(inner):
    model = sf.PerKey(inner, by="key")
    first, second = (taught(model.clone(), inner, part) for part in (slice(170, None), slice(170)))
    before = seen(second)
    first.merge(second)
    first._check()
    assert seen(first) == pytest.approx(seen(taught(model, inner)))
    first.learn_one(next(events(inner))[0] | {"key": "a"}, 0, t=199)
    assert seen(second) == before


@pytest.mark.parametrize(("window", "max_keys"), [(None, 6), (12, 6), (None, 150), (200, 150)])
def test_keys_are_dropped_as_a_plain_list_would_drop_them(window, max_keys):
    rng, last, now, n_dropped = random.Random(0), {}, 0, 0
    model = sf.PerKey(sf.TFIDF(window=window and window * SECOND), by="key", max_keys=max_keys)
    for serial in range(1500):
        key = int(rng.expovariate(1.2 / max_keys))
        t = now + rng.choice([0, 1, 1, 2, -3, -20]) if window else 0
        model.learn_one({"key": key, "word": 1}, t=t)
        now = max(now, t)
        last[key] = max(last.get(key, (t, serial)), (t, serial))
        last = {key: stamp for key, stamp in last.items() if not window or stamp[0] > now - window}
        if len(last) > max_keys:
            del last[min(last, key=last.get)]
            n_dropped += 1
        assert (set(model), model.n_dropped) == (set(last), n_dropped)
    assert n_dropped > 10


def test_moving_the_clock_visits_no_key():
    moved = []

    class Watched(sf.TFIDF):
        def advance(self, t):
            moved.append(self.n)
            super().advance(t)

    model = sf.PerKey(Watched(window=5000 * SECOND), by="key")
    for key in range(1000):
        model.learn_one({"key": key, "word": 1}, t=key)
    model.advance(5499)
    assert (len(model.keys()), any(moved)) == (500, False)
    assert (model[700].n, sum(moved)) == (1, 1)


@pytest.mark.parametrize(
    ("x", "keywords", "message"),
    [
        ({"text": "aa"}, {}, "by='key', but the event has no key"),
        ({"text": "aa", "key": None}, {}, "has no key"),
        ({"text": "aa", "key": float("nan")}, {}, "has no key"),
        ({"text": "aa", "key": ["a"]}, {}, "must be hashable"),
        ("aa", {}, "needs a dict"),
        ({"key": "new"}, {}, "on='text'"),
        ({"text": 5, "key": "new"}, {}, "a document is"),
        ({"text": "aa", "key": "new"}, {"w": -1}, "w must be"),
        ({"text": "aa", "key": "new"}, {"t": None}, "t is missing"),
    ],
)
def test_a_bad_event_changes_nothing(x, keywords, message):
    model = sf.PerKey(sf.TFIDF(on="text", window=SECOND), by="key", max_keys=1)
    model.learn_one({"text": "aa", "key": "old"}, t=0)
    with pytest.raises((TypeError, ValueError), match=message):
        model.learn_one(x, **{"t": 100} | keywords)
    assert (model.keys(), model.n, model.n_dropped) == (["old"], 1, 0)


def test_an_event_that_counts_for_nothing_makes_no_key():
    model = sf.PerKey(sf.TermSelector(on="text"), by="key")
    model.learn_one({"text": "aa", "key": 1}, None)
    model.learn_one({"text": "aa", "key": 2}, "spam", w=0)
    with pytest.raises(TypeError, match="TermSelector needs a label"):
        model.learn_one({"text": "aa", "key": 3})
    assert model.keys() == []
    with pytest.raises(KeyError):
        model[1]


@pytest.mark.parametrize(
    ("estimator", "settings", "message"),
    [
        (feature_extraction.BagOfWords(), {}, "must be a streamfeat transformer"),
        (sf.TFIDF, {}, "must be a streamfeat transformer"),
        (sf.MutualInfo(), {}, "must be a streamfeat transformer"),
        (sf.PerKey(sf.TFIDF(), by="other"), {}, "is a PerKey already"),
        (sf.FrozenTerms(["aa"]), {}, "is a frozen selection"),
        (sf.TFIDF(on="key"), {}, "by and on both name"),
        (sf.TFIDF(), {"by": None}, "by must be the name of a field"),
        (sf.TFIDF(), {"max_keys": 0}, "max_keys must be at least 1"),
    ],
)
def test_bad_settings(estimator, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.PerKey(estimator, **{"by": "key"} | settings)


def test_a_merge_that_fails_for_one_key_changes_none():
    ours, theirs = (sf.PerKey(sf.TermSelector(on="text"), by="key") for _ in range(2))
    for model, start in ((ours, 0), (theirs, 6000)):
        model.learn_one({"text": "aa", "key": "fine"}, 0)
        model.learn_many([{"text": "", "key": "full"}] * 6000, range(start, start + 6000))
    with pytest.raises(ValueError, match="more labels than the limit"):
        ours.merge(theirs)
    assert (ours["fine"].n, ours["full"].n) == (1, 6000)


def test_a_matrix_of_marks_is_several_labels_a_row():
    model = sf.PerKey(sf.TermSelector(on="text", multilabel=True), by="key")
    model.learn_many([{"text": "aa", "key": 1}] * 2, pl.DataFrame({"oil": [1, 1], "gold": [0, 1]}))
    assert (model[1].count("aa", "oil"), model[1].count("aa", "gold")) == (2, 1)


def test_mutating_reaches_every_key():
    model = taught(sf.PerKey(sf.TFIDF(on="text"), by="key"), INNER[0])
    model.mutate({"estimator": {"k": 2, "on": "body"}, "by": "shop"})
    model.learn_one({"body": "aa bb cc", "shop": "new"})
    assert [len(model[key].top_k()) for key in model] == [2, 2, 2, 2]
    for change in ({"estimator": {"window": 5}}, {"estimator": sf.TFIDF()}, {"max_keys": 5}):
        with pytest.raises(ValueError, match=r"not a mutable attribute|cannot be replaced"):
            model.mutate(change)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames(frame):
    X = frame({"text": ["aa bb", None, "aa", "cc"], "key": [1, 1, 2, 2], "other": [[1], [2], [3], [4]]})
    model = sf.PerKey(sf.TFIDF(on="text", normalize=False), by="key")
    model.learn_many(X, w=[1, 1, 1, 3])
    assert (model[1].n, model[2].df("cc")) == (2, 3)
    assert model.transform_many(X)["cc"].to_list() == [0, 0, 0, pytest.approx(model[2].idf("cc"))]


@pytest.mark.parametrize("inner", [sf.TFIDF(on="text"), sf.TermSelector(on="text")], ids=str)
def test_in_a_pipeline_each_event_is_learned_once(inner):
    pipeline = sf.PerKey(inner, by="key") | naive_bayes.MultinomialNB()
    for text, label in [("win cash", "spam"), ("late lunch", "ham")] * 5:
        pipeline.learn_one({"text": text, "key": 1}, label)
    assert (pipeline[0][1].n, pipeline.predict_one({"text": "cash", "key": 1})) == (10, "spam")


def test_a_tokenizer_is_handed_back_on_loading(tmp_path):
    model = sf.PerKey(sf.TFIDF(on="text", tokenizer=str.split), by="key")
    model.learn_one({"text": "a b", "key": 1})
    model.save(tmp_path / "state")
    with pytest.raises(sf.StateError, match="tokenizer"):
        sf.load(tmp_path / "state")
    assert sf.load(tmp_path / "state", tokenizer=str.split)[1].df("a") == 1


def test_threads_lose_no_event():
    model, rows = sf.PerKey(sf.TFIDF(), by="key"), [{"key": key, "word": 1} for key in range(500)]
    threads = [threading.Thread(target=model.learn_many, args=(rows,)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {model[key].n for key in range(500)} == {4}


def test_a_key_s_own_settings_change_no_other_key():
    model = sf.PerKey(sf.BM25(on="text"), by="key")
    model.learn_many([{"text": "aa bb", "key": key} for key in (1, 2)])
    model[1].mutate({"on": "body", "k": 1})
    model.learn_many([{"text": "aa cc", "body": "dd", "key": key} for key in (1, 2, 3)])
    assert [(model[key].df("cc"), len(model[key].top_k())) for key in model] == [(0, 1), (1, 3), (1, 2)]


def test_a_subclass_is_made_and_taught_in_its_own_way():
    class Shouting(sf.TFIDF):
        def __init__(self):
            super().__init__(on="text", lowercase=False)
            self.heard = []

        def learn_one(self, x, *, w=1.0, t=None):
            self.heard.append(x["text"])
            super().learn_one({"text": x["text"].upper()}, w=w, t=t)

    model = sf.PerKey(Shouting(), by="key")
    model.learn_many([{"text": "aa", "key": 1}, {"text": "bb", "key": 2}])
    assert (model[1].heard, model[2].heard, model[2].df("BB")) == (["aa"], ["bb"], 1)


def test_a_tokenizer_may_ask_about_the_keys_and_its_failure_locks_nobody_out():
    asked = []

    def tokenizer(text):
        asked.append((model.keys(), model.n))
        return text.split() if text else 1 / 0

    model = sf.PerKey(sf.TFIDF(on="text", tokenizer=tokenizer), by="key")
    model.learn_one({"text": "aa", "key": 1})
    with pytest.raises(ZeroDivisionError):
        model.learn_one({"text": "", "key": 2})
    other = threading.Thread(target=model.learn_one, args=({"text": "bb", "key": 3},), daemon=True)
    other.start()
    other.join(10)
    assert asked == [([], 0), ([1], 1), ([1], 1)]
    assert model.keys() == [1, 3]


def test_a_second_thread_waits_even_after_the_first_has_called_back():
    inside, release, found = threading.Event(), threading.Event(), []

    def tokenizer(text):
        model.keys()
        inside.set()
        release.wait(10)
        return text.split()

    model = sf.PerKey(sf.TFIDF(on="text", tokenizer=tokenizer), by="key")
    writer = threading.Thread(target=model.learn_one, args=({"text": "aa", "key": 1},))
    reader = threading.Thread(target=lambda: found.append(model.keys()))
    writer.start()
    inside.wait(10)
    reader.start()
    reader.join(0.1)
    release.set()
    for thread in (writer, reader):
        thread.join(10)
    assert found == [[1]]


def test_the_key_s_field_can_change():
    model = sf.PerKey(sf.TFIDF(), by="shop")
    model.learn_one({"shop": 1, "till": 2})
    model.mutate({"by": "till"})
    model.learn_one({"shop": 1, "till": 2})
    assert [(model[key].df("shop"), model[key].df("till")) for key in (1, 2)] == [(0, 1), (1, 0)]


def as_columns(inner):
    rows = list(events(inner))
    table = pa.table({"text": [row[0]["text"] for row in rows], "key": [str(row[1]) for row in rows]})
    return table, *([row[column] for row in rows] for column in (2, 3, 4))


@pytest.mark.parametrize("inner", INNER[:-1], ids=str)
@pytest.mark.parametrize("frame", [lambda table: table, pl.from_arrow], ids=["arrow", "polars"])
def test_columns_are_learned_as_their_rows_are(inner, frame):
    table, y, w, t = as_columns(inner)
    batch, loop = sf.PerKey(inner, by="key"), sf.PerKey(inner, by="key")
    batch.learn_many(frame(table), y, w=np.array(w), t=np.array(t))
    loop.learn_many(table.to_pylist(), y, w=w, t=t)
    assert (seen(batch), batch.n_late) == (seen(loop), loop.n_late)
    batch._check()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"key": None}, "no key"),
        ({"t": np.nan}, "not a time"),
        ({"t": 1e11}, "advance"),
        ({"w": -1}, "negative"),
    ],
)
def test_a_bad_row_of_a_table_is_named_and_those_before_it_stay(bad, cause):
    good = {"text": "aa", "key": "a", "w": 1, "t": 0.0}
    table, model = pa.Table.from_pylist([good, good, good | bad, good]), sf.PerKey(INNER[3], by="key")
    with pytest.raises(ValueError, match=cause) as caught:
        model.learn_many(table, w=table["w"], t=table["t"])
    assert (caught.value.row, model.n) == (2, 2)


def test_by_default_no_key_is_dropped():
    model = sf.PerKey(sf.TFIDF(on="text"), by="key")
    model.learn_many(pa.table({"text": ["aa"] * 10_001, "key": range(10_001)}))
    assert (len(model.keys()), model.n_dropped) == (10_001, 0)


def test_each_key_has_its_own_classifier():
    model = sf.PerKey(sf.TermClassifier(on="text"), by="key")
    for key, text, label in [("uk", "chips", "hot"), ("uk", "ice", "cold"), ("us", "chips", "cold")]:
        model.learn_one({"key": key, "text": text}, label)
    assert [model.predict_one({"key": key, "text": "chips"}) for key in ("uk", "us", "fr")] == [
        "hot",
        "cold",
        None,
    ]
