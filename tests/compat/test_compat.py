import datetime as dt
import pickle

import bm25s
import numpy as np
import pandas as pd
import pytest
from compat_data import LABELS, NEW, ROWS, TEXTS, assert_same
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import streamfeat as sf
from streamfeat.compat import to_sklearn

each_kind = pytest.mark.parametrize(
    ("estimator", "X", "grid"),
    [
        (sf.TFIDF(), TEXTS, {"min_df": [1, 2]}),
        (sf.HashingTFIDF(64), TEXTS, {"n_features": [1, 256]}),
        (sf.Cooccurrence(min_count=10), TEXTS, {"span": [2, 3]}),
        (sf.TermSelector(), TEXTS, {"k": [1, 3]}),
        (sf.FeatureSelector(), ROWS, {"k": [1, 3]}),
        (sf.BM25(), TEXTS, {"b": [0.5, 0.75]}),
        (sf.TermSelector(strategy="per_label"), TEXTS, {"k": [2, 3]}),
        (sf.TermSelector(strategy="diverse"), TEXTS, {"k": [1, 3]}),
        (sf.TFIDF(analyzer="char_wb"), TEXTS, {"ngram_range": [(2, 3), (3, 3)]}),
        (sf.FeatureSelector(method="bins", strategy="diverse"), ROWS, {"k": [1, 3]}),
    ],
    ids=[
        "TFIDF",
        "HashingTFIDF",
        "Cooccurrence",
        "TermSelector",
        "FeatureSelector",
        "BM25",
        "per_label",
        "diverse",
        "char_wb",
        "bins",
    ],
)


@pytest.mark.parametrize("options", [{}, {"min_df": 2, "max_df": 0.6}, {"ngram_range": (1, 2)}])
def test_tfidf_equals_scikit_learn_even_on_unseen_terms(options):
    ours, theirs = to_sklearn(sf.TFIDF(**options)), TfidfVectorizer(**options)
    assert_same(ours.fit_transform(iter(TEXTS)), theirs.fit_transform(TEXTS))
    assert_same(ours.transform(NEW), theirs.transform(NEW))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_hashing_keeps_its_columns_and_names_them():
    ours = to_sklearn(sf.HashingTFIDF(512))
    theirs = make_pipeline(
        HashingVectorizer(n_features=512, alternate_sign=False, norm=None), TfidfTransformer()
    )
    for end in (1, 40):
        ours.partial_fit(TEXTS[:1] if end == 1 else TEXTS[1:])
        assert_same(ours.transform(NEW), theirs.fit(TEXTS[:end]).transform(NEW))
    names = ours.get_feature_names_out()
    assert len(set(names)) == 512
    assert list(names[ours.transform(["oil"]).indices]) == ["oil"]


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (sf.TermSelector(k=4), ["crude", "oil", "wheat", "winter"]),
        (sf.Cooccurrence(k=2, measure="mi"), ["crude oil", "winter wheat"]),
    ],
)
def test_selected_columns_hold_counts(estimator, names):
    ours = to_sklearn(estimator).fit(TEXTS, LABELS)
    assert list(ours.get_feature_names_out()) == names
    assert_same(ours.transform(NEW), CountVectorizer(vocabulary=names, ngram_range=(1, 2)).transform(NEW))


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_features_are_encoded_as_dict_vectorizer_does(make):
    ours, theirs = to_sklearn(sf.FeatureSelector(k=3)).fit(make(ROWS), LABELS), DictVectorizer().fit(ROWS)
    new = [*ROWS[:3], {"port": "unheard", "other": 1}, {"tons": 2}]
    gaps = (
        {} if make is list else {"tons": np.nan, "noise": np.nan}
    )  # a frame has a cell where a dict has none
    assert_same(ours.transform(make(new)), theirs.transform([gaps | row for row in new]))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())
    with pytest.raises(TypeError, match="row 1: feature 'tons' must be a number"):
        ours.transform([{}, {"tons": "many"}])


