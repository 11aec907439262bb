import math
from decimal import Decimal

import numpy as np
import pytest
from brute_force import learned
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import streamfeat as sf

ORACLES = {
    "mi": mutual_info_score,
    "chi2": lambda a, b: chi2_contingency(contingency_matrix(a, b), correction=False).statistic,
}


@pytest.mark.parametrize("measure", ORACLES)
def test_scores_equal_scikit_learn_and_scipy(texts, labels, measure):
    vectorizer = CountVectorizer(binary=True, min_df=15)
    presence = vectorizer.fit_transform(texts).toarray()
    model, in_email = learned(sf.TermSelector(measure=measure), texts, labels), np.array(labels) == "email"
    for term, present in zip(vectorizer.get_feature_names_out(), presence.T, strict=True):
        assert model.score(term) == pytest.approx(ORACLES[measure](present, labels))
        assert model.score(term, "email") == pytest.approx(ORACLES[measure](present, in_email), abs=1e-12)
        assert (model.count(term), model.count(term, "email")) == (present.sum(), present[in_email].sum())


@pytest.mark.parametrize(("measure", "expected"), [("mi", 0.0001105 * math.log(2)), ("chi2", 284)])
def test_the_worked_example_of_manning_raghavan_and_schuetze(measure, expected):
    model = sf.TermSelector(measure=measure)
    for label, with_term, without in [("poultry", 49, 141), ("other", 27_652, 774_106)]:
        model.learn_many(["export", ""], [label] * 2, w=[with_term, without])
    assert model.score("export") == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
def test_a_term_in_every_document_or_in_none_scores_zero(measure):
    model = sf.TermSelector(measure=measure)
    model.learn_many(["all aa", "all bb", "all aa"], [0, 1, 2], w=[0.1, 0.2, 0.3])
    assert model.score("all") == model.score("none") == model.score("aa", "unknown label") == 0


def test_a_zero_count_is_an_absence():
    model = learned(sf.TermSelector(1), [{"on": 1, "flag": 5}, {"on": 1, "flag": 0}], "ab")
    assert dict(model.top_k()) == pytest.approx({"flag": math.log(2)})


def test_an_untouched_term_changes_its_score():
    model = learned(sf.TermSelector(), ["aa", "bb"], [0, 1])
    model.top_k()
    learned(model, ["", ""], [0, 0])
    assert dict(model.top_k())["aa"] == pytest.approx(mutual_info_score([1, 0, 0, 0], [0, 1, 0, 0]))


def test_ties_go_by_name_whatever_the_order_of_arrival():
    documents = [["q", "d"], ["m", 2], ["e", 10]]
    for order in (documents, documents[::-1]):
        assert [term for term, _ in learned(sf.TermSelector(), order, "xyz").top_k(4)] == [10, 2, "d", "e"]


def test_the_filter_comes_before_the_cut():
    model = learned(sf.TermSelector(1, measure="pmi", min_df=2), ["once often", "often", "often", ""], "aabb")
    assert dict(model.top_k()) == pytest.approx({"often": math.log(4 / 3)})


def test_a_label_lists_only_its_own_terms():
    model = learned(sf.TermSelector(), ["great film", "awful film"], ["good", "bad"])
    assert [term for term, _ in model.top_k(label="good")] == ["great"]
    assert model.top_k(label="unknown") == []


def test_everything_passes_until_there_are_two_labels():
    model = learned(sf.TermSelector(1), ["aa bb"], [0])
    assert (model.top_k(), model.transform_one({"zz": 0.5})) == ([], {"zz": 0.5})
    model.learn_one("bb", 1)
    assert model.transform_one({"aa": 0.5, "bb": 2, "zz": 1}) == {"aa": 0.5}


@pytest.mark.parametrize("missing", [None, math.nan, Decimal("NaN"), np.datetime64("NaT", "s")])
def test_a_document_without_a_label_is_skipped_and_moves_no_clock(missing):
    model = learned(sf.TermSelector(window=2), ["aa", "bb", "cc"], [0, 1, missing])
    assert (model.n, model.count("aa"), model.count("cc"), model.labels) == (2, 1, 0, [0, 1])


def test_labels_of_any_hashable_type():
    model = learned(sf.TermSelector(), ["aa", "bb", "cc", "dd"], [1, "1", (1, 2), np.int64(1)])
    assert [model.count(term, 1) for term in ("aa", "bb", "dd")] == [1, 0, 1]
    assert model.top_k(label=(1, 2))[0].feature == "cc"


def test_chinese_reviews():
    model = learned(sf.TermSelector(), ["饭很好吃", "真好吃啊", "太难吃了", "难吃得很"], "++--")
    assert [model.top_k(label=label)[0].feature for label in "+-"] == ["好吃", "难吃"]
