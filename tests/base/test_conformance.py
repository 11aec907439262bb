"""River's contract, for every estimator."""

import copy
import datetime as dt
import inspect
import pickle

import pandas as pd
import pytest
from brute_force import learned
from river import checks, compose, evaluate, linear_model, metrics, naive_bayes
from river.checks import common

import streamfeat as sf

MODELS = [
    sf.TFIDF(on="text"),
    sf.TFIDF(on="text", k=20, stop_words=["the"], ngram_range=(1, 2), window=30),
    sf.HashingTFIDF(64, on="text", half_life=20),
    sf.Cooccurrence(on="text", min_count=1),
    sf.Cooccurrence(on="text", span=None, measure="mi", max_pairs=500),
    sf.TermSelector(20, on="text"),
    sf.TermSelector(20, on="text", measure="chi2", max_terms=200),
    sf.TermSelector(20, on="text", strategy="per_label", keep_numbers=False),
    sf.TermSelector(20, on="text", strategy="diverse", analyzer="char_wb", ngram_range=(3, 3)),
    sf.TermSelector("auto", on="text", false_discovery_rate=0.5),
    sf.TFIDF(on="text", analyzer="log"),
    sf.BM25(on="text", k=50),
    sf.Cooccurrence(on="text", min_count=1, breaks=True),
    sf.Trending(20, on="text", recent=10, half_life=30),
    sf.FeatureSelector(1),
    sf.FeatureSelector(1, method="bins", half_life=50),
    sf.FeatureSelector("auto", window=100),
    sf.FeatureSelector(1, target="number"),
    sf.FeatureSelector(1, strategy="diverse"),
]
# These add fields, take them away or cast them to floats, so they need documents that are dicts of counts.
FIELD_CHECKS = [
    common.check_shuffle_features_no_impact,
    common.check_emerging_features,
    common.check_disappearing_features,
    common.check_radically_disappearing_features,
    common.check_learn_many_matches_learn_one,
]
ROW_CHECKS = [
    common.check_learn_one,
    common.check_transform_one,
    common.check_pickling,
    common.check_predict_one_pure,
    common.check_predict_one_before_any_learn,
    common.check_no_state_aliasing_with_input,
    common.check_clone_is_independent,
    common.check_transform_many_matches_transform_one,
]
each_model = pytest.mark.parametrize("model", MODELS, ids=str)


@pytest.fixture
def rows(texts, labels):
    """Text for the text estimators, and two features for the other."""
    return [
        ({"text": text[:200], "length": len(text), "mail": float("message" in text)}, label == "email")
        for text, label in zip(texts[:80], labels, strict=False)
    ]


def for_model(model, rows):
    if isinstance(model, sf.FeatureSelector):
        return [({"length": x["length"], "mail": x["mail"]}, y) for x, y in rows]
    return rows


@each_model
@pytest.mark.filterwarnings("ignore:.*labels are categories")  # river also tries a regression target
def test_check_estimator(model):
    checks.check_estimator(model)


@each_model
@pytest.mark.parametrize("check", ROW_CHECKS)
def test_checks_with_text(model, check, rows):
    check(model.clone(), for_model(model, rows))


@pytest.mark.parametrize(
    "model",
    [
        sf.TFIDF(),
        sf.HashingTFIDF(),
        sf.BM25(),
        sf.Cooccurrence(span=None),
        sf.TermSelector(),
        sf.Trending(recent=9),
        sf.FeatureSelector(),
    ],
    ids=str,
)
@pytest.mark.parametrize("check", FIELD_CHECKS)
def test_checks_with_counts(model, check, rows):
    counts = [({word: x["text"].count(word) for word in ("the", "is", "of", "if", "to")}, y) for x, y in rows]
    check(model.clone(), counts)


@pytest.mark.parametrize("inner", [sf.TFIDF(on="text"), sf.TermSelector(20, on="text")], ids=str)
def test_a_model_for_each_key(inner, rows):
    model = sf.PerKey(inner, by="mail")
    for check in checks.yield_checks(model):
        if "dataset" not in getattr(check, "keywords", {}):
            check(model.clone())
    for check in ROW_CHECKS:
        check(model.clone(), rows)


@pytest.mark.parametrize("check", ROW_CHECKS)
def test_several_labels_and_frozen_selections(check, rows):
    several = [(x, {"mail": y, "long": x["length"] > 200}) for x, y in rows]
    check(sf.TermSelector(20, on="text", multilabel=True), several)
    check(sf.FrozenTerms(["the", "message"], on="text"), rows)
    check(sf.FrozenColumns(["length"]), for_model(sf.FeatureSelector(), rows))


@pytest.mark.parametrize("memory", [{}, {"window": 30}, {"half_life": 20, "max_terms": 200}], ids=str)
def test_the_classifier(memory, rows):
    model = sf.TermClassifier(on="text", **memory)
    checks.check_estimator(sf.TermClassifier(**memory))
    for check in ROW_CHECKS:
        if "transform" not in check.__name__:
            check(model.clone(), rows)
    assert evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get() > 0.5


