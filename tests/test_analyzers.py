"""The analyzers "log" and "fields"."""

import datetime as dt
import decimal
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamfeat as sf

LINES = [
    "GET api/orders from 10.0.0.7, on v1.4.2.",
    "",
    "a-b é.x 12:30 naïve—dash",
    "x y- -z",
    "東京/tokyo.jp",
]
KINDS = [sf.TFIDF, sf.BM25, sf.HashingTFIDF, sf.TermSelector, sf.TermClassifier, sf.Trending]


@given(st.text("aB7_.-:/ ,é—") | st.text("a7.- "), st.sampled_from([0, 60, 63, 2044]))
def test_log_terms_are_those_of_a_regular_expression(text, place):
    text = "x" * place + text
    words = re.findall(r"\w+(?:[-.:/]\w+)*", text.lower())
    assert sf.tokenize(text, analyzer="log") == [word for word in words if len(word) > 1]


def test_log_terms_take_the_other_options():
    options = {"analyzer": "log", "stop_words": ["GET", "api/Health"], "keep_numbers": False}
    terms = sf.tokenize("GET api/health api/orders 10.0.0.7 failed", ngram_range=(1, 2), **options)
    assert terms == ["api/orders", "failed", "api/orders failed"]
    assert sf.tokenize("東京都/Cafe\u0301.fr", analyzer="log") == ["東京", "京都", "café.fr"]


@pytest.mark.parametrize(
    ("value", "terms"),
    [
        ("EU west", ["EU west"]),
        (True, ["true"]),
        (np.False_, ["false"]),
        (0, ["0"]),
        (-0.0, ["0"]),
        (503.0, ["503", "500..1000"]),
        (np.int16(200), ["200", "200..500"]),
        (1000, ["1000..2000"]),
        (199.99, ["100..200"]),
        (-200, ["-200", "-200..-100"]),
        (-230.5, ["-500..-200"]),
        (0.05, ["0.05..0.1"]),
        (decimal.Decimal("0.3"), ["0.2..0.5"]),
        (3 * 10**9, ["2000000000..5000000000"]),
        (1e300, ["1e+300..2e+300"]),
        (10**400, ["inf"]),
        (["a", None, 0], ["a", "0"]),
        (dt.date(2024, 3, 14), ["2024-03-14"]),
        *((gap, []) for gap in (None, float("nan"), pd.NA, {}, [])),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_terms_of_a_field(value, terms):
    assert sf.tokenize({"a": {"b": value}}, analyzer="fields") == [f"a.b={term}" for term in terms]


@given(st.floats(-1e300, 1e300, allow_subnormal=False).filter(bool))
def test_a_number_lies_in_its_range(number):
    low, high = map(float, sf.tokenize({"x": number}, analyzer="fields")[-1][2:].split(".."))
    assert low <= number < high and 1.99 < max(high / low, low / high) < 2.51


def test_what_is_no_record_is_refused():
    endless = {}
    endless["inner"] = endless
    with pytest.raises(ValueError, match="nested"):
        sf.tokenize(endless, analyzer="fields")
    with pytest.raises(ValueError, match="limit"):
        sf.tokenize({"k" * 200_000: dict.fromkeys(range(30_000))}, analyzer="fields")
    with pytest.raises(TypeError, match=r"row 0: .*dict of fields"):
        sf.TFIDF(analyzer="fields").learn_many(pl.Series(["text"]))


@pytest.mark.parametrize(
    ("analyzer", "name", "value"),
    [
        ("fields", "tokenizer", str.split),
        ("fields", "ngram_range", (1, 2)),
        ("fields", "stop_words", "english"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(analyzer, name, value):
    with pytest.raises(ValueError, match=f"{name} does not apply with analyzer '{analyzer}'"):
        sf.TFIDF(analyzer=analyzer, **{name: value})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("analyzer", ["log", "fields"])
def test_a_batch_is_learned_as_its_terms_are(kind, analyzer, tmp_path):
    records = [{"region": region, "ms": 30.5 * i} for i, region in enumerate(["eu", None, "us", "eu", "eu"])]
    documents, batch = (LINES, pl.Series(LINES)) if analyzer == "log" else (records, pl.DataFrame(records))
    options = {"recent": 2} if kind is sf.Trending else {}
    model, plain = kind(analyzer=analyzer, **options), kind(**options)
    labels, terms = (
        [[0, 1, 0, 1, 1]] * model._supervised,
        [sf.tokenize(x, analyzer=analyzer) for x in documents],
    )
    model.learn_many(batch, *labels)
    plain.learn_many(terms, *labels)
    model.save(tmp_path / "state")
    model = sf.load(tmp_path / "state")
    if kind is sf.TermClassifier:
        assert model.predict_proba_one(documents[0]) == plain.predict_proba_one(terms[0])
    else:
        assert model.top_k() == plain.top_k() != []
        assert model.transform_many(documents) == plain.transform_many(terms)
        assert (model.transform_sparse(batch).matrix != plain.transform_sparse(terms).matrix).nnz == 0