def test_matrices_have_their_positions_as_features():
    X, y = load_iris(return_X_y=True)
    ours = to_sklearn(sf.FeatureSelector(k=2)).fit(X, y)
    assert np.array_equal(ours.transform(X.tolist()).toarray(), X[:, 2:])
    assert list(ours.get_feature_names_out()) == ["x2", "x3"]
    with pytest.raises(ValueError, match="3 names for 4 columns"):
        ours.get_feature_names_out(list("abc"))
    with pytest.raises(ValueError, match=r"X has 3 features, but .* is expecting 4"):
        ours.transform(X[:, :3])
    with pytest.raises(ValueError, match="fitted on 4 unnamed columns"):
        ours.transform(ROWS)
    with pytest.raises(ValueError, match="fitted on named features"):
        ours.fit(ROWS, LABELS).transform(X)
    counted = make_pipeline(CountVectorizer(), to_sklearn(sf.TermSelector(k=4))).fit(TEXTS, LABELS)
    assert list(counted.get_feature_names_out()) == ["crude", "oil", "wheat", "winter"]


def test_text_in_a_frame():
    frame, expected = pd.DataFrame({"body": TEXTS}), TfidfVectorizer().fit_transform(TEXTS)
    assert_same(to_sklearn(sf.TFIDF(on="body")).fit_transform(frame), expected)
    assert_same(to_sklearn(sf.TFIDF()).fit_transform(frame.to_numpy()), expected)
    columns = make_column_transformer((to_sklearn(sf.TFIDF()), "body"), sparse_threshold=1)
    assert_same(columns.fit_transform(frame), expected)
    assert columns.get_feature_names_out()[0].endswith("__crude")


@each_kind
@pytest.mark.parametrize("prefix", ["features__", "features__estimator__"])
def test_grid_search(estimator, X, grid, prefix):
    pipeline = Pipeline([("features", to_sklearn(estimator)), ("model", LogisticRegression())])
    ((name, values),) = grid.items()
    search = GridSearchCV(pipeline, {prefix + name: values}, cv=2, error_score="raise").fit(X, LABELS)
    assert search.best_score_ > 0.9
    assert getattr(search.best_estimator_[0].estimator_, name) == search.best_params_[prefix + name]
    assert pipeline.get_params()[f"features__estimator__{name}"] == getattr(estimator, name)
    assert estimator.n == 0


@each_kind
def test_partial_fits_pickles_and_refits_equal_one_fit(estimator, X, grid):
    expected = (whole := to_sklearn(estimator)).fit_transform(X, LABELS)
    ours = pickle.loads(pickle.dumps(to_sklearn(estimator).partial_fit(X[:9], LABELS[:9])))
    matrix = ours.partial_fit(X[9:], LABELS[9:]).transform(X)
    places = {name: place for place, name in enumerate(ours.get_feature_names_out())}
    assert_same(matrix[:, [places[name] for name in whole.get_feature_names_out()]], expected)
    assert matrix.nnz == expected.nnz
    assert_same(ours.fit(X, LABELS).transform(X), expected)
    assert ours.transform([]).shape == (0, len(ours.get_feature_names_out()))
    assert type(estimator).__name__ in repr(ours)
    with pytest.raises(NotFittedError):
        clone(ours).transform(X)


def test_a_learned_estimator_comes_fitted_and_stays_untouched():
    tfidf = sf.TFIDF()
    tfidf.learn_many(TEXTS[:30])
    ours = to_sklearn(tfidf)
    assert_same(ours.transform(NEW), TfidfVectorizer().fit(TEXTS[:30]).transform(NEW))
    assert (ours.partial_fit(TEXTS[30:]).estimator_.n, ours.fit(NEW).estimator_.n, tfidf.n) == (40, 4, 30)


def test_weights_and_times_reach_the_estimator():
    ours = to_sklearn(sf.TFIDF(window=dt.timedelta(seconds=2)))
    ours.fit(["old", "new", "newer"], sample_weight=[1, 2, 4], t=[0, 1, 2])
    assert (list(ours.get_feature_names_out()), ours.estimator_.n) == (["new", "newer"], 6)