def test_alerts():
    """River's other checks pass no time, or take a timedelta for a mutable default."""
    model = sf.Alerts(dt.timedelta(seconds=10), on="text", by="key", min_count=3)
    for check in checks.yield_checks(model):
        takes_data = "dataset" in getattr(check, "keywords", {})
        if not takes_data and check is not common.check_init_default_params_are_not_mutable:
            check(model.clone())
    for t in range(120):
        model.learn_one({"text": "all is well" if t < 100 else "disk full", "key": "db"}, t=t)
    for twin in (copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert (repr(twin), twin.incidents) == (repr(model), model.incidents)
        assert [alert.terms for alert in twin.poll()] == [("disk", "full")]
    assert (len(model.poll()), model.clone().n) == (1, 0)


@each_model
def test_in_a_pipeline(model, rows):
    rows, pipeline, alone = for_model(model, rows), model.clone() | naive_bayes.MultinomialNB(), model.clone()
    score = evaluate.progressive_val_score(rows, pipeline, metrics.Accuracy())
    for x, y in rows:
        alone.learn_one(x, *[y] * alone._supervised)
    assert score.get() > 0.5
    assert pipeline[0].top_k() == alone.top_k()
    assert pipeline[0].top_k(5) == alone.top_k(5) != []
    assert type(model).__name__ in pipeline.debug_one(rows[0][0])


@each_model
def test_copies_are_equal_and_independent(model, rows):
    model = model.clone()
    model.learn_many(
        *[list(column) for column in zip(*for_model(model, rows), strict=True)][: 1 + model._supervised]
    )
    for twin in (copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert (repr(twin), twin.top_k()) == (repr(model), model.top_k())
        twin.learn_one(for_model(model, rows)[0][0], *[True] * model._supervised, w=50)
        assert twin.n > model.n
    assert model.clone().n == 0


@pytest.mark.parametrize(
    "model", [*MODELS, sf.TermClassifier(), sf.Alerts(), sf.MutualInfo(), sf.KNNMutualInfo()], ids=str
)
def test_only_the_first_argument_is_positional(model):
    kinds = [parameter.kind for parameter in inspect.signature(type(model)).parameters.values()]
    assert set(kinds[1:]) <= {inspect.Parameter.KEYWORD_ONLY}


@pytest.mark.parametrize("model", [sf.MutualInfo(), sf.KNNMutualInfo()], ids=str)
@pytest.mark.parametrize(
    "check",
    [common.check_repr, common.check_doc, common.check_clone_same_class, common.check_clone_is_idempotent],
)
def test_statistics(model, check):
    check(model)


def test_a_classifier_learns_only_selected_terms(texts, labels):
    model = sf.TFIDF() | sf.TermSelector(5) | linear_model.LogisticRegression()
    learned(model[0] | model[1], texts, labels)
    model.learn_one(" ".join(texts), True, w=1e-9)
    assert set(model[2].weights) == set(dict(model[1].top_k()))


def test_a_union_hands_on_labels_and_keeps_counts(texts, labels):
    pairs = learned(sf.Cooccurrence(min_count=1), ["alpha beta"])
    union = sf.TermSelector(1) + pairs
    union.learn_one("gamma", "a")
    union.learn_one("", "b")
    assert union.transform_one("alpha beta gamma") == {"gamma": 1, "alpha beta": 1}


def test_a_pipeline_routes_weight_and_time():
    minute = dt.timedelta(minutes=1)
    model = sf.TFIDF(half_life=minute) | sf.TermSelector(window=minute) | naive_bayes.MultinomialNB()
    model.learn_one("aa", 0, w=4, t=0)
    model.learn_one("bb", 1, w=3, t=60)
    assert (model[0].n, model[1].n) == (5, 3)


def test_a_pipeline_in_mini_batches(texts, labels):
    model = compose.Pipeline(sf.TFIDF(), sf.TermSelector(30), naive_bayes.MultinomialNB())
    model.learn_many(pd.Series(texts[:200]), pd.Series(labels[:200]))
    assert model[1].top_k() == learned(sf.TermSelector(30), texts[:200], labels[:200]).top_k()
    assert list(model.predict_many(pd.Series(texts[:20]))) == [model.predict_one(text) for text in texts[:20]]


class Counting(sf.TFIDF):
    def __init__(self, k=3):
        super().__init__(k=k)
        self.notes = []


def test_a_subclass_keeps_its_own_attributes_in_copies():
    model = learned(Counting(5), ["aa"])
    model.notes.append("kept")
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert (type(twin), twin.k, twin.df("aa"), twin.notes) == (Counting, 5, 1, ["kept"])
        assert twin.notes is not model.notes


def test_a_subclass_is_saved_as_the_class_that_it_extends(tmp_path):
    learned(Counting(), ["aa"]).save(tmp_path / "state")
    loaded = sf.load(tmp_path / "state")
    assert (type(loaded), loaded.k, loaded.df("aa")) == (sf.TFIDF, 3, 1)


class Passing(sf.TFIDF):
    def __init__(self, note="", **kwargs):
        super().__init__(lowercase=False, **kwargs)
        self.note = note


def test_a_subclass_keeps_the_settings_that_it_passes_on():
    model = learned(Passing("mine", k=2, window=3, ngram_range=(1, 2)), ["Aa bb"])
    for twin in (model.clone(), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        settings = (twin.note, twin.k, twin.window, twin.ngram_range, twin.lowercase)
        assert (type(twin), settings) == (Passing, ("mine", 2, 3, (1, 2), False))
    assert twin.df("Aa") == 1
    assert (model.clone({"k": 7}).k, model.clone({"k": 7}).window) == (7, 3)
    with pytest.raises(ValueError, match="k is 2 here and None there"):
        Passing(k=2).merge(Passing())
