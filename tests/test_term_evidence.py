"""A term's evidence, and the selection of `k="auto"`."""

import datetime as dt
import itertools
import math
import pickle
import random

import brute_evidence
import numpy as np
import pytest
from brute_force import Document, learned, remembered
from river import evaluate, metrics, naive_bayes
from scipy import stats
from text_estimators import exact_state

import streamfeat as sf
from streamfeat.compat import to_sklearn


def stream(n, seed=0):
    """Each label has a word that it favours, among noise."""
    draw = random.Random(seed)
    labels = draw.choices("abc", [6, 3, 1], k=n)
    noise = [f"n{i}" for i in range(200)]
    texts = [
        [*draw.sample(noise, 8), *[f"is_{y}"] * (draw.random() < 0.5), *["the"] * (y != "c")] for y in labels
    ]
    return texts, labels


TEXTS, LABELS = stream(600)
SIGNAL = {"is_a", "is_b", "is_c", "the"}


def batched(texts=TEXTS, labels=LABELS, w=None, k="auto", **settings):
    model = sf.TermSelector(k, **settings)
    model.learn_many(texts, labels, w=w)
    return model


def kept(model):
    return set(dict(model.top_k()))


@pytest.mark.parametrize("term", ["is_c", "n7", "the"])
def test_it_is_the_ratio_of_two_of_scipys_probabilities(term):
    totals = np.array([LABELS.count(y) for y in "abc"])
    drawn = np.array(
        [sum(term in x and label == y for x, label in zip(TEXTS, LABELS, strict=True)) for y in "abc"]
    )
    drawn = min(drawn, totals - drawn, key=sum)
    priors = [
        stats.dirichlet_multinomial.pmf(drawn, a * totals / 600, sum(drawn)) for a in (1, 10, 100, 1000)
    ]
    expected = math.log(np.mean(priors)) - stats.multivariate_hypergeom.logpmf(drawn, totals, sum(drawn))
    assert batched().evidence(term) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("df", [2, 3, 6])
def test_its_e_value_has_a_mean_of_at_most_one_under_independence(df, multilabel):
    labels = [*"aaaaabbbc"]
    places = list(itertools.combinations(range(9), df))
    texts = [[place for place in places if i in place] for i in range(9)]
    model = batched(texts, [[y] for y in labels] if multilabel else labels, multilabel=multilabel)
    assert 0.4 < np.mean([math.exp(model.evidence(place)) for place in places]) <= 1 + 1e-9


def test_an_unseen_term_or_a_single_label_has_none():
    model = batched(TEXTS, ["a"] * 600)
    assert model.evidence("is_a") == batched().evidence("never") == 0
    assert model.top_k() == []


def test_without_discoveries_a_transform_keeps_nothing():
    model = batched(TEXTS[:5], LABELS[:5])
    assert model.top_k() == [] and model.transform_one(TEXTS[0]) == {}
    assert model.transform_many([" ".join(TEXTS[0])]) == [{}]
    assert model.transform_sparse(TEXTS).matrix.shape == (600, 0)


@pytest.mark.parametrize("seed", range(5))
def test_before_naive_bayes_which_fails_on_its_first_term_if_it_has_learned_none(seed):
    model, rows = sf.TermSelector("auto") | naive_bayes.MultinomialNB(), zip(*stream(300, seed), strict=True)
    assert evaluate.progressive_val_score(list(rows), model, metrics.Accuracy()).get() > 0.6


@pytest.mark.parametrize("rate", [0.001, 0.05, 0.5])
def test_the_rule_is_e_bh(rate, texts, labels):
    model = batched(texts, labels, k=10, false_discovery_rate=rate)
    evidence = brute_evidence.evidence(list(map(Document, map(sf.tokenize, texts), labels)))
    assert {term: model.evidence(term) for term in evidence} == pytest.approx(evidence, abs=1e-7)
    expected = brute_evidence.discoveries(evidence, rate)
    assert 20 < len(expected) < len(evidence) / 2
    assert model.top_k("auto") == [entry for entry in model.top_k(10**6) if entry.feature in expected]


@pytest.mark.parametrize(
    "settings", [{}, {"window": 400}, {"half_life": 300}, {"max_terms": 150}, {"min_df": 20}]
)
def test_it_keeps_the_signal_and_no_noise(settings):
    model = batched(**settings)
    assert kept(model) == SIGNAL
    assert model.transform_one(["n1", "is_b", "the", "the"]) == {"is_b": 1, "the": 2}
    assert set(model.freeze().terms) == set(model.transform_sparse(TEXTS).columns) == SIGNAL
    assert [term for term, _ in model.top_k(label="a")] == ["is_a", "the"]
    assert len(model.top_k(10)) == 10
    assert kept(batched(TEXTS, random.Random(0).sample(LABELS, 600), **settings)) == set()


