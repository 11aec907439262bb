import datetime as dt
import decimal
import math
import os
import pickle
import random
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from river import compose, datasets, evaluate, linear_model, metrics, preprocessing
from scipy.stats import entropy
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)


def learned(rows, labels, **options):
    selector = sf.FeatureSelector(**options)
    selector.learn_many(rows, labels)
    return selector


def table(n, seed=0):
    rng = random.Random(seed)
    labels = rng.choices("abc", k=n)
    rows = [
        {
            "size": rng.gauss(ord(y)),
            "noise": rng.random(),
            "colour": y if rng.random() < 0.3 else rng.choice("abcd"),
            "flag": rng.random() < 0.5,
            "sometimes": rng.gauss(ord(y)) if rng.random() < (0.9 if y == "a" else 0.4) else None,
        }
        for y in labels
    ]
    return rows, labels


def counted_score(name, events):
    """With absence as one more value, the chain rule makes the two-part score a plain MI."""
    values = pd.Series([str(x.get(name)) for x, *_ in events])
    labels = pd.Series([y for _, y, *_ in events])
    cells = pd.crosstab(values, labels, [w for _, _, w, _ in events], aggfunc="sum").fillna(0).to_numpy()
    return entropy(cells.sum(0)) + entropy(cells.sum(1)) - entropy(cells.ravel())


def test_mixed_features_equal_scikit_learn():
    rows, labels = table(400)
    selector, frame, y = learned(rows, labels, method="neighbors"), pd.DataFrame(rows), np.array(labels)
    there = frame["sometimes"].notna()
    expected = {name: mutual_info_score(frame[name], y) for name in ("colour", "flag")}
    expected |= {name: mutual_info_classif(frame[[name]], y, random_state=0)[0] for name in ("size", "noise")}
    given_there = mutual_info_classif(frame.loc[there, ["sometimes"]], y[there], random_state=0)[0]
    expected["sometimes"] = mutual_info_score(there, y) + there.mean() * given_there
    assert dict(selector.top_k()) == pytest.approx(expected, abs=1e-9)
    assert [name for name, _ in selector.top_k(3)] == sorted(expected, key=expected.get, reverse=True)[:3]
    assert (selector.score("unseen"), selector.n, selector.labels) == (0, 400, ["a", "b", "c"])


EVENTS = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from("pq"), st.sampled_from(["u", "v", "w", None])),
        st.sampled_from(["a", "b", "c", None]),
        st.sampled_from([1, 1, 0, 0.1, 7]),
        st.integers(0, 12),
    ),
    min_size=5,
    max_size=14,
)


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(EVENTS, st.sampled_from([None, 1, 4, SECOND, 5 * SECOND]))
def test_counted_scores_equal_brute_force_after_every_row(events, window):
    selector, held, now, late = sf.FeatureSelector(window=window), [], 0, 0
    for x, y, w, t in events:
        selector.learn_one(x, y, w=w, t=t)
        selector = pickle.loads(pickle.dumps(selector)) if t % 3 == 0 else selector
        if y is not None:
            held.append((x, y, w, t))
            if isinstance(window, dt.timedelta):
                now = max(now, t)
                late += t <= now - window.seconds
                held = [event for event in held if event[3] > now - window.seconds]
            elif window:
                held = held[-window:]
        weighed = [event for event in held if event[2]]
        names = {name for x, *_ in weighed for name, value in x.items() if value}
        ranked = names if len({y for _, y, *_ in weighed}) > 1 else ()
        expected = {name: counted_score(name, weighed) for name in ranked}
        assert dict(selector.top_k()) == pytest.approx(expected, abs=1e-12)
        assert (selector.n, selector.n_late) == (pytest.approx(sum(event[2] for event in held)), late)


