"""Columns that change are reported, and frozen or hashed ones never do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from compat_data import LABELS, NEW, ROWS, TEXTS, assert_same
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer

import streamfeat as sf
from streamfeat.compat import ColumnsChangedWarning, to_sklearn

pytestmark = pytest.mark.filterwarnings("error")
LATER = ["barley", "apples"] * 100, ["fuel", "food"] * 100


@pytest.mark.parametrize("first", ["transform", "fit_transform"])
def test_a_change_between_transforms_is_reported_once(first):
    ours = to_sklearn(sf.TermSelector(2)).fit(TEXTS, LABELS)
    ours.transform(NEW) if first == "transform" else ours.fit_transform(TEXTS, LABELS)
    ours = pickle.loads(pickle.dumps(ours)).partial_fit(*LATER)
    expected = r"column 0 was 'crude' and is 'apples'.* freeze\(\) or a HashingTFIDF.* river pipeline"
    with pytest.warns(ColumnsChangedWarning, match=expected) as caught:
        ours.transform(NEW)
    assert caught[0].filename == __file__
    ours.partial_fit(TEXTS * 50, LABELS * 50).transform(NEW)


def test_a_column_that_is_added_is_a_change():
    ours = to_sklearn(sf.FeatureSelector(1, discrete=True))
    ours.fit_transform([{"port": "x"}, {"port": "y"}], [0, 1])
    with pytest.warns(ColumnsChangedWarning, match="column 2 was absent and is 'port=z'"):
        ours.partial_fit([{"port": "z"}], [1]).transform([])


def test_what_misleads_no_model_is_not_reported():
    ours = to_sklearn(sf.TermSelector(2))
    ours.partial_fit(TEXTS, LABELS).partial_fit(*LATER).transform(NEW)  # nobody saw the first columns
    ours.partial_fit(*LATER).transform(NEW)  # the same ones
    assert list(ours.get_feature_names_out()) == ["apples", "barley"]
    assert ours.fit(TEXTS, LABELS).transform(["crude"]).toarray().tolist() == [[1, 0]]  # a new start
    hashing = to_sklearn(sf.HashingTFIDF(8))
    assert hashing.fit_transform(TEXTS).shape == hashing.partial_fit(*LATER).transform(TEXTS).shape


def test_frozen_terms_are_fixed_columns():
    frozen = to_sklearn(sf.TermSelector(4)).fit(TEXTS, LABELS).estimator_.freeze()
    ours, theirs = to_sklearn(frozen), CountVectorizer(vocabulary=["crude", "oil", "wheat", "winter"])
    assert_same(ours.transform(NEW), theirs.transform(NEW))
    for other in (ours.partial_fit(*LATER), clone(ours).fit(LATER[0]), pickle.loads(pickle.dumps(ours))):
        assert_same(other.transform(NEW), theirs.transform(NEW))
        assert list(other.get_feature_names_out()) == theirs.vocabulary


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_frozen_features_keep_their_categories(make):
    frozen = to_sklearn(sf.FeatureSelector(3)).fit(ROWS, LABELS).estimator_.freeze()
    ours, theirs, new = to_sklearn(frozen), DictVectorizer().fit(ROWS), [ROWS[0] | {"port": "w"}, ROWS[1]]
    assert_same(ours.transform(make(new)), theirs.transform(new))
    assert_same(ours.partial_fit(make(new)).transform(make(new)), theirs.transform(new))
    assert_same(clone(ours).fit_transform(make(new)), theirs.transform(new))


def test_a_frozen_selection_takes_a_matrix_only_if_it_came_from_one():
    X, y = load_iris(return_X_y=True)
    ours = to_sklearn(to_sklearn(sf.FeatureSelector(2)).fit(X, y).estimator_.freeze())
    assert np.array_equal(ours.transform(X).toarray(), X[:, 2:])
    with pytest.raises(ValueError, match="lacks the selected column 3"):
        ours.transform(X[:, :3])
    terms = to_sklearn(sf.FrozenTerms(["oil"]))
    for call in (terms.transform, terms.fit_transform):
        with pytest.raises(ValueError, match="4 unnamed columns"):
            call(X)
