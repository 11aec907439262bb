"""Records become events a batch at a time, with the counts of a loop over `learn_one`."""

import datetime as dt

import pandas as pd
import pytest

import streamfeat
from streamfeat._records import Fields

HOUR = dt.timedelta(hours=1)


def taught(model, records, **names):
    rejected = {}
    events = Fields(model, **names).of_records(records, range(10, 10 + len(records)), rejected.__setitem__)
    return events.teach(model, rejected.__setitem__), rejected


def test_each_bad_record_is_named_and_costs_only_itself():
    good = {"log": {"text": "oil"}, "shop": "a", "y": 1, "t": "2024-01-01T00:00:00Z", "w": 2}
    changes = [{}, {"t": "soon"}, {"w": -1}, {"log": {}}, {"shop": None}, {"log": {"text": 5}}, {"y": 0}]
    model = streamfeat.PerKey(streamfeat.TermSelector(on="log.text", window=HOUR), by="shop")
    learned, rejected = taught(model, [*(good | c for c in changes), "oil"], label="y", time="t", weight="w")
    assert (learned, model["a"].n, sorted(rejected)) == (2, 4, [11, 12, 13, 14, 15, 17])
    assert "soon" in str(rejected[11]) and "log.text" in str(rejected[13]) and "row" not in str(rejected[15])


def test_without_a_text_field_the_rest_of_the_record_is_learned():
    records = [{"y": i % 2, "shop": "a", "client": {"os": "ab"[i % 2]}} for i in range(10)]
    model = streamfeat.PerKey(streamfeat.FeatureSelector(), by="shop")
    assert taught(model, records, label="y") == (10, {})
    assert dict(model["a"].top_k()) == {"client.os": pytest.approx(0.6931, abs=1e-4)}


def test_bare_documents_take_the_times_that_come_beside_them():
    model, rejected = streamfeat.TFIDF(window=HOUR), {}
    events = Fields(model).of_records(["oil", "gas", "tin"], [0, 1, 2], rejected.__setitem__, [0, None, 4000])
    assert events.teach(model, pytest.fail) == 2 and list(rejected) == [1]
    assert (model.df("oil"), model.df("tin")) == (0, 1)


def test_the_columns_of_a_frame():
    times = pd.to_datetime(["2024-01-01 00:00", None, "2024-01-01 00:30", "2024-01-01 01:10"], utc=True)
    frame = pd.DataFrame({"x": list("abab"), "y": [0, 1, 0, 1], "t": times})
    model, rejected = streamfeat.FeatureSelector(window=HOUR), {}
    named = {name: frame[name] for name in "yt"}
    events = Fields(model, "y", "t").of_columns(named, range(4), rejected.__setitem__, frame[["x"]])
    assert (events.teach(model, pytest.fail), model.n, list(rejected)) == (3, 2, [1])


def test_a_date_and_a_time_of_day_are_joined():
    records = [{"text": "oil", "day": "1970-01-02", "clock": clock} for clock in ("00:00:05", None, "")]
    model = streamfeat.TFIDF(on="text", window=HOUR)
    learned, rejected = taught(model, records, time=["day", "clock"])
    assert (learned, list(rejected), model._now()) == (1, [11, 12], 86_405)