def test_a_time_window_scores_numbers_over_exactly_its_rows():
    rng, selector, events = np.random.default_rng(0), sf.FeatureSelector(window=100 * SECOND), []
    for i in range(600):
        y = int(rng.integers(2))
        events.append((rng.normal(2 * y), y, i // 2 - int(rng.integers(30))))
        selector.learn_one({"x": events[-1][0]}, y, t=events[-1][2])
        selector.top_k()
    selector.advance(330)
    selector.advance(0)
    x, y, _ = map(np.array, zip(*(event for event in events if event[2] > 230), strict=True))
    assert selector.score("x") == pytest.approx(mutual_info_classif(x[:, None], y)[0], abs=1e-9)


@pytest.mark.parametrize("options", [{"max_samples": 40, "seed": 3}, {"window": 40, "n_neighbors": 2}])
def test_a_number_scores_as_the_statistic_does(options):
    rows, labels = table(200)
    info = sf.KNNMutualInfo(**options)
    for row, y in zip(rows, labels, strict=True):
        info.update(round(row["size"]), y)
    selector = learned([{"x": round(row["size"])} for row in rows], labels, method="neighbors", **options)
    assert selector.score("x") == info.get() > 0


def test_no_score_passes_the_entropy_of_weighted_labels():
    selector = sf.FeatureSelector(method="neighbors")
    for i in range(100):
        selector.learn_one({"x": i % 2 + i / 1000}, i % 2, w=1000 if i % 2 else 1)
    assert selector.score("x") == pytest.approx(entropy([1, 1000]))


def test_what_leaves_the_window_frees_its_memory():
    selector = sf.FeatureSelector(window=10 * SECOND)
    empty = selector._raw_memory_usage
    for i in range(3000):
        selector.learn_one({f"once {i}": "x", "number": i / 7, "flag": i % 3 == 0}, i % 2, t=i / 1000)
    selector.top_k()
    selector.learn_one({"number": 1.0, "flag": True}, 0, t=12.9985)
    assert selector.n == 2
    assert selector._raw_memory_usage < empty + 20_000
    selector.advance(dt.datetime(2020, 1, 1))
    selector.learn_one({"number": "now a word"}, 0, t=dt.datetime(2020, 1, 1))
    assert selector.n == 1


def test_discrete_and_the_first_value_decide_the_kind():
    values, labels = [0, 1, 2, 2, 1, 0, 0, 1], "abbbaaab"
    counted = mutual_info_score(values, list(labels))
    rows = [{"x": value, 7: value} for value in values]
    for discrete in (True, {"x"}, ["x", 7]):
        assert learned(rows, list(labels), discrete=discrete).score("x") == pytest.approx(counted)
    by_neighbours = learned(rows, list(labels), discrete=["x"]).score(7)
    assert by_neighbours != pytest.approx(counted)
    for kind in (np.int8, np.float32, decimal.Decimal):
        assert learned([{"x": kind(value)} for value in values], list(labels)).score("x") == by_neighbours
    mixed = [{"x": value or "none"} for value in values]
    assert learned(mixed, list(labels)).score("x") == pytest.approx(counted)


def test_a_transform_keeps_the_top_k_unchanged():
    rows, labels = table(300)
    selector = sf.FeatureSelector(k=1)
    selector.learn_one(rows[0], "a")
    assert (selector.top_k(), selector.transform_one(rows[1])) == ([], rows[1])
    selector.learn_many(rows, labels)
    assert selector.transform_one(rows[1]) == {"size": rows[1]["size"]}
    selector.mutate({"k": 3})
    assert list(selector.transform_one(rows[1])) == ["size", "colour", "sometimes"]
    with pytest.raises(ValueError, match="not a mutable"):
        selector.mutate({"seed": 1})


def test_equal_columns_tie_by_name():
    rows = [dict.fromkeys("cab", i % 5) for i in range(50)]
    assert [name for name, _ in learned(rows, [i % 5 < 2 for i in range(50)]).top_k()] == ["a", "b", "c"]


@pytest.mark.filterwarnings("ignore:.*labels are categories")
def test_the_label_limit():
    selector = learned([{}] * 10_000, range(10_000))
    for call in (lambda: selector.learn_one({"x": 1}, -1), lambda: selector.merge(learned([{}], [-1]))):
        with pytest.raises(ValueError, match="10,000 labels"):
            call()
    selector.learn_one({}, 5)
    assert (selector.n, selector.top_k()) == (10_001, [])


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        ({"x": {"new": 1, "size": "large"}}, TypeError, "'size' has held numbers, but got 'large'"),
        ({"x": {"new": 1, "size": math.inf}}, ValueError, "'size' must be finite"),
        ({"x": {"size": 1, "new": 10**400}}, ValueError, "'new' must be finite"),
        ({"x": {"size": 1, "colour": ["red"]}}, TypeError, "'colour' must be hashable"),
        ({"x": "some text"}, TypeError, "x must be a dict"),
        ({"y": ["a"]}, TypeError, "label must be hashable"),
        ({"w": -1}, ValueError, "w must be"),
        ({"t": None}, ValueError, "t is missing"),
        ({"t": "noon"}, TypeError, "t must be"),
    ],
)
def test_a_call_that_raises_changes_nothing(bad, error, cause):
    selector = sf.FeatureSelector(window=SECOND)
    selector.learn_many(*table(10), t=0)
    before = pickle.dumps(selector)
    with pytest.raises(error, match=cause):
        selector.learn_one(**{"x": {"size": 1}, "y": "new", "t": 99} | bad)
    for missing in (None, math.nan, pd.NA):
        selector.learn_one({"size": 1}, missing, t=99)
    assert pickle.dumps(selector) == before


