"""The estimators and options that the state machine runs, each with what its ranking must be."""

import datetime as dt
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import brute_evidence
import brute_force
import brute_sets
import pytest
from brute_force import assert_top, periods, remembered
from sklearn.feature_extraction.text import CountVectorizer

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)
RECENT = 4  # seconds
WORDS = ["aa", "bb", "cc", "dd", "ee", "ff", "x", "r2d2", "café", "atermofoversixteenbytes"]


def as_tokens(document):
    return {"text": document.tokens}


def as_text(document):
    return {"text": " ".join(document.tokens)}


def as_row(document):
    return {word: word in document.tokens for word in WORDS[:4]}


def the_best(scores):
    """A check for estimators that list the k highest of `scores`."""
    return lambda model, k, *held, **options: assert_top(model.top_k(k), scores(*held, **options), k)


@dataclass
class Kind:
    make: type
    check: Callable  # takes the estimator, k, the documents held, and `options`
    options: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)  # for the estimator alone
    event: Callable = as_tokens

    def __str__(self):
        return f"{self.make.__name__}{self.options | self.settings}"

    def new(self, memory):
        spans = {name: seconds * SECOND for name, seconds in memory.items()}
        on = {} if self.event is as_row else {"on": "text"}
        return self.make(**on, **self.options, **self.settings, **spans)

    def label(self, document):
        several = {0: [], 1: [1, "x"], "x": ["x"]}
        return several[document.label] if (self.options | self.settings).get("multilabel") else document.label

    def held(self, documents, now, memory):
        """The documents that count, as one list or for a trend as two."""
        if self.make is sf.Trending:
            return periods(documents, now, RECENT, **memory)
        return [remembered(documents, now, **memory)]


def analyzed_scores(**options):
    analyze = CountVectorizer(**options).build_analyzer()
    return lambda held: brute_force.tfidf_scores(
        [d._replace(tokens=analyze(" ".join(d.tokens))) for d in held]
    )


def unbroken_pair_scores(held, **options):
    """A single letter is dropped, and so breaks the text."""
    runs = [
        d._replace(tokens=list(run))
        for d in held
        for is_word, run in itertools.groupby(d.tokens, lambda token: len(token) > 1)
        if is_word
    ]
    return brute_force.pair_scores(runs, **options)


def check_bm25(model, k, held):
    assert_top(model.top_k(k), brute_force.tfidf_scores(held), k)
    n, length = sum(d.weight for d in held), sum(d.weight * len(d.tokens) for d in held)
    assert model.mean_length == pytest.approx(n and length / n)


def check_turns(model, k, held, **options):
    assert dict(model.top_k(k)) == pytest.approx(brute_sets.turns(held, k, **options), rel=1e-7, abs=1e-9)


def check_columns(model, k, held):
    """Each column is a word's presence. Under decay a score is less chance, so at most the plain one."""
    exact = brute_force.term_scores(held)
    for word, score in model.top_k(k):
        plain = exact.get(word, 0)
        assert 0 <= score <= plain + 1e-9 if model.half_life else score == pytest.approx(plain, abs=1e-9)
    assert len(model.top_k(k)) == (min(k, 4) if len({d.label for d in held}) > 1 else 0)


def check_diverse(model, k, held):
    """The first pick is the best, none gains more than it scores alone, and a copy picks the same."""
    picks, scores = model.top_k(k), {feature: model.score(feature) for feature, _ in model.top_k(20)}
    if isinstance(model, sf.TermSelector):
        assert scores == pytest.approx(brute_force.term_scores(held), abs=1e-9)
    assert len(picks) == min(k, len(scores))
    assert_top(picks[:1], scores, 1)
    assert all(gain <= scores[feature] + 1e-9 for feature, gain in picks)
    assert dict(model.clone(include_attributes=True).top_k(k)) == pytest.approx(dict(picks), abs=1e-9)


