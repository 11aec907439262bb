"""A refused call names its cause and changes nothing."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import pytest
from text_estimators import KINDS, exact_state, teach

import streamfeat as sf

HOUR = dt.timedelta(hours=1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("memory", [{"window": HOUR}, {"half_life": HOUR}])
@pytest.mark.parametrize(
    ("x", "keywords", "error", "cause"),
    [
        (17, {}, TypeError, "got int"),
        (b"bytes", {}, TypeError, "got bytes"),
        ({"a", "set"}, {}, TypeError, "got set"),
        (["new", ["nested"]], {}, TypeError, "hashable, got a list"),
        ({"new": 1, "body": "text"}, {}, TypeError, "on='body'"),
        ({"new": 1, "bad": None}, {}, TypeError, "count of 'bad'"),
        ({"new": 1, "bad": -1}, {}, ValueError, "count of 'bad'"),
        ({"new": 1, "bad": math.nan}, {}, ValueError, "count of 'bad'"),
        ("new words", {"w": -1}, ValueError, "w must be .* got -1"),
        ("new words", {"w": math.nan}, ValueError, "got nan"),
        ("new words", {"w": math.inf}, ValueError, "got inf"),
        ("new words", {"w": 10**400}, ValueError, "at most 1e100"),
        ("new words", {"w": "2"}, TypeError, "w must be a number"),
        ("new words", {"t": None}, ValueError, "t is missing"),
        ("new words", {"t": pd.NaT}, ValueError, "t is missing"),
        ("new words", {"t": "2020-01-01"}, TypeError, "datetime or epoch seconds"),
        ("new words", {"t": math.nan}, ValueError, "t=nan"),
        ("new words", {"t": 1.7e12}, ValueError, "epoch seconds"),
    ],
)
def test_a_bad_document(kind, memory, x, keywords, error, cause):
    model = teach(kind(**memory), "aa bb", t=0)
    before = exact_state(model)
    with pytest.raises(error, match=cause):
        teach(model, x, "new label", **{"t": 10**6} | keywords)
    assert exact_state(model) == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_field(kind):
    with pytest.raises(ValueError, match=r"on='body'.*\['text'\]"):
        teach(kind(on="body"), {"text": "aa"})
    with pytest.raises(TypeError, match="needs a dict"):
        teach(kind(on="body"), "aa")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("x", ["", "?!", [], None, math.nan, np.float32("nan"), pd.NA, "\ud800"])
def test_an_empty_document_counts_and_gives_finite_answers(kind, x):
    model = teach(teach(kind(), x, "a"), x, "b")
    assert (model.n, model.n_terms, model.top_k(), model.transform_one(x)) == (2, 0, [], {})


@pytest.mark.parametrize(
    ("kind", "options", "error", "cause"),
    [
        (sf.TFIDF, {"idf_formula": "bm25"}, ValueError, "'smooth', 'plain'"),
        (sf.TFIDF, {"max_df": 5.0}, ValueError, "pass an int"),
        (sf.TFIDF, {"min_df": 5, "max_df": 2}, ValueError, "above max_df"),
        (sf.TFIDF, {"window": 5, "half_life": 5}, ValueError, "not both"),
        (sf.TFIDF, {"window": 5, "max_terms": 5}, ValueError, "max_terms cannot be combined"),
        (sf.TFIDF, {"window": 0}, ValueError, "window must be positive"),
        (sf.TFIDF, {"window": 2.5}, ValueError, "whole documents"),
        (sf.TFIDF, {"half_life": -HOUR}, ValueError, "half_life must be positive"),
        (sf.TFIDF, {"half_life": "1h"}, TypeError, "timedelta"),
        (sf.HashingTFIDF, {"n_features": 0}, ValueError, "n_features"),
        (sf.TermSelector, {"k": 0}, ValueError, "k must be at least 1"),
        (sf.TermSelector, {"k": True}, TypeError, "k must be an integer"),
        (sf.TermSelector, {"measure": "npmi"}, ValueError, "measure"),
        (sf.Cooccurrence, {"span": 1}, ValueError, "span"),
        (sf.Cooccurrence, {"min_count": math.nan}, ValueError, "min_count"),
        (sf.Cooccurrence, {"max_pairs": 0}, ValueError, "max_pairs"),
    ],
)
def test_a_bad_option(kind, options, error, cause):
    with pytest.raises(error, match=cause):
        kind(**options)


def test_a_bad_mutation():
    model = sf.TermSelector(5)
    with pytest.raises(ValueError, match="measure"):
        model.mutate({"k": 7, "measure": "gini"})
    with pytest.raises(ValueError, match="'window' is not a mutable"):
        model.window = 10
    assert (model.k, model.measure, model.window) == (5, "mi", None)


def test_a_bad_k():
    with pytest.raises(ValueError, match="k must be at least 0"):
        sf.TFIDF().top_k(-1)
    assert len(teach(sf.TFIDF(), "aa bb").top_k(10**30)) == 2


def test_the_limit_on_labels():
    model = sf.TermSelector()
    model.learn_many([""] * 10_000, range(10_000))
    other = teach(sf.TermSelector(), "new", "one more")
    for call in (lambda: model.learn_one("new", "one more"), lambda: model.merge(other)):
        with pytest.raises(ValueError, match="limit of 10,000"):
            call()
    model.learn_one("", 0)
    assert (model.n, model.n_terms, len(model.labels)) == (10_001, 0, 10_000)
