import datetime as dt

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import linear_model, naive_bayes
from scipy import sparse
from text_estimators import KINDS, exact_state, teach

import streamfeat as sf

TEXTS = ["oil price up", None, "oil price down", "wheat price up", "no label"]
LABELS = ["oil", "oil", "oil", "wheat", None]
WEIGHTS = [1.0, 2.0, 0.5, 1.0, 3.0]
TIMES = [dt.datetime(2020, 1, day) for day in (1, 2, 5, 3, 4)]
COLUMNS = [
    list,
    iter,
    lambda v: np.array(v, object),
    pd.Series,
    pl.Series,
    pa.array,
    lambda v: pa.chunked_array([v]),
]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def new(kind, **options):
    return kind(**options, **{"min_count": 0} if kind is sf.Cooccurrence else {})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("column", COLUMNS)
def test_learn_many_equals_the_loop(kind, column):
    batch, loop = (kind(half_life=dt.timedelta(days=1)) for _ in range(2))
    labels = [column(LABELS)] * (kind is sf.TermSelector)
    batch.learn_many(column(TEXTS), *labels, w=column(WEIGHTS), t=column(TIMES))
    for text, label, w, t in zip(TEXTS, LABELS, WEIGHTS, TIMES, strict=True):
        teach(loop, text, label, w=w, t=t)
    assert exact_state(batch) == exact_state(loop)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_comes_back_in_its_own_library(kind, frame):
    X, model = frame({"body": TEXTS, "other": WEIGHTS}), new(kind, on="body")
    model.learn_many(X, *[LABELS] * (kind is sf.TermSelector))
    result = model.transform_many(X)
    assert type(result) is (pd.DataFrame if kind is sf.HashingTFIDF else type(X))
    rows = nw.from_native(result.sparse.to_dense() if type(result) is pd.DataFrame else result).rows(
        named=True
    )
    for text, row in zip(TEXTS, rows, strict=True):
        assert {name: value for name, value in row.items() if value} == model.transform_one({"body": text})


def test_pandas_keeps_its_index():
    assert list(sf.TFIDF().transform_many(pd.Series(["aa", "bb"], index=[7, 3])).index) == [7, 3]


def test_a_list_comes_back_as_dicts():
    assert sf.TermSelector().transform_many(["aa aa", None]) == [{"aa": 2}, {}]


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_of_counts_and_of_token_lists(frame):
    counts, tokens = sf.TFIDF(), sf.TFIDF(on="tokens")
    counts.learn_many(frame({"aa": [2, 0, 1], "bb": [None, 1.0, 0.0]}))
    tokens.learn_many(frame({"tokens": [["aa", "aa"], ["bb"], ["aa"]]}))
    assert counts.top_k() == tokens.top_k() != []


def test_a_bad_row_is_located_and_earlier_rows_stay():
    model = sf.TFIDF()
    with pytest.raises(TypeError, match=r"row 2: .* got int"):
        model.learn_many(["aa", "bb", 5, "cc"])
    with pytest.raises(TypeError, match="row 1: "):
        model.transform_many(["aa", 5])
    assert (model.n, model.df("cc")) == (2, 0)


@pytest.mark.parametrize(
    ("X", "y", "error", "cause"),
    [
        (["aa", "bb"], [1], ValueError, "2 rows but y has 1"),
        ("one text", [1], TypeError, "X must hold one value a row"),
        (["aa", "bb"], "ab", TypeError, "y must hold one value a row"),
        (["aa", "bb"], None, TypeError, "y must hold one value a row"),
        (pd.DataFrame({"body": ["aa"]}), [1], TypeError, "on='body'"),
        (np.array([[1, 0, 2]]), [1], TypeError, "columns have no names"),
        (np.array([["one text"]], object), [1], TypeError, "columns have no names"),
        (sparse.csr_matrix([[1, 0, 2]]), [1], TypeError, "columns have no names"),
    ],
)
def test_a_malformed_batch_is_refused_whole(X, y, error, cause):
    model = sf.TermSelector()
    with pytest.raises(error, match=cause):
        model.learn_many(X, y)
    assert model.n == 0


def test_an_arrow_record_batch_is_a_frame():
    model = sf.TFIDF(on="body")
    model.learn_many(pa.record_batch({"body": TEXTS}))
    assert (model.n, model.df("price")) == (5, 3)