@pytest.mark.parametrize(
    "options",
    [{"k": 0}, {"discrete": "x"}, {"discrete": False}, {"discrete": [True, False]}, {"window": 1.5}],
)
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        sf.FeatureSelector(**options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "knn"}, "method must be one of 'auto', 'bins', 'neighbors', got 'knn'"),
        ({"target": "regression"}, "target must be one of 'category', 'number'"),
        ({"method": "neighbors", "half_life": 9}, "'neighbors' cannot weigh rows by half_life"),
        ({"method": "neighbors", "target": "number"}, "'neighbors' needs labels that are categories"),
        ({"window": 9, "half_life": 9}, "window or half_life, not both"),
        ({"strategy": "diverse", "k": "auto"}, "'diverse' has nothing to choose"),
        ({"false_discovery_rate": 1}, "false_discovery_rate must lie"),
        ({"strategy": "per_label"}, "'per_label' ranks terms only"),
        ({"strategy": "diverse", "k": 5001}, "at most 5,000"),
    ],
)
def test_settings_that_make_no_sense_are_refused_by_name(options, cause):
    with pytest.raises(ValueError, match=cause):
        sf.FeatureSelector(**options)


@pytest.mark.parametrize("target", ["category", "number"])
def test_a_diverse_set_leaves_out_copies_also_when_merged_saved_and_frozen(target, tmp_path):
    rng = np.random.default_rng(0)
    strong, weak, noise = rng.normal(size=(3, 1500))
    frame = pd.DataFrame({"strong": strong, "copy": strong + noise / 20, "weak": weak, "noise": noise})
    y = 2 * strong + weak if target == "number" else 2 * strong + weak > 0
    assert dict(learned(frame, y, k=2, target=target).top_k()).keys() == {"strong", "copy"}
    selector = learned(frame[:700], y[:700], k=2, target=target, strategy="diverse")
    selector.merge(learned(frame[700:].to_dict("records"), y[700:], k=2, target=target, strategy="diverse"))
    selector.save(tmp_path / "state")
    assert sf.load(tmp_path / "state").top_k() == selector.top_k()
    assert set(selector.freeze().transform_many(frame)) in ({"strong", "weak"}, {"copy", "weak"})


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_frames_equal_the_loop_and_keep_their_columns(make):
    rows, labels = table(300)
    selector = learned(make(rows), pd.Series(labels), k=3)
    assert selector.top_k(5) == learned(rows, labels).top_k(5)
    kept = [{name: row[name] for name in ("size", "colour", "sometimes")} for row in rows]
    assert selector.transform_many(make(rows)).equals(make(kept))
    assert selector.transform_many(rows) == kept


def test_batches_keep_the_index_and_locate_a_bad_row():
    selector = learned(*table(50))
    assert list(selector.transform_many(pd.DataFrame({0: [1, 2]}, index=[5, 9])).index) == [5, 9]
    with pytest.raises(TypeError, match="row 1: feature 'size'"):
        selector.learn_many([{"size": 1}, {"size": "?"}], ["a", "b"])
    assert selector.n == 51


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(EVENTS, st.sampled_from([None, 5 * SECOND]))
def test_merging_equals_one_stream(events, window):
    whole, merged, *parts = (sf.FeatureSelector(window=window) for _ in range(5))
    for i, (x, y, w, t) in enumerate(events):
        for selector in (whole, parts[i % 3]):
            selector.learn_one(x, y, w=w, t=t)
    before = pickle.dumps(parts)
    for part in parts:
        merged.merge(part)
    for selector in (whole, merged):
        selector.learn_one({"p": "u"}, "a", t=11)
    assert (pickle.loads(pickle.dumps(merged)).top_k(), merged.n) == (whole.top_k(), whole.n)
    assert pickle.dumps(parts) == before
    merged.merge(merged)
    assert merged.n == 2 * whole.n