def test_several_labels():
    draw = random.Random(0)
    assert kept(batched(TEXTS, [[y, draw.choice("xy")] for y in LABELS], multilabel=True)) == SIGNAL


@pytest.mark.parametrize("memory", [{}, {"window": 300}, {"half_life": 100}])
@pytest.mark.parametrize("weights", [1e-3, 50, {"a": 1, "b": 2.5, "c": 40}], ids=str)
def test_weights_that_are_equal_within_a_label_count_as_rows(weights, memory):
    w = [weights[y] for y in LABELS] if isinstance(weights, dict) else weights
    plain, weighted = batched(**memory), batched(w=w, **memory)
    for term in ("is_a", "is_c", "the", "n3"):
        assert weighted.evidence(term) == pytest.approx(plain.evidence(term), abs=1e-7)


def test_whole_weights_that_differ_count_aggregated_rows():
    w = random.Random(1).choices([1, 2, 5], k=600)
    repeated = batched(
        *([row for row, n in zip(rows, w, strict=True) for _ in range(n)] for rows in (TEXTS, LABELS))
    )
    assert batched(w=w).evidence("is_b") == pytest.approx(repeated.evidence("is_b"))


def test_other_weights_and_decay_follow_the_definition():
    draw = random.Random(0)
    documents = [
        Document(x, y, draw.uniform(0.1, 9), t) for t, (x, y) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    model = batched(w=[d.weight for d in documents], half_life=50)  # its landmark moves once
    expected = brute_evidence.evidence(remembered(documents, 599, half_life=50))
    assert {term: model.evidence(term) for term in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("memory", [{}, {"window": 200}, {"half_life": 400}])
def test_the_set_is_that_of_at_most_a_32nd_of_the_rows_ago(memory, texts, labels):
    auto, fixed, sets = sf.TermSelector("auto", **memory), sf.TermSelector(**memory), []
    for text, label in zip(texts[:300], labels, strict=False):
        learned(auto, [text], [label]), learned(fixed, [text], [label])
        sets.append(set(dict(fixed.top_k("auto"))))
        held = [{term for term in earlier if fixed.count(term)} for earlier in sets[-1 - int(fixed.n / 32) :]]
        assert kept(auto) in held and set(dict(auto.top_k("auto"))) == sets[-1]
    assert len(set(map(frozenset, sets))) > 5


@pytest.mark.parametrize("memory", [{}, {"window": 150}, {"half_life": 400}])
def test_asking_and_saving_change_nothing(memory, texts, labels):
    asked = sf.TermSelector("auto", **memory)
    for i, (text, label) in enumerate(zip(texts, labels, strict=True)):
        asked.learn_one(text, label)
        asked.transform_one(text)
        asked = asked if i % 50 else pickle.loads(pickle.dumps(asked))
    silent = batched(texts, labels, **memory)
    assert exact_state(asked)["chosen"] == exact_state(silent)["chosen"] and kept(silent)


def test_a_batch_that_ends_in_an_error_leaves_a_set():
    model = sf.TermSelector("auto")
    with pytest.raises(TypeError, match="row 600"):
        model.learn_many([*TEXTS, 7, *TEXTS], [*LABELS, "a", *LABELS])
    assert kept(model) == SIGNAL


def test_time_alone_renews_the_set():
    model = sf.TermSelector("auto", half_life=dt.timedelta(seconds=10))
    model.learn_many(TEXTS, LABELS, t=0)
    assert kept(model) == SIGNAL
    model.advance(100)
    assert kept(model) == set()


def test_a_merge_and_a_change_of_settings_renew_it():
    model = batched(TEXTS[:5], LABELS[:5])
    assert kept(model) == set()
    model.merge(batched(TEXTS[5:], LABELS[5:]))
    assert kept(model) == SIGNAL and model.evidence("the") == pytest.approx(batched().evidence("the"))
    model.k = 1
    assert len(model.top_k()) == 1
    model.mutate({"k": "auto", "false_discovery_rate": 1e-90})
    assert kept(model) == set()


def test_by_key_and_in_scikit_learn():
    keyed = sf.PerKey(sf.TermSelector("auto", on="text"), by="key")
    keyed.learn_many([{"key": key, "text": x} for key in "ab" for x in TEXTS], LABELS + LABELS[::-1])
    assert (kept(keyed["a"]), kept(keyed["b"])) == (SIGNAL, set())
    adapter = to_sklearn(sf.TermSelector("auto")).fit([" ".join(x) for x in TEXTS], LABELS)
    assert set(adapter.get_feature_names_out()) == SIGNAL


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"k": "auto", "strategy": "per_label"}, "strategy 'per_label'"),
        ({"k": "auto", "strategy": "diverse"}, "strategy 'diverse'"),
        ({"k": "all"}, "integer or 'auto'"),
        ({"false_discovery_rate": 1}, "below 1"),
        ({"false_discovery_rate": "5%"}, "must be a number"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        sf.TermSelector(**settings)