def test_mistakes_are_named():
    selector = to_sklearn(sf.TermSelector())
    for call, error, cause in [
        (lambda: to_sklearn(sf.TFIDF), TypeError, "must be a streamfeat estimator"),
        (lambda: to_sklearn(sf.MutualInfo()), TypeError, "of text or rows.* got MutualInfo"),
        (lambda: to_sklearn(sf.TermClassifier()), TypeError, "TermClassifier has no transform"),
        (lambda: to_sklearn(sf.Alerts()), TypeError, "Alerts has no transform"),
        (lambda: to_sklearn(sf.TFIDF(), n_jobs=0).fit(TEXTS), ValueError, "n_jobs"),
        (lambda: selector.set_params(k=5, top=3), ValueError, "no parameter 'top'"),
        (lambda: selector.set_params(k=0), ValueError, "k must be"),
        (lambda: selector.fit(TEXTS), ValueError, "requires y"),
        (lambda: selector.fit("one text", ["a"]), TypeError, "one value a row"),
        (lambda: selector.fit_transform(TEXTS, ["a"] * 40), ValueError, "two labels"),
    ]:
        with pytest.raises(error, match=cause):
            call()
    assert selector.estimator.k == 100


def test_a_frame_must_have_the_selected_columns():
    X, y = load_iris(return_X_y=True, as_frame=True)
    selector = to_sklearn(sf.FeatureSelector(2)).fit(X, y)
    with pytest.raises(ValueError, match="lacks the selected column 'petal length"):
        selector.transform(X.rename(columns=str.upper))
    assert selector.transform(X.iloc[:, 2:]).toarray().tolist() == X.iloc[:, 2:].to_numpy().tolist()


@each_kind
def test_threads_change_nothing(estimator, X, grid):
    expected, ours = to_sklearn(estimator).fit(X, LABELS).transform(X), to_sklearn(estimator, n_jobs=2)
    assert_same(clone(ours).fit_transform(X, LABELS), expected)
    assert_same(ours.fit(X, LABELS).transform(X), expected)
    assert clone(ours).n_jobs == 2


@pytest.mark.parametrize("kind", [sf.TFIDF, sf.HashingTFIDF, sf.BM25, sf.TermSelector])
def test_fit_transform_tokenizes_once(kind):
    seen = []
    to_sklearn(kind(tokenizer=lambda text: seen.append(text) or text.split())).fit_transform(TEXTS, LABELS)
    assert seen == TEXTS


def test_bm25_has_the_weights_of_bm25s():
    ours, theirs = to_sklearn(sf.BM25()), bm25s.BM25(method="lucene", dtype="float64")
    matrix = ours.fit_transform(TEXTS)
    theirs.index([text.split() for text in TEXTS], show_progress=False)
    expected = np.column_stack([theirs.get_scores([term]) for term in ours.get_feature_names_out()])
    np.testing.assert_allclose(matrix.toarray(), expected, rtol=1e-6)


def test_trending_counts_the_terms_that_are_unusually_common():
    ours = to_sklearn(sf.Trending(2, recent=3)).fit(TEXTS + ["the tanker strike"] * 3)
    assert list(ours.get_feature_names_out()) == ["strike", "tanker"]
    assert ours.transform(["strike after strike", "crude oil"]).toarray().tolist() == [[2, 0], [0, 0]]


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_each_key_has_its_own_weights_in_shared_columns(make):
    events = [{"text": text, "desk": label} for text, label in zip(TEXTS, LABELS, strict=True)]
    ours = to_sklearn(sf.PerKey(sf.TFIDF(on="text"), by="desk"))
    matrix, names = ours.fit_transform(make(events)), list(ours.get_feature_names_out())
    assert names == list(CountVectorizer().fit(TEXTS).get_feature_names_out())
    for start in (0, 1):
        assert_same(matrix[start::2], TfidfVectorizer(vocabulary=names).fit_transform(TEXTS[start::2]))


def test_each_key_fills_only_the_features_that_it_selects():
    rows = [
        {"site": site, "a": 1 + i % 2 * (site == "n"), "b": 3 + i % 2 * (site == "s")}
        for site in "ns"
        for i in range(20)
    ]
    ours = to_sklearn(sf.PerKey(sf.FeatureSelector(2, discrete=True), by="site")).set_params(k=1)
    assert ours.get_params()["estimator__estimator__k"] == 1
    matrix = ours.fit_transform(pd.DataFrame(rows), LABELS)
    assert list(ours.get_feature_names_out()) == ["a=1", "a=2", "b=3", "b=4"]
    assert matrix[[1, 21]].toarray().tolist() == [[0, 1, 0, 0], [0, 0, 0, 1]]
    ours.set_params(estimator__estimator__k=2, estimator__max_keys=1)
    assert (ours.estimator.estimator.k, ours.estimator.max_keys) == (2, 1)
