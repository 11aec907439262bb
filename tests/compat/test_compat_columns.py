"""Features keep their columns, new ones are reported, and frozen or hashed columns never change."""

import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from compat_data import LABELS, NEW, ROWS, TEXTS, assert_same
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif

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


@pytest.mark.parametrize(
    "estimator", [sf.TermSelector(6, window=30), sf.TFIDF(window=8, normalize=False)], ids=str
)
def test_partial_fit_keeps_features_in_their_columns_and_reuses_the_others(estimator):
    warnings.simplefilter("ignore", ColumnsChangedWarning)
    rng, ours, places, most = random.Random(0), to_sklearn(estimator), {}, 0
    for step in range(40):
        texts = [
            " ".join(f"w{step + rng.randrange(9)}" for _ in range(rng.randrange(1, 4))) for _ in range(6)
        ]
        ours = pickle.loads(pickle.dumps(ours.partial_fit(texts, [0, 1] * 3)))
        names = ours.get_feature_names_out()
        before, places = places, {name: place for place, name in enumerate(names) if name != f"#{place}"}
        assert all(places[name] == before[name] for name in places.keys() & before)
        assert len(names) == (most := max(most, len(places)))
        for text, row in zip(texts, ours.transform(texts).toarray(), strict=True):
            found = {name: value for name, value in zip(names, row, strict=True) if value}
            assert found == pytest.approx(ours.estimator_.transform_one(text))


@pytest.mark.parametrize("by", [None, "site"])
def test_a_missing_number_stays_nan_and_an_absent_key_is_zero(by):
    selector = sf.FeatureSelector(1) if by is None else sf.PerKey(sf.FeatureSelector(1), by=by)
    ours = to_sklearn(selector).fit([{"site": "n", "x": i % 2 + i / 100} for i in range(40)], LABELS)
    rows = [{"site": "n"} | cell for cell in ({"x": None}, {"x": np.nan}, {}, {"x": 2.0})]
    np.testing.assert_equal(ours.transform(rows).toarray().ravel(), [np.nan, np.nan, 0, 2])
    np.testing.assert_equal(ours.transform(pd.DataFrame(rows)).toarray().ravel(), [np.nan] * 3 + [2])
    with pytest.raises(ValueError, match="lacks the selected column 'x'"):
        ours.transform(pd.DataFrame({"site": ["n"]}))


def test_a_discrete_number_gets_a_column_for_each_value_and_a_bool_one():
    rows = [{"zip": 10 + i % 4, "paid": i % 2 == 0} for i in range(40)]
    ours = to_sklearn(sf.FeatureSelector(2, discrete=["zip"])).fit(rows, LABELS)
    spelled = [row | {"zip": str(row["zip"])} for row in rows]
    theirs = DictVectorizer().fit(spelled)
    for adapter in (ours, to_sklearn(ours.estimator_.freeze())):
        assert_same(adapter.transform(rows), theirs.transform(spelled))
        assert list(adapter.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("as_frame", [False, True])
def test_get_support_marks_the_selected_columns(as_frame):
    X, y = load_iris(return_X_y=True, as_frame=as_frame)
    ours, theirs = (
        to_sklearn(sf.FeatureSelector(2)).fit(X, y),
        SelectKBest(mutual_info_classif, k=2).fit(X, y),
    )
    for indices in (False, True):
        np.testing.assert_equal(ours.get_support(indices), theirs.get_support(indices))


def test_get_support_needs_a_selector_of_columns():
    words = CountVectorizer().fit(TEXTS)
    support = to_sklearn(sf.TermSelector(4)).fit(words.transform(TEXTS), LABELS).get_support()
    assert list(words.get_feature_names_out()[support]) == ["crude", "oil", "wheat", "winter"]
    with pytest.raises(ValueError, match="not columns of X"):
        to_sklearn(sf.TermSelector(4)).fit(TEXTS, LABELS).get_support()
    assert not hasattr(to_sklearn(sf.TFIDF()), "get_support")


def test_auto_keeps_the_features_beyond_chance_or_none():
    ours = to_sklearn(sf.TermSelector("auto"))
    assert list(ours.fit(TEXTS, LABELS).get_feature_names_out()) == ["crude", "oil", "wheat", "winter"]
    assert ours.fit_transform(TEXTS, ["a", "a", "b", "b"] * 10).shape == (40, 0)
    ours = to_sklearn(sf.FeatureSelector("auto")).fit(pd.DataFrame(ROWS), LABELS)
    assert ours.get_support().tolist() == [True, False, False]
    assert ours.fit_transform(ROWS, ["a", "a", "b", "b"] * 10).shape == (40, 0)
