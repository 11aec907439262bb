"""What is particular to dataframes: Dask's conversion of objects to text, and learning in batches."""

import datetime as dt

import dask
import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from engine_data import assert_holds, records, selector

import streamfeat
from streamfeat.engines.dask import learn

ROWS = records(120)
# As text, a list of these would give the tokens "new" and "york", and the labels "True" and "1".
OBJECTS = [
    {"text": ["New York", "x"], "label": True, "n": 0},
    {"text": ["x"], "label": 7, "n": 1},
    {"text": ["New York"], "label": None, "n": 2},
    {"text": ["New York"], "label": 7, "n": 3},
]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


def from_pandas():
    return dd.from_pandas(pd.DataFrame(OBJECTS), npartitions=2)


@pytest.mark.parametrize(
    "make",
    [
        from_pandas,
        lambda: db.from_sequence(OBJECTS, npartitions=2).to_dataframe(from_pandas()._meta.astype(object)),
        lambda: dd.from_map(pd.DataFrame, [OBJECTS[:3], OBJECTS[3:]]),
        lambda: dd.from_delayed([dask.delayed(pd.DataFrame)(OBJECTS)]),
        lambda: from_pandas().repartition(npartitions=1).dropna().reset_index(drop=True).assign(m=1),
        lambda: (frame := from_pandas().drop(columns="n"))[frame.label.isin(["True", "7"])],
    ],
    ids=["from_pandas", "to_dataframe", "from_map", "from_delayed", "steps", "filter"],
)
def test_token_lists_and_labels_stay_what_they_were(make):
    result = learn(selector(), make(), label="label")
    assert result.labels == [7, True]
    assert (result.n_terms, result.count("New York", True), result.count("New York", 7)) == (2, 1, 1)


def test_a_conversion_that_later_steps_have_seen_is_warned_of():
    with pytest.warns(UserWarning, match="column 'text'.*'dataframe.convert-string': False"):
        learn(selector(), from_pandas().map_partitions(lambda part: part), label="label")
    with dask.config.set({"dataframe.convert-string": False}):
        frame = from_pandas().map_partitions(lambda part: part)
    assert learn(selector(), frame, label="label").count("New York") == 2


def test_a_partition_is_learned_as_one_batch(monkeypatch):
    frame = pd.DataFrame(ROWS).assign(time=lambda f: pd.to_datetime(f.time, unit="s", utc=True))
    frame["time"] = frame["time"].dt.tz_convert("Asia/Tokyo")
    with monkeypatch.context() as patch:
        patch.setattr(streamfeat.TermSelector, "learn_one", lambda *_, **__: pytest.fail("one at a time"))
        estimator = selector(window=dt.timedelta(minutes=1))
        result = learn(estimator, dd.from_pandas(frame, npartitions=3), label="label", time="time")
    assert_holds(result, ROWS[-60:])
    assert result._now() == 119


def test_a_subclass_learns_in_its_own_way():
    class Doubled(streamfeat.TFIDF):
        def learn_one(self, x):
            super().learn_one(x, w=2)

    assert learn(Doubled(on="text"), dd.from_pandas(pd.DataFrame(ROWS), npartitions=2)).n == 2 * len(ROWS)


def test_a_bad_row_in_a_batch_is_quoted():
    frame = pd.DataFrame([*ROWS[:9], {"text": 5, "label": "ham"}])
    with pytest.raises(TypeError, match=r"got int in 'text', in the record \{'text': 5, 'label': 'ham'\}"):
        learn(selector(), dd.from_pandas(frame, npartitions=2), label="label")


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}], ids=["numpy", "pyarrow"])
def test_a_map_column_holds_counts_or_features(tmp_path, backend):
    counts = pa.array([[("oil", 2), ("gas", 1)], [("oil", 1)], [], None], pa.map_(pa.string(), pa.int64()))
    tags = pa.array([[("os", name)] for name in "aabb"], pa.map_(pa.string(), pa.string()))
    pq.write_table(pa.table({"text": counts, "tags": tags, "label": list("xxyy")}), tmp_path / "t.parquet")
    frame = dd.read_parquet(tmp_path / "t.parquet", **backend)
    terms = learn(streamfeat.TFIDF(on="text"), frame)
    assert (terms.n, terms.n_terms, terms.df("oil"), terms.df("gas")) == (4, 2, 2, 1)
    assert learn(streamfeat.TermSelector(on="text"), frame, label="tags.os").count("oil", "a") == 2
    table = learn(streamfeat.FeatureSelector(), frame[["tags", "label"]], label="label")
    assert dict(table.top_k()) == {"tags.os": pytest.approx(0.693, abs=1e-3)}


def test_tokens_that_are_pairs_of_words_are_no_map():
    frame = dd.from_pandas(pd.DataFrame({"text": [[("new", "york")], [("new", "york"), ("new", "year")]]}))
    assert learn(streamfeat.TFIDF(on="text"), frame).df(("new", "york")) == 2
