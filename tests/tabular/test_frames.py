"""A frame, read a column at a time, teaches what its rows would."""

import datetime as dt
import decimal
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import mutual_info_score

import streamfeat as sf
from streamfeat._base import batches
from streamfeat._tabular.frames import Matrix

N = 3000  # enough for a batch to be summed, where the settings allow it
RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=N)
CODES = (Y + RNG.integers(4, size=N)).tolist()
HOLES = (RNG.random(N) < 0.1 * (1 + Y)).tolist()
WORDS = ["", "a", "twelve bytes", "thirteen byte", "thirteen bytf", "東京 and a long tail behind it"]


def holed(values):
    return [None if hole else value for hole, value in zip(HOLES, values, strict=True)]


def arrow_table():
    """Each column is in three chunks, one empty, and the last does not start where its buffers do."""
    words = holed(WORDS[code] for code in CODES)
    columns = {
        "float": (holed(RNG.normal(Y).tolist()), pa.float64()),
        "nan": (
            [math.nan if hole else code / 2 for hole, code in zip(HOLES, CODES, strict=True)],
            pa.float32(),
        ),
        "int": (holed(CODES), pa.int8()),
        "rare": ([code if i % 5 == 0 else None for i, code in enumerate(CODES)], pa.uint16()),
        "code": (holed(2**60 + code for code in CODES), pa.int64()),
        "flag": (holed(code > 2 for code in CODES), pa.bool_()),
        "word": (words, pa.string()),
        "large": (words, pa.large_string()),
        "dictionary": (words, pa.dictionary(pa.int32(), pa.string())),
        "day": (holed(dt.date(2024, 1, 1 + code) for code in CODES), pa.date32()),
        "price": (holed(map(decimal.Decimal, CODES)), pa.decimal128(5, 0)),
        "nothing": ([None] * N, pa.float64()),
    }
    return pa.table(
        {
            name: pa.chunked_array(
                [pa.array(cells[:999], kind), pa.array([], kind), pa.array(cells, kind)[999:]]
            )
            for name, (cells, kind) in columns.items()
        }
    )


TABLE = arrow_table()
ROWS = TABLE.to_pylist()
NULLABLE = {pa.int8(): pd.Int8Dtype(), pa.int64(): pd.Int64Dtype(), pa.float64(): pd.Float64Dtype()}
NULLABLE |= {pa.bool_(): pd.BooleanDtype(), pa.string(): pd.StringDtype("python")}
FRAMES = {
    "arrow": lambda: TABLE,
    "record batch": lambda: TABLE.combine_chunks().to_batches()[0],
    "polars": lambda: pl.from_arrow(TABLE, rechunk=False),
    "pandas": lambda: TABLE.to_pandas(integer_object_nulls=True),
    "pandas nullable": lambda: TABLE.to_pandas(types_mapper=NULLABLE.get),
    "pandas arrow": lambda: TABLE.to_pandas(types_mapper=pd.ArrowDtype),
}


def seen(model):
    return dict(model.top_k(99)) | {"n": model.n, "late": model.n_late}


@pytest.fixture
def no_rows(monkeypatch):
    """Call it to forbid making a dict of each row."""
    return lambda: monkeypatch.setattr(batches, "rows", None)


@pytest.mark.parametrize("library", FRAMES)
def test_every_kind_of_column(library, no_rows):
    looped, batched = (sf.FeatureSelector(discrete=["code"]) for _ in range(2))
    looped.learn_many(ROWS, Y)
    no_rows()
    batched.learn_many(FRAMES[library](), Y)
    assert seen(batched) == pytest.approx(seen(looped), abs=1e-13)
    assert batched._kinds() == looped._kinds()
    for name in ("code", "word", "dictionary", "flag"):
        assert set(batched._categories(name)) == set(looped._categories(name))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_samples": 100},
        {"discrete": ["int", "nan"], "method": "bins"},
        {"target": "number"},
        {"window": 500},
        {"window": dt.timedelta(seconds=90), "method": "bins"},
        {"half_life": 100},
        {"strategy": "diverse", "k": 3},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # most rows are late
def test_weights_times_and_missing_labels(settings, no_rows):
    y = [
        None if i % 17 == 0 else label + (i % 7) / 7 * ("target" in settings)
        for i, label in enumerate(Y.tolist())
    ]
    w, t = (np.arange(N) % 4) * 0.7, np.arange(N) - np.arange(N) % 9 * 13
    looped, batched = sf.FeatureSelector(**settings), sf.FeatureSelector(**settings)
    looped.learn_many(ROWS * 2, y * 2, w=np.tile(w, 2), t=np.tile(t, 2))
    no_rows()
    batched.learn_many(TABLE, pa.array(y), w=pl.Series(w), t=pd.Series(t))
    batched.learn_many(TABLE, iter(y), w=w.tolist(), t=t)
    assert seen(batched) == pytest.approx(seen(looped), abs=1e-12)


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        ({"x": math.inf}, ValueError, "feature 'x' must be finite as a float, got inf"),
        ({"x": "high"}, TypeError, "feature 'x' has held numbers, but got 'high'"),
        ({"word": ["a"]}, TypeError, r"feature 'word' must be hashable, got \['a'\]"),
        ({"y": "high"}, TypeError, "a label must be a number, got 'high'"),
        ({"y": -math.inf}, ValueError, "a label must be finite as a float, got -inf"),
        ({"w": -1.0}, ValueError, "w must be finite, not negative"),
    ],
)
def test_a_bad_row_is_named_and_those_before_it_stay(bad, error, cause):
    rows = [{"x": code / 2, "word": WORDS[code], "y": i / 9, "w": 1.0} for i, code in enumerate(CODES)]
    rows[2900] |= bad
    frame, model = pd.DataFrame(rows), sf.FeatureSelector(target="number")
    with pytest.raises(error, match=f"row 2900: .*{cause}"):
        model.learn_many(frame[["x", "word"]], frame["y"], w=frame["w"])
    assert model.n == 2900