def test_a_date_is_its_midnight():
    model = sf.TFIDF(half_life=dt.timedelta(days=1))
    model.learn_many(["aa", "bb"], t=pl.Series([dt.date(2020, 1, 1), dt.date(2020, 1, 2)]))
    model.advance(dt.datetime(2020, 1, 3))
    assert (model.df("aa"), model.df("bb")) == (0.25, 0.5)


@pytest.mark.parametrize("series", [pd.Series, pl.Series, lambda v: pa.chunked_array([v])])
@pytest.mark.parametrize("classifier", [naive_bayes.MultinomialNB, linear_model.LogisticRegression])
def test_a_pipeline_takes_a_batch_without_features(series, classifier):
    model = (sf.TermSelector(2) + sf.Cooccurrence()) | classifier()
    model.learn_many(series(["win cash", "win big", "late lunch"]), series([True, True, False]))
    model.learn_many(series(["hello", "there"]), series([True, True]))
    predicted = nw.from_native(model.predict_many(series(["good day", ""])), series_only=True).to_list()
    assert list(map(str, predicted)) == [str(model.predict_one("good day"))] * 2


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_selected_cells_keeps_its_categories(frame):
    X = frame(
        {"key": [1, 1, 2, 2], "sky": ["grey", "clear", "grey", "grey"], "wet": [True, True, True, False]}
    )
    model = sf.PerKey(sf.FeatureSelector(1), by="key")
    model.learn_many(X, [0, 1, 0, 1])
    kept = pl.DataFrame(model.transform_many(X))
    assert kept.to_dict(as_series=False) == {"sky": ["grey", "clear", None, None], "wet": [0, 0, 1, 0]}


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array])
def test_a_model_trained_on_hashed_batches_knows_single_documents(column):
    hashing, model = sf.HashingTFIDF(), linear_model.LogisticRegression()
    X = hashing.transform_many(column(["win cash", "late lunch"]))
    model.learn_many(X, pd.Series([True, False]))
    assert set(model.weights) == set(hashing.transform_one("win cash, late lunch"))


def test_absent_terms_are_0_also_where_pandas_would_make_them_nan(monkeypatch):
    def as_in_pandas_3_0(matrix, columns):
        return pd.DataFrame(matrix.toarray(), columns=columns).replace(0, np.nan).astype("Sparse[float]")

    monkeypatch.setattr(pd.DataFrame.sparse, "from_spmatrix", as_in_pandas_3_0)
    frame = sf.TFIDF().transform_many(pd.Series(["oil", "gas"]))
    assert frame.to_numpy().tolist() == [[1, 0], [0, 1]] and frame.sparse.density == 0.5


COUNTS = [{"oil": 2, "gas": 1}, None, {}, {"tin": 3}]


@pytest.mark.parametrize("kind", [pa.map_(pa.string(), pa.int64()), None], ids=["map", "struct"])
@pytest.mark.parametrize(
    "convert",
    [pa.table, pl.from_arrow, pa.Table.to_pandas, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype)],
    ids=["arrow", "polars", "pandas", "pandas on arrow"],
)
def test_maps_and_structs_are_counts(kind, convert):
    model, expected = sf.TFIDF(on="bag"), sf.TFIDF()
    model.learn_many(convert(pa.table({"bag": pa.array(COUNTS, kind)})))
    expected.learn_many(COUNTS)
    assert model.top_k() == expected.top_k() and model.n == 4


def test_pairs_of_words_stay_tokens():
    model = sf.TFIDF()
    model.learn_many(pd.Series([[("oil", "price")], []]))
    assert model.df(("oil", "price")) == 1


@pytest.mark.parametrize("convert", [pa.table, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype)])
def test_string_views_with_gaps(convert):
    table = convert(
        pa.table({"text": TEXTS, "y": LABELS}, pa.schema(dict.fromkeys(["text", "y"], pa.string_view())))
    )
    model = sf.TermSelector(on="text")
    model.learn_many(table, table["y"])
    assert (model.n, model.count("oil", "oil")) == (4, 2)


def test_a_column_that_cannot_be_read_is_named():
    with pytest.raises(ValueError, match="the column 'day' cannot be read"):
        sf.TFIDF().learn_many(pa.table({"day": pa.array([2**31 - 1], pa.date32())}))


def test_labels_in_another_order_than_the_texts_are_refused():
    texts = pd.Series(["oil", "gas"])
    with pytest.raises(ValueError, match="another order"):
        sf.TermSelector().learn_many(texts, pd.Series(["b", "a"], index=[1, 0]))