def check_auto_terms(model, k, held):
    """The set may be a little old, but one that is chosen now is that of the e-BH rule."""
    evidence, scores = brute_evidence.evidence(held), brute_force.term_scores(held)
    assert {term: model.evidence(term) for term in evidence} == pytest.approx(evidence, abs=1e-6)
    assert dict(model.top_k()) == pytest.approx({term: scores[term] for term, _ in model.top_k()}, abs=1e-9)
    assert set(dict(model.top_k("auto"))) == brute_evidence.discoveries(evidence, model.false_discovery_rate)


def check_auto_columns(model, k, held):
    """The evidence is that of one pass over the rows held, the set follows from it, and a copy agrees."""
    evidence = {word: model.evidence(word) for word in WORDS[:4]}
    if not model.half_life:
        fresh = model.clone({"window": None})
        for d in held:
            fresh.learn_one(as_row(d), d.label, w=d.weight)
        assert evidence == pytest.approx({word: fresh.evidence(word) for word in evidence}, abs=1e-7)
    assert set(dict(model.top_k("auto"))) == brute_evidence.discoveries(evidence, model.false_discovery_rate)
    assert set(dict(model.clone(include_attributes=True).top_k())) == set(dict(model.top_k()))


def check_classifier(model, k, held):
    expected = brute_evidence.probabilities(held, WORDS[:k])
    assert model.predict_proba_one({"text": WORDS[:k]}) == pytest.approx(expected)


TERMS, PAIRS = the_best(brute_force.term_scores), the_best(brute_force.pair_scores)
TRENDS = the_best(brute_force.trend_scores)
CHARACTERS = {"analyzer": "char_wb", "ngram_range": (2, 3)}
AUTO = {"k": "auto", "false_discovery_rate": 0.99}  # so that a few documents can be enough
KINDS = [
    Kind(sf.TFIDF, the_best(brute_force.tfidf_scores)),
    Kind(sf.TFIDF, the_best(analyzed_scores(**CHARACTERS)), {}, CHARACTERS, as_text),
    Kind(
        sf.TFIDF,
        the_best(analyzed_scores(token_pattern=r"\b[^\W\d]{2,}\b")),
        {},
        {"keep_numbers": False},
        as_text,
    ),
    Kind(sf.HashingTFIDF, the_best(brute_force.tfidf_scores)),
    Kind(sf.BM25, check_bm25),
    Kind(sf.TermSelector, TERMS, {"measure": "mi"}),
    Kind(sf.TermSelector, TERMS, {"measure": "chi2"}),
    Kind(sf.TermSelector, the_best(brute_sets.summed_scores), {"measure": "mi"}, {"multilabel": True}),
    Kind(sf.TermSelector, check_turns, {}, {"strategy": "per_label"}),
    Kind(sf.TermSelector, check_turns, {"multilabel": True}, {"strategy": "per_label"}),
    Kind(sf.TermSelector, check_diverse, {}, {"strategy": "diverse"}),
    Kind(sf.Cooccurrence, PAIRS, {"measure": "npmi", "min_count": 0, "span": 3}),
    Kind(sf.Cooccurrence, PAIRS, {"measure": "mi", "min_count": 0, "span": None}),
    Kind(sf.Cooccurrence, PAIRS, {"measure": "pmi", "min_count": 0, "symmetric": True}),
    Kind(sf.Cooccurrence, the_best(unbroken_pair_scores), {"min_count": 0}, {"breaks": True}, as_text),
    Kind(sf.Trending, TRENDS, {}, {"recent": RECENT * SECOND}),
    Kind(sf.Trending, TRENDS, {"min_score": 1.5}, {"recent": RECENT * SECOND}),
    Kind(sf.FeatureSelector, check_columns, {}, {"discrete": True}, as_row),
    Kind(sf.FeatureSelector, check_diverse, {}, {"discrete": True, "strategy": "diverse"}, as_row),
    Kind(sf.TermSelector, check_auto_terms, {}, AUTO),
    Kind(sf.FeatureSelector, check_auto_columns, {}, AUTO, as_row),
    Kind(sf.TermClassifier, check_classifier),
]