def test_a_column_takes_the_kind_that_its_feature_has():
    model = sf.FeatureSelector()
    model.learn_one({"x": "none", "number": 1.5}, 0)
    model.learn_many(pl.DataFrame({"x": CODES, "number": Y > 1}), Y)
    assert (set(model._categories("x")), model._categories("number")) == ({"none", *CODES}, None)
    with pytest.raises(ValueError, match="3000 rows but y has 2"):
        model.learn_many(TABLE, [0, 1])


def test_an_identifier_and_many_labels():
    frame = pl.DataFrame(
        {"id": [f"customer number {i}" for i in range(12_000)], "x": np.arange(12_000) % 300}
    )
    for y in (frame["x"], frame["x"] < 100):
        model = sf.FeatureSelector()
        model.learn_many(frame, y)
        assert model.top_k()[0].feature == "x"
        assert model.score("id") == 0


@pytest.mark.parametrize("n", [300, N], ids=["rows", "whole columns"])
@pytest.mark.parametrize("make", [pd.DataFrame, lambda columns: pa.table(pd.DataFrame(columns))])
def test_a_category_of_numbers_is_counted(make, n):
    model = sf.FeatureSelector()
    model.learn_many(make({"code": pd.Categorical(CODES[:n]), "number": CODES[:n]}), Y[:n])
    assert model._kinds() == {"code": False, "number": True}
    assert model.score("code") == pytest.approx(mutual_info_score(CODES[:n], Y[:n]))


def test_a_category_stays_one_when_a_later_row_is_bad():
    model = sf.FeatureSelector()
    with pytest.raises(TypeError, match="row 2: feature 'x'"):
        model.learn_many(pd.DataFrame({"code": pd.Categorical([1, 2, 3]), "x": [1, 2, "?"]}), [0, 1, 0])
    assert model._kinds() == {"code": False, "x": True}


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.int64(), pa.bool_()], ids=str)
def test_short_chunks_of_a_long_dictionary(kind):
    numbers = [None if i % 7 == 0 else i % 11 for i in range(500)]
    dictionary = pa.array(numbers).cast(kind)[3:]
    indices = pa.array(holed(RNG.integers(497, size=N).tolist()), pa.uint16())
    column = pa.chunked_array(
        pa.DictionaryArray.from_arrays(indices[i : i + 50], dictionary) for i in range(0, N, 50)
    )
    looped, batched = sf.FeatureSelector(discrete=["x"]), sf.FeatureSelector()
    looped.learn_many([{"x": cell} for cell in column.to_pylist()], Y)
    batched.learn_many(pa.table({"x": column}), Y)
    assert seen(batched) == pytest.approx(seen(looped), abs=1e-13)


def test_a_label_of_string_views_may_be_missing():
    model = sf.FeatureSelector()
    model.learn_many(pa.table({"x": [1, 2, 3]}), pa.array(["a", None, "b"], pa.string_view()))
    assert (model.n, model.labels) == (2, ["a", "b"])


def test_a_column_that_cannot_be_read_is_named():
    broken = pa.array([b"\xff"]).view(pa.string())
    too_late = pa.array([2**62], pa.timestamp("s"))
    for column in (broken, too_late):
        with pytest.raises(ValueError, match="column 'when' cannot be read"):
            sf.FeatureSelector().learn_many(pa.table({"when": column}), [0])


@pytest.mark.parametrize("name", ["y", "w", "t"])
def test_the_same_index_in_another_order_is_refused(name):
    frame, model = pd.DataFrame({"x": [3.0, 1.0, 2.0], "y": [0, 1, 1]}), sf.FeatureSelector()
    X = frame[["x"]].sort_values("x")
    with pytest.raises(ValueError, match=f"X and {name} have the same index labels in another order"):
        model.learn_many(X, **{"y": [1, 1, 0]} | {name: frame["y"]})
    model.learn_many(X, frame["y"].loc[X.index])
    model.learn_many(frame[["x"]][1:], pd.Series([1, 1]))  # other labels say nothing of the order
    assert model.n == 5


def test_a_matrix_has_numbered_features(no_rows):
    array, looped, batched = RNG.normal(Y[:, None], size=(N, 3)), sf.FeatureSelector(), sf.FeatureSelector()
    looped.learn_many(list(Matrix(array)), Y)
    no_rows()
    batched.learn_many(Matrix(array), Y)
    assert batched.top_k() == looped.top_k()


def test_polars_needs_neither_pyarrow_nor_pandas():
    code = """
import sys, polars, streamfeat
frame = polars.DataFrame({"x": ["a", "b"] * 2000, "z": [0.5, None] * 2000})
streamfeat.FeatureSelector().learn_many(frame, frame["x"])
assert not {"pyarrow", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
