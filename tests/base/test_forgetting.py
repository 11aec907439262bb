import datetime as dt
import random
import warnings
import zoneinfo

import brute_force
import numpy as np
import pandas as pd
import pytest
from brute_force import Document, learned
from text_estimators import KINDS, summary, taught, teach

import streamfeat as sf

MINUTE = dt.timedelta(minutes=1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("window", [60, MINUTE])
def test_a_window_equals_learning_only_its_documents(kind, window, texts, labels):
    expected = summary(taught(kind(), texts[-60:], labels[-60:]))
    assert summary(taught(kind(window=window), texts, labels)) == pytest.approx(expected)


def test_the_edge_of_a_window_and_late_events():
    model = sf.TFIDF(window=MINUTE)
    for term, t in [("first", 100), ("equal", 100), ("edge", 40), ("inside", 40.000001)]:
        model.learn_one(term, t=t)
    assert (model.n, model.n_late, model.df("edge"), model.df("inside")) == (3, 1, 0, 1)
    model.advance(0)
    model.advance(159.999999)
    assert model.n == 2
    model.advance(160)
    assert (model.n, model.n_terms, model.top_k()) == (0, 0, [])


@pytest.mark.parametrize(
    "t",
    [
        60,
        np.int64(60),
        dt.datetime(1970, 1, 1, 0, 1),
        dt.datetime(1970, 1, 1, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=1))),
        pd.Timestamp("1970-01-01T00:01Z"),
        np.datetime64("1970-01-01T00:01:00.000000000"),
    ],
)
def test_spellings_of_one_moment(t):
    model = teach(sf.TFIDF(half_life=MINUTE), "aa", t=0)
    model.advance(t)
    assert model.df("aa") == pytest.approx(0.5)


def test_the_hour_that_a_clock_change_repeats():
    twice = dt.datetime(2021, 10, 31, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
    model = teach(sf.TFIDF(half_life=60 * MINUTE), "aa", t=twice)
    model.advance(twice.replace(fold=1))
    assert model.n == pytest.approx(0.5)


def test_advance_needs_event_time():
    with pytest.raises(ValueError, match="timedelta"):
        sf.TFIDF(window=10).advance(5)


def test_decay_neither_overflows_nor_keeps_what_has_faded():
    model = learned(sf.TFIDF(half_life=1), [["always", i] for i in range(4000)])
    assert (model.n, model.df("always"), model.df(3998)) == pytest.approx((2, 2, 0.5))
    assert model.n_terms < 45


@pytest.mark.parametrize("kind", KINDS)
def test_a_stream_carries_on_after_a_very_long_silence(kind, texts, labels):
    model = taught(kind(half_life=MINUTE), texts[:50], labels[:50])
    model.advance(10**9)
    assert (model.n, model.n_terms, model.top_k()) == (0, 0, [])
    fresh, resumed = (taught(m, texts[50:99], labels[50:99], 10**9) for m in (model.clone(), model))
    assert summary(resumed) == pytest.approx(summary(fresh))


def test_a_huge_weight_leaves_a_window_without_a_trace():
    model = sf.TFIDF(window=3)
    model.learn_many(["aa"] * 5, w=[1e90, 1e45, 0.1, 0.2, 0.3])
    assert model.df("aa") == pytest.approx(0.6, rel=1e-15)


@pytest.mark.parametrize("kind", KINDS)
def test_what_leaves_a_window_frees_its_memory(kind):
    model = teach(kind(window=1), [f"burst{i}" for i in range(100_000)])
    peak = model._raw_memory_usage
    assert peak > 3_000_000
    assert teach(model, "aa bb")._raw_memory_usage < peak / 50


def zipf_documents(n):
    rng = random.Random(0)
    return [[f"w{int(rng.paretovariate(0.4))}" for _ in range(8)] for _ in range(n)]


@pytest.mark.parametrize("half_life", [None, dt.timedelta(seconds=300)])
@pytest.mark.parametrize("cap", [1, 9, 120])
def test_capped_counts_fall_short_by_at_most_the_bound(cap, half_life):
    documents = [Document(tokens, t % 3, time=t) for t, tokens in enumerate(zipf_documents(900))]
    held = brute_force.remembered(documents, 899, half_life=half_life and 300)
    df, pairs = brute_force.weights_by(held, lambda d: set(d.tokens)), brute_force.pair_table(held)[0]
    for model, true, count, size in [
        (sf.TFIDF(max_terms=cap, half_life=half_life), df, sf.TFIDF.df, "n_terms"),
        (sf.TermSelector(max_terms=cap, half_life=half_life), df, sf.TermSelector.count, "n_terms"),
        (sf.Cooccurrence(max_pairs=cap, half_life=half_life), pairs, lambda m, p: m.count(*p), "n_pairs"),
    ]:
        shard = model.clone()
        for document in documents:
            teach(shard if document.time % 4 else model, document.tokens, document.label, t=document.time)
        model.merge(shard)
        model._check()
        assert getattr(model, size) <= cap
        assert model.n == pytest.approx(sum(document.weight for document in held))
        assert all(-1e-9 <= true[key] - count(model, key) <= model.error_bound + 1e-9 for key in true)
        assert model.error_bound <= 4 * sum(true.values()) / cap


def test_the_bound_is_zero_until_something_is_evicted():
    model = teach(sf.TFIDF(max_terms=3), "aa bb cc")
    assert (model.n_terms, model.error_bound) == (3, 0)
    assert teach(model, "aa dd").error_bound == 1


def test_a_frequent_term_that_comes_late_gets_in():
    model = learned(sf.TFIDF(max_terms=8), [list("abcdefgh")] * 20 + [["late", i] for i in range(200)])
    assert model.df("late") > 150


@pytest.mark.parametrize(
    "model",
    [sf.TFIDF(max_terms=50), sf.TermSelector(max_terms=50), sf.Cooccurrence(max_pairs=50, measure="mi")],
    ids=type,
)
def test_a_cap_bounds_names_and_indexes_too(model):
    sizes = []
    for i in range(6000):
        teach(model, [f"a name that is too long to be held inline {i} {j}" for j in range(4)], i % 2).top_k()
        if i in (1000, 5999):
            sizes.append(model._raw_memory_usage)
    assert sizes[1] < 1.2 * sizes[0]


def test_npmi_stays_in_range_under_a_cap_and_warns_once():
    model = learned(sf.Cooccurrence(max_pairs=30, measure="npmi", min_count=1), zipf_documents(500))
    with pytest.warns(RuntimeWarning, match="min_count"):
        assert all(-1 <= score <= 1 for _, score in model.top_k())
    with warnings.catch_warnings(action="error"):
        model.top_k()


@pytest.mark.parametrize("count", [6, 7, 10, 20])
def test_a_decayed_count_that_equals_a_filter_passes(count):
    week = {"half_life": dt.timedelta(days=7)}
    for day in range(1, 50):
        tfidf = sf.TFIDF(min_df=count, max_df=count, **week)
        pairs, selector = sf.Cooccurrence(min_count=count, **week), sf.TermSelector(min_df=count, **week)
        for model in (tfidf, pairs, selector):
            teach(model, "aa bb", "old", t=0)
            for _ in range(count):
                teach(model, "new york", "new", t=day * 86400)
        assert list(dict(pairs.top_k())) == [("new", "york")]
        for terms in (tfidf.top_k(), tfidf.transform_one("new york"), selector.top_k()):
            assert list(dict(terms)) == ["new", "york"]
