"""Sparse transforms against scikit-learn and against `transform_one`."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer

import streamfeat as sf
from streamfeat._text import batch

MODELS = [
    sf.TFIDF(),
    sf.TFIDF(False, idf_formula="plain", sublinear_tf=True, min_df=2, max_df=0.5),
    sf.TFIDF(k=30, window=40),
    sf.HashingTFIDF(64),
    sf.BM25(min_df=2),
    sf.TermSelector(20),
    sf.TermSelector(5, strategy="diverse"),
    sf.FrozenTerms(["the", "of", "never seen"]),
    sf.Cooccurrence(min_count=1),
    sf.Trending(recent=20),
]


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(batch, "SLICE", 5000)


@pytest.fixture
def posts(texts):
    return [*(text[:400] for text in texts[:80]), "", "Été 下雨 été", "abcdefgh abcdefghi abcdefgha abcdefg"]


def labels_of(posts):
    return [len(post) % 3 for post in posts]


def learned(model, posts):
    model = model.clone()
    model.learn_many(posts, *[labels_of(posts)] * model._supervised)
    return model


def dicts(matrix, columns):
    matrix.check_format()
    assert all(np.all(np.diff(row.indices) > 0) for row in matrix) and np.all(matrix.data)
    return [{columns[i]: value for i, value in zip(row.indices, row.data, strict=True)} for row in matrix]


@pytest.mark.parametrize("options", [{}, {"ngram_range": (1, 2), "min_df": 2}, {"analyzer": "char_wb"}])
def test_tfidf_equals_scikit_learn_on_unseen_text(posts, options):
    theirs = TfidfVectorizer(**options).fit(posts[40:])
    matrix, columns = learned(sf.TFIDF(**options), posts[40:]).transform_sparse(posts, n_jobs=2)
    assert list(columns) == theirs.get_feature_names_out().tolist()
    assert abs(matrix - theirs.transform(posts)).max() < 1e-12


def test_hashing_equals_scikit_learn(posts):
    counts = HashingVectorizer(n_features=64, alternate_sign=False, norm=None).transform(posts)
    matrix = learned(sf.HashingTFIDF(64), posts).transform_sparse(pl.Series(posts)).matrix
    assert abs(matrix - TfidfTransformer().fit_transform(counts)).max() < 1e-12


@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
def test_every_batch_transform_equals_the_loop_to_the_bit(posts, model):
    fitted = learned(model, posts)
    expected = list(map(fitted.transform_one, posts))
    assert repr(fitted.transform_many(posts, n_jobs=2)) == repr(expected)
    stored = [{name: value for name, value in row.items() if value} for row in expected]
    assert dicts(*fitted.transform_sparse(posts, n_jobs=2)) == stored
    assert dicts(*model.clone()._learn_matrix(iter(posts), labels_of(posts), n_jobs=2)) == stored


def test_columns_can_be_held_while_learning_goes_on():
    model = sf.TermSelector(1)
    model.learn_many(["oil up", "wheat up"], ["oil", "wheat"])
    columns = pickle.loads(pickle.dumps(model.transform_sparse([]).columns))
    model.learn_many(["corn", "corn", "oil"], ["corn", "corn", "wheat"])
    assert columns == ["oil"] != model.transform_sparse([]).columns
    assert model.transform_sparse(["oil oil corn"], columns).matrix.toarray().tolist() == [[2]]


def test_tokens_counts_and_text_share_a_matrix():
    rows, model = [[10, "aa", 10], {9: 0.5, (1, 2): 1}, "aa bb", None], sf.TFIDF()
    model.learn_many(rows)
    matrix, columns = model.transform_sparse(rows)
    assert columns == [9, 10, (1, 2), "aa", "bb"]
    assert dicts(matrix, columns) == list(map(model.transform_one, rows))


@pytest.mark.parametrize("kind", [sf.TFIDF, sf.HashingTFIDF, sf.TermSelector, sf.Cooccurrence])
def test_learning_and_transforming_together_tokenizes_once(posts, kind):
    calls = []
    kind(tokenizer=lambda text: calls.append(text) or text.split())._learn_matrix(posts, labels_of(posts))
    assert len(calls) == len(posts)


def test_a_subclass_transforms_in_its_own_way():
    class Shouting(sf.TFIDF):
        def transform_one(self, x):
            return dict.fromkeys(x.split(), 2.0)

    model = learned(Shouting(), ["aa bb"])
    assert model.transform_many(["aa"]) == dicts(*model.transform_sparse(["aa"])) == [{"aa": 2.0}]


@pytest.mark.parametrize(
    ("model", "bad"), [(sf.TFIDF(), 5), (sf.HashingTFIDF(), [5]), (sf.Cooccurrence(), 5)]
)
def test_a_bad_row_is_located(posts, model, bad):
    with pytest.raises(TypeError, match="row 70: "):
        model.transform_sparse([*posts[:70], bad, b"later"], n_jobs=2)


@pytest.mark.parametrize(("columns", "cause"), [("oil", "list of features"), (["a", "a"], "more than once")])
def test_bad_columns(columns, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        sf.TFIDF().transform_sparse(["oil"], columns)


def test_columns_that_would_silently_mean_something_else_are_refused():
    tfidf, hashing = sf.TFIDF(), sf.HashingTFIDF(8)
    tfidf.learn_many(["oil prices", "oil output"])
    for columns in (tfidf.top_k(), {"oil": 1, "prices": 0}):
        with pytest.raises(TypeError, match="columns must be a list of features"):
            tfidf.transform_sparse(["oil"], columns)
    for columns in (["oil"], [8], range(9)):
        with pytest.raises(ValueError, match="numbers of buckets, from 0 to 7"):
            hashing.transform_sparse(["oil"], columns)
    assert hashing.transform_sparse(["oil"], np.arange(8)).matrix.nnz == 1
