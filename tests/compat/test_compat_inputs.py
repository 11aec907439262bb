"""The forms in which scikit-learn hands over X and y, and takes results."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from compat_data import LABELS, NEW, ROWS, TEXTS, assert_same
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_regression
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

import streamfeat as sf
from streamfeat.compat import to_sklearn

TOPICS = [
    [label, "rise"] if "rose" in text else [label] * (i % 5 > 0)
    for i, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
]
MARKS = MultiLabelBinarizer().fit_transform(TOPICS)


@pytest.mark.parametrize(("container", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_gives_a_frame(container, kind):
    ours, theirs = to_sklearn(sf.TFIDF()).set_output(transform=container), TfidfVectorizer().fit(TEXTS)
    for frame, texts in [(ours.fit_transform(TEXTS), TEXTS), (ours.transform(NEW), NEW)]:
        assert isinstance(frame, kind)
        assert list(frame.columns) == list(theirs.get_feature_names_out())
        np.testing.assert_allclose(frame.to_numpy(), theirs.transform(texts).toarray())


def test_frames_pass_through_a_pipeline_with_their_index():
    frame = pd.DataFrame(ROWS, index=range(100, 140)).assign(body=TEXTS)
    columns = make_column_transformer(
        (to_sklearn(sf.TermSelector(2)), ["body"]),
        (to_sklearn(sf.FeatureSelector(1)), ["tons", "noise"]),
        verbose_feature_names_out=False,
    )
    with sklearn.config_context(transform_output="pandas"):
        pipeline = make_pipeline(columns, GaussianNB()).fit(frame, LABELS)
        assert pipeline.score(frame, LABELS) == 1
        assert columns.transform(frame).index.equals(frame.index)
    assert list(pipeline[-1].feature_names_in_) == ["crude", "oil", "tons"]


def test_a_frame_of_mostly_zeros_has_a_limit():
    with pytest.raises(ValueError, match=r"400 rows and 1,048,576 columns .* stay sparse"):
        to_sklearn(sf.HashingTFIDF()).set_output(transform="pandas").fit_transform(TEXTS * 10)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_frame_is_matched_by_name_and_its_names_are_kept(make):
    ours, theirs = to_sklearn(sf.FeatureSelector(3)).fit(make(ROWS), LABELS), DictVectorizer().fit(ROWS)
    assert (list(ours.feature_names_in_), ours.n_features_in_) == (["tons", "port", "noise"], 3)
    new = [{"noise": 1, "port": None, "tons": None}, {"noise": None, "port": "x", "tons": 0.5}]
    present = [{"noise": 1, "tons": np.nan}, {"noise": np.nan, "port": "x", "tons": 0.5}]
    assert_same(ours.transform(make(new)), theirs.transform(present))
    with pytest.raises(ValueError, match="row 1: feature 'tons' must be finite"):
        ours.transform(make([ROWS[0], ROWS[1] | {"tons": np.inf}]))
    assert not hasattr(ours.fit(ROWS, LABELS), "feature_names_in_")
    assert not hasattr(ours, "n_features_in_")


def test_a_frame_and_a_matrix_are_matched_by_position_with_a_warning():
    frame, y = load_iris(return_X_y=True, as_frame=True)
    for fitted, given, warning in [
        (frame, frame.to_numpy(), "does not have valid feature names"),
        (frame.to_numpy(), frame, "fitted without feature names"),
    ]:
        ours = to_sklearn(sf.FeatureSelector(2)).fit(fitted, y)
        with pytest.warns(UserWarning, match=warning):
            assert np.array_equal(ours.transform(given).toarray(), frame.iloc[:, 2:])


@pytest.mark.parametrize("make", [np.array, list, pd.DataFrame, lambda y: pl.DataFrame(y, orient="row")])
@pytest.mark.parametrize(("estimator", "X"), [(sf.TermSelector(3), TEXTS), (sf.FeatureSelector(2), ROWS)])
def test_y_may_be_a_column(estimator, X, make):
    ours = to_sklearn(estimator).fit(X, make([[label] for label in LABELS]))
    assert ours.estimator_.labels == ["food", "fuel"]
    assert_same(ours.transform(X), to_sklearn(estimator).fit_transform(X, LABELS))


@pytest.mark.parametrize("y", [MARKS, sparse.csr_matrix(MARKS), pd.DataFrame(MARKS)])
def test_several_columns_of_y_need_multilabel(y):
    with pytest.raises(ValueError, match=r"shape \(40, 3\); TermSelector\(multilabel=True\)"):
        to_sklearn(sf.TermSelector()).fit(TEXTS, y)


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (TOPICS, ["food", "fuel", "rise"]),
        (pd.Series(TOPICS), ["food", "fuel", "rise"]),
        (pl.DataFrame({"topics": TOPICS}), ["food", "fuel", "rise"]),
        (pd.DataFrame(MARKS > 0, columns=["a", "b", "c"]), ["a", "b", "c"]),
        (MARKS, [0, 1, 2]),
        (MARKS.tolist(), [0, 1, 2]),
        (sparse.coo_array(MARKS), [0, 1, 2]),
    ],
)
def test_several_labels_as_collections_or_indicators(y, labels):
    selector = to_sklearn(sf.TermSelector(multilabel=True)).fit(TEXTS, y).estimator_
    assert (selector.labels, selector.n) == (labels, 40)
    present = ["oil" in text for text in TEXTS]
    expected = [mutual_info_score(present, marks) for marks in MARKS.T]
    assert [selector.score("oil", label) for label in labels] == pytest.approx(expected)


def test_an_indicator_matrix_holds_zeros_and_ones():
    with pytest.raises(ValueError, match="with 0 and 1, but holds 2"):
        to_sklearn(sf.TermSelector(multilabel=True)).fit(TEXTS, 2 * MARKS)


def test_a_numeric_target():
    X, y, slopes = make_regression(1000, 8, n_informative=2, coef=True, random_state=1)
    ours = to_sklearn(sf.FeatureSelector(2, target="number"))
    assert np.array_equal(ours.fit_transform(X, y[:, None]).toarray(), X[:, slopes != 0])


@pytest.mark.parametrize(
    "make",
    [
        sparse.csc_array,
        lambda counts: counts.toarray(),
        lambda counts: counts.toarray().astype(float).tolist(),
        lambda counts: pd.DataFrame(counts.toarray()),
    ],
)
def test_a_matrix_of_counts_is_weighted_or_hashed_by_its_column_names(make):
    counter = CountVectorizer()
    counts = counter.fit_transform(TEXTS)
    assert_same(to_sklearn(sf.TFIDF()).fit_transform(make(counts)), TfidfTransformer().fit_transform(counts))
    named = [{f"x{j}": count for j, count in enumerate(row) if count} for row in counts.toarray()]
    expected = TfidfTransformer().fit_transform(FeatureHasher(2**12, alternate_sign=False).transform(named))
    ours = to_sklearn(sf.HashingTFIDF(2**12))
    assert_same(ours.fit_transform(make(counts)), expected)
    names = ours.get_feature_names_out(counter.get_feature_names_out())
    assert set(names[ours.transform(make(counts[:1])).indices]) == set(TEXTS[0].split())


def test_partial_fit_takes_the_empty_batches_that_fit_refuses():
    X, y = load_iris(return_X_y=True)
    ours = to_sklearn(sf.FeatureSelector(2))
    for batch, cause in [((X[:0], y[:0]), "no rows"), ((X, y, [0] * 150), "every sample_weight is zero")]:
        with pytest.raises(ValueError, match=cause):
            ours.fit(*batch)
        ours.partial_fit(*batch)
    assert list(ours.partial_fit(X, y).get_feature_names_out()) == ["x2", "x3"]


def test_a_constant_target_chooses_no_columns_and_says_so():
    wrapper = to_sklearn(sf.FeatureSelector(target="number"))
    with pytest.raises(ValueError, match="y has not varied"):
        wrapper.fit_transform(np.eye(4), np.ones(4))