def test_what_cannot_merge_is_refused_whole():
    counted = learned([{"colour": "red"}], ["a"], method="neighbors")
    sampled = learned(*table(5), method="neighbors")
    before = pickle.dumps(counted)
    for left, right, cause in [
        (counted, sampled, "'size' is scored by neighbours"),
        (sampled, counted, "'size' is scored by neighbours"),
        (
            learned([{"colour": "red"}], ["a"]),
            learned([{"new": "x", "colour": 0.5}], ["b"]),
            "'colour' has held numbers on one side",
        ),
        (counted, sf.FeatureSelector(max_samples=1000), "different settings"),
        (sf.FeatureSelector(half_life=5), sf.FeatureSelector(half_life=5), "counts documents"),
        (counted, sf.FeatureSelector(discrete=True), "different settings"),
        (sf.FeatureSelector(window=5), sf.FeatureSelector(window=5), "counts documents"),
    ]:
        with pytest.raises(ValueError, match=cause):
            left.merge(right)
    assert pickle.dumps(counted) == before
    with pytest.raises(ValueError, match="advance needs event time"):
        counted.advance(0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # most rows are late
@pytest.mark.parametrize("method", ["auto", "neighbors"])
@pytest.mark.parametrize("options", [{"max_samples": 15}, {"window": 25}, {"window": 12 * SECOND}])
def test_a_loaded_selector_carries_on_exactly(options, method, tmp_path):
    rng, (rows, labels) = random.Random(0), table(120)
    selector = sf.FeatureSelector(discrete={"flag", 1}, seed=9, method=method, **options)
    for i, (row, y) in enumerate(zip(rows, labels, strict=True)):
        if i % 50 == 0:
            selector.save(tmp_path / "state")
            twin = sf.load(tmp_path / "state")
        w, t = rng.random(), i // 2 - rng.randrange(15)
        for each in (selector, twin):
            each.learn_one(row | {"tied": round(row["size"])}, y, w=w, t=t)
        assert dict(twin.top_k()) == pytest.approx(dict(selector.top_k()), abs=1e-13)
        assert (twin.n, twin.n_late) == (selector.n, selector.n_late)
    assert repr(twin) == repr(selector)


def test_in_pipelines_and_unions():
    def model(first):
        return first | preprocessing.StandardScaler() | linear_model.LogisticRegression()

    selector = sf.FeatureSelector(k=3)
    pipeline = model(selector)
    assert (
        evaluate.progressive_val_score(datasets.Phishing().take(400), pipeline, metrics.Accuracy()).get()
        > 0.8
    )
    x, _ = next(iter(datasets.Phishing()))
    shown = pipeline.debug_one(x).split("1. FeatureSelector")[1].split("2. StandardScaler")[0]
    assert {name for name in x if name in shown} == dict(selector.top_k()).keys()

    union = sf.FeatureSelector(k=1) + compose.Select("flag")
    rows, labels = table(200)
    union.learn_many(pd.DataFrame(rows[:100]), pd.Series(labels[:100]))
    for row, y in zip(rows[100:], labels[100:], strict=True):
        union.learn_one(row, y)
    assert union.transform_one(rows[0]).keys() == {"size", "flag"}


def test_one_thread_learns_while_others_read():
    selector, (rows, labels) = sf.FeatureSelector(window=30), table(1500)
    learner = threading.Thread(target=selector.learn_many, args=(rows, labels))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        learner.start()
        while learner.is_alive():
            assert all(0 <= score <= math.log(3) + 1e-12 for _, score in selector.top_k())
            assert pickle.loads(pickle.dumps(selector)).n <= 30
    finally:
        sys.setswitchinterval(interval)
        learner.join()
    assert selector.top_k() == learned(rows, labels, window=30).top_k()


def test_no_result_depends_on_the_hash_seed():
    code = """
import streamfeat
selector = streamfeat.FeatureSelector(discrete={"p", "q", "r"}, max_samples=20)
for i in range(99):
    selector.learn_one({name: i % (3 + ord(name) % 5) for name in set("pqrst")}, "abc"[i % 3])
print(list(selector.top_k()), repr(selector))
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": value})
        for value in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("kind", [sf.FeatureSelector, sf.TermSelector])
def test_a_continuous_label_is_named_once(kind):
    selector = kind()
    selector.learn_many([{"size": size} for size in range(200)], [3.5 * size for size in range(200)])
    with pytest.warns(UserWarning, match="200 labels in 200 rows.* into bins") as caught:
        assert selector.top_k() == selector.top_k()
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert ('target="number"' in str(caught[0].message)) == (kind is sf.FeatureSelector)


def test_a_numpy_span_of_time_is_refused_by_its_feature():
    with pytest.raises(TypeError, match="feature 'wait' must be a number"):
        sf.FeatureSelector().learn_one({"wait": np.timedelta64(3, "s")}, 1)
