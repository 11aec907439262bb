"""Learning, querying, advancing, merging, saving and loading in any order, against a list of documents."""

import datetime as dt
import pickle
import tempfile
from pathlib import Path

import brute_force
import pytest
from brute_force import Document, assert_top, remembered
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import streamfeat as sf

KINDS = [
    (sf.TFIDF, {}, brute_force.tfidf_scores),
    (sf.HashingTFIDF, {}, brute_force.tfidf_scores),
    (sf.TermSelector, {"measure": "mi"}, brute_force.term_scores),
    (sf.TermSelector, {"measure": "chi2"}, brute_force.term_scores),
    (sf.Cooccurrence, {"measure": "npmi", "min_count": 0, "span": 3}, brute_force.pair_scores),
    (sf.Cooccurrence, {"measure": "mi", "min_count": 0, "span": None}, brute_force.pair_scores),
    (sf.Cooccurrence, {"measure": "pmi", "min_count": 0, "symmetric": True}, brute_force.pair_scores),
]
DOCUMENTS = st.builds(
    Document,
    st.lists(st.sampled_from([*"abcdefgh", "é", "a term of over sixteen bytes"]), max_size=6),
    st.sampled_from([0, 1, "x"]),
    st.sampled_from([1, 1, 1, 0, 0.25, 7]),
    st.integers(-12, 3),  # relative to now
)


class Lifetime(RuleBasedStateMachine):
    @initialize(kind=st.sampled_from(KINDS), memory=st.sampled_from([{}, {"window": 10}, {"half_life": 25}]))
    def begin(self, kind, memory):
        self.kind, self.options, self.scores = kind
        self.memory, self.documents, self.now, self.n_late = memory, [], 0, 0
        self.model = self.kind(
            **self.options, **{name: dt.timedelta(seconds=s) for name, s in memory.items()}
        )
        if memory:
            self.model.advance(0)

    def teach(self, model, document, now):
        """Learn a document on an estimator whose clock shows `now`, and return what it then shows."""
        document = document._replace(time=now + document.time)
        label = [document.label] if self.kind is sf.TermSelector else []
        model.learn_one(document.tokens, *label, w=document.weight, t=document.time)
        self.documents.append(document)
        self.n_late += "window" in self.memory and document.time <= now - self.memory["window"]
        return max(now, document.time)

    @rule(document=DOCUMENTS)
    def learn(self, document):
        self.now = self.teach(self.model, document, self.now)

    @rule(k=st.sampled_from([1, 2, 5, 100]))
    def query(self, k):
        assert_top(self.model.top_k(k), self.scores(self.held(), **self.options), k)

    @precondition(lambda self: self.memory)
    @rule(seconds=st.integers(-3, 11))
    def advance(self, seconds):
        self.model.advance(self.now + seconds)
        self.now += max(seconds, 0)

    @rule(documents=st.lists(DOCUMENTS, max_size=5), reverse=st.booleans())
    def merge(self, documents, reverse):
        other, now = self.model.clone(), self.now - 2
        if self.memory:
            other.advance(now)
        for document in documents:
            now = self.teach(other, document, now)
        if reverse:
            self.model, other = other, self.model
        self.model.merge(other)
        self.now = max(self.now, now)

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(Path(folder, "state"))
            self.model = sf.load(Path(folder, "state"))

    @rule()
    def unpickle(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    def held(self):
        return remembered(self.documents, self.now, **self.memory)

    @invariant()
    def tables_are_sound(self):
        self.model._check()
        assert self.model.n == pytest.approx(sum(document.weight for document in self.held()))
        assert self.model.n_late == self.n_late


TestLifetime = Lifetime.TestCase
TestLifetime.settings = settings(max_examples=2 * settings().max_examples, stateful_step_count=40)
