"""scikit-learn's own checks of a transformer, with each exception declared."""

import pytest
from sklearn.utils import estimator_checks as checks
from sklearn.utils import get_tags

import streamfeat as sf
from streamfeat.compat import to_sklearn

REPEATS = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"],
    "a repeated row is its own nearest neighbour, which a heavier row is not",
)
CASES = {
    "TFIDF": (sf.TFIDF(), {}),
    "HashingTFIDF": (sf.HashingTFIDF(64), {}),
    "BM25": (sf.BM25(), {}),
    "Cooccurrence": (sf.Cooccurrence(span=None, min_count=1), {}),
    "TermSelector": (sf.TermSelector(), {}),
    "Trending": (sf.Trending(), {}),
    "FeatureSelector": (sf.FeatureSelector(), REPEATS),
    "regression": (sf.FeatureSelector(target="number"), {}),
    "frozen": (sf.FrozenColumns([0]), {"check_sample_weights_shape": "it ignores weights"}),
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of random labels, and of skipped checks


@pytest.mark.parametrize("name", CASES)
def test_check_estimator(name):
    estimator, exceptions = CASES[name]
    results = checks.check_estimator(to_sklearn(estimator), expected_failed_checks=exceptions)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == exceptions.keys()
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("name", ["TFIDF", "HashingTFIDF", "FeatureSelector"])
@pytest.mark.parametrize(
    "check",
    [
        checks.check_set_output_transform,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_get_feature_names_out_error,
    ],
)
def test_the_checks_that_scikit_learn_keeps_for_its_own(name, check):
    check(name, to_sklearn(CASES[name][0]))


@pytest.mark.parametrize(
    "estimator", [sf.Cooccurrence(), sf.TFIDF(on="body"), sf.PerKey(sf.FeatureSelector(), by="site")]
)
def test_those_that_take_no_matrix_say_so_as_count_vectorizer_does(estimator):
    assert not get_tags(to_sklearn(estimator)).input_tags.two_d_array
