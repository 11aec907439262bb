"""Records as they come, through a Dask bag, a Dask dataframe and the Kafka sink alike."""

import datetime as dt
import json
import time
import warnings

import dask
import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pytest
from engine_data import VARIED, assert_holds, assert_same_ranking, records, selector
from quix import needs_quix

import streamfeat
from streamfeat.engines import kafka
from streamfeat.engines.dask import learn

MINUTE = dt.timedelta(minutes=1)
START, FAR = 1_700_000_000, 17_000_000_000
ROWS = [row | {"time": START + row["time"]} for row in records(150)]


@pytest.fixture(params=["bag", "dataframe", "kafka"])
def spread(request, tmp_path, caplog):
    """Learns lists of records as partitions. What the engine reported is then in `spread.said`."""

    def on_dask(estimator, partitions, **fields):
        if request.param == "bag":
            collection = db.concat([db.from_sequence(part, npartitions=1) for part in partitions])
        else:
            collection = dd.from_map(pd.DataFrame, partitions, enforce_metadata=False)
        with dask.config.set(scheduler="synchronous"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = learn(estimator, collection, **fields)
        on_dask.said = " ".join(str(one.message) for one in caught if one.category is UserWarning)
        return result

    def on_kafka(estimator, partitions, **fields):
        needs_quix()
        for number, part in enumerate(partitions):
            for first in (0, 20):  # a second worker takes over from the first one's checkpoint
                sink = kafka.Sink(estimator, tmp_path, **fields)
                for offset, record in enumerate(part[: 20 if first == 0 else None]):
                    sink.add(json.dumps(record).encode(), None, 0, [], "mail", number, offset)
                sink.flush()
        on_kafka.said = " ".join(caplog.messages)
        return kafka.read(tmp_path)

    return on_kafka if request.param == "kafka" else on_dask


def dealt(rows):
    return [rows[number::3] for number in range(3)]


@pytest.mark.parametrize("form", [int, float, str], ids=lambda form: form.__name__)
def test_times_in_epoch_milliseconds(spread, form):
    rows = [row | {"time": form(1000 * row["time"])} for row in ROWS]
    result = spread(selector(window=MINUTE), dealt(rows), label="label", time="time")
    assert_holds(result, ROWS[-60:])
    assert result._now() == ROWS[-1]["time"]


def test_dotted_names_reach_into_records(spread):
    rows = [
        {"log": {"text": row["text"], "at": {"s": row["time"]}}, "a.kind": row["label"], "a": {"kind": "no"}}
        for row in ROWS
    ]
    result = spread(
        streamfeat.TermSelector(on="log.text", window=MINUTE), dealt(rows), label="a.kind", time="log.at.s"
    )
    assert result.on == "log.text"
    assert_holds(result, ROWS[-60:])


def test_a_nested_table_is_flattened_without_its_label(spread):
    rows = [{"client": {"os": row["text"][:2], "kind": row["label"]}, "one": "x"} for row in ROWS]
    result = spread(streamfeat.FeatureSelector(discrete=True), dealt(rows), label="client.kind")
    assert (dict(result.top_k()).keys(), result.n) == ({"client.os", "one"}, len(ROWS))


STRAY = ROWS[0] | {"time": FAR}


@pytest.mark.parametrize(
    ("partitions", "n_far"),
    [
        ([[*ROWS[:70], STRAY, *ROWS[70:]]], 1),
        ([[STRAY, STRAY, *ROWS]], 2),
        ([[STRAY], ROWS], 1),
        ([ROWS, [STRAY] * 3], 3),
    ],
    ids=["amid", "first", "alone", "a partition"],
)
def test_a_far_future_time_is_set_aside_and_reported(spread, partitions, n_far):
    assert_holds(spread(selector(window=MINUTE), partitions, label="label", time="time"), ROWS[-60:])
    assert f"set aside {n_far} of" in spread.said and "ahead of this machine's clock" in spread.said


def test_a_host_in_another_time_zone_empties_no_window(spread):
    shift = time.time() - ROWS[-1]["time"]
    rows = [row | {"time": int(row["time"] + shift)} for row in ROWS]
    stray = rows[100] | {"time": rows[100]["time"] + 7200}
    result = spread(selector(window=MINUTE), [[*rows[:100], stray], rows[100:]], label="label", time="time")
    assert_holds(result, rows[-60:])
    assert "set aside 1 of" in spread.said


WRONG_YEAR = ROWS[0] | {"time": START + 366 * 86_400}


@pytest.mark.parametrize("place", [0, 40, 70])
def test_a_wrong_year_is_set_aside_if_the_next_rows_fall_back(spread, place):
    partitions = [[*ROWS[:place], WRONG_YEAR, *ROWS[place:100]], ROWS[100:]]
    assert_holds(spread(selector(window=MINUTE), partitions, label="label", time="time"), ROWS[-60:])
    assert "set aside 1 of" in spread.said and "ten rows after it" in spread.said


@pytest.mark.parametrize("spread", ["bag", "dataframe"], indirect=True)
@pytest.mark.parametrize("size", [1, 7, 71, 74])
def test_on_dask_the_next_partition_judges_a_leap_at_the_end_of_one(spread, size):
    rows = [*ROWS[60:130], WRONG_YEAR, *ROWS[130:]]
    partitions = [rows[first : first + size] for first in range(0, len(rows), size)]
    assert_holds(spread(selector(window=MINUTE), partitions, label="label", time="time"), ROWS[-60:])
    assert "set aside 1 of" in spread.said


def test_real_gaps_are_believed_though_each_partition_starts_anew(spread):
    rows = [row | {"time": START + 3600 * hour} for hour, row in enumerate(ROWS)]
    result = spread(selector(half_life=2 * 60 * MINUTE), dealt(rows), label="label", time="time")
    assert result.n == pytest.approx(sum(2 ** (-age / 2) for age in range(len(rows))))
    assert spread.said == ""


def test_a_hundred_rows_in_a_row_from_the_future_are_believed(spread):
    later = [row | {"time": row["time"] + FAR} for row in ROWS]
    assert_holds(spread(selector(window=MINUTE), [ROWS + later], label="label", time="time"), later[-60:])


def test_a_far_future_time_fades_no_earlier_counts(spread):
    result = spread(selector(ROWS, half_life=MINUTE), [[STRAY] * 2], label="label", time="time")
    assert result.n == pytest.approx(sum(2 ** (-age / 60) for age in range(len(ROWS))))
    assert "set aside 2 of" in spread.said


@pytest.mark.parametrize("held", [0, 100])
def test_a_stream_that_lies_wholly_in_the_future_is_learned(spread, held):
    rows = [row | {"time": row["time"] + FAR} for row in ROWS]
    partitions = [rows[held:-1], rows[-1:]]
    result = spread(selector(rows[:held], window=MINUTE), partitions, label="label", time="time")
    assert_holds(result, rows[-60:])
    assert spread.said == ""


RECENT = dt.timedelta(seconds=20)
TEXT, TABLE = {"on": "text"}, ["load", "noise", "os"]
# The class, its settings, and the field with the label.
ESTIMATORS = {
    "bm25": ("BM25", TEXT | {"window": MINUTE}, None),
    "characters": ("TFIDF", TEXT | {"analyzer": "char_wb", "ngram_range": (2, 3)}, None),
    "no numbers": ("TFIDF", TEXT | {"keep_numbers": False, "strip_accents": True}, None),
    "breaks": ("Cooccurrence", TEXT | {"breaks": True, "min_count": 2}, None),
    "per label": ("TermSelector", TEXT | {"strategy": "per_label"}, "label"),
    "diverse": ("TermSelector", TEXT | {"strategy": "diverse", "k": 5}, "label"),
    "auto": ("TermSelector", TEXT | {"k": "auto"}, "label"),
    "log": ("TermSelector", TEXT | {"analyzer": "log", "window": MINUTE}, "label"),
    "fields": ("TermSelector", {"analyzer": "fields"}, "label"),
    "auto table": ("FeatureSelector", {"k": "auto"}, "label"),
    "multilabel": ("TermSelector", TEXT | {"multilabel": True}, "labels"),
    "trends": ("Trending", TEXT | {"recent": RECENT}, None),
    "trends in a window": ("Trending", TEXT | {"recent": RECENT, "window": MINUTE}, None),
    "fading trends": ("Trending", TEXT | {"recent": RECENT, "half_life": MINUTE}, None),
    "table": ("FeatureSelector", {}, "label"),
    "regression": ("FeatureSelector", {"target": "number"}, "amount"),
    "fading table": ("FeatureSelector", {"half_life": MINUTE}, "label"),
    "bins in a window": ("FeatureSelector", {"method": "bins", "window": MINUTE}, "label"),
    "neighbours in a window": ("FeatureSelector", {"window": MINUTE}, "label"),
    "diverse table": ("FeatureSelector", {"method": "bins", "strategy": "diverse"}, "label"),
}


@pytest.mark.parametrize(
    ("case", "by"),
    [*((case, None) for case in ESTIMATORS), ("trends", "service"), ("fading table", "service")],
)
def test_the_result_is_that_of_one_process(spread, case, by):
    kind, settings, label = ESTIMATORS[case]
    expected = getattr(streamfeat, kind)(**settings)
    if by is not None:
        expected = streamfeat.PerKey(expected, by=by)
    own = [*(["text"] if "on" in settings else TABLE), *filter(None, [by])]
    for row in VARIED:
        expected.learn_one({name: row[name] for name in own}, *[row[label]] if label else [], t=row["time"])
    rows = [{name: row[name] for name in filter(None, [*own, label, "time"])} for row in VARIED]
    result = spread(expected.clone(), dealt(rows), label=label, time="time")
    assert result.n == pytest.approx(expected.n)
    if "diverse" in case:  # its sample is refreshed at intervals, and by any merge
        expected.merge(expected.clone())
    for key in ["auth", "mail"] if by else [None]:
        ours, theirs = (model[key] if by else model for model in (result, expected))
        assert_same_ranking(ours, theirs)
        if "auto" in case:
            assert dict(ours.top_k()).keys() == dict(theirs.top_k()).keys() != set()
        if kind == "Trending":
            assert ours.top_k(1)[0][0] == "outage"
            assert dict(ours.groups(5)) == pytest.approx(dict(theirs.groups(5)))


@pytest.mark.parametrize("settings", [{}, {"window": MINUTE}, {"half_life": MINUTE}], ids=str)
def test_a_classifier_predicts_as_that_of_one_process(spread, settings):
    expected = streamfeat.TermClassifier(on="text", **settings)
    for row in ROWS:
        expected.learn_one(row, row["label"], t=row["time"])
    result = spread(expected.clone(), dealt(ROWS), label="label", time="time")
    for row in records(10, seed=1):
        assert result.predict_proba_one(row) == pytest.approx(expected.predict_proba_one(row))
    assert result.predict_one({"text": "w0 w1 w2 w3 w4"}) == "ham"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: streamfeat.Trending(), "recent 1000: it counts documents"),
        (lambda: streamfeat.PerKey(streamfeat.TFIDF(on="text", window=5), by="label"), "window 5"),
        (lambda: selector(ROWS).freeze(), "FrozenTerms learns nothing"),
    ],
)
def test_what_cannot_be_spread_is_refused_by_name(spread, make, message):
    with pytest.raises(ValueError, match=message):
        spread(make(), [ROWS])
