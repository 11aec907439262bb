"""Learning, querying, advancing, merging, saving and loading in any order, against a list of documents."""

import datetime as dt
import pickle
import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import brute_force
import pytest
from brute_force import Document, assert_top, periods, remembered
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)
RECENT = 4  # seconds


class Kind(NamedTuple):
    """An estimator, and its scores by brute force: a function of the documents held and of `options`."""

    make: type
    scores: Callable
    options: dict = {}  # noqa: RUF012
    settings: dict = {}  # noqa: RUF012

    def new(self, memory):
        spans = {name: seconds * SECOND for name, seconds in memory.items()}
        return self.make(on="text", **self.options, **self.settings, **spans)

    def held(self, documents, now, memory):
        """The documents that count, as one list or for a trend as two."""
        if self.make is sf.Trending:
            return periods(documents, now, RECENT, **memory)
        return [remembered(documents, now, **memory)]


KINDS = [
    Kind(sf.TFIDF, brute_force.tfidf_scores),
    Kind(sf.HashingTFIDF, brute_force.tfidf_scores),
    Kind(sf.TermSelector, brute_force.term_scores, {"measure": "mi"}),
    Kind(sf.TermSelector, brute_force.term_scores, {"measure": "chi2"}),
    Kind(sf.Cooccurrence, brute_force.pair_scores, {"measure": "npmi", "min_count": 0, "span": 3}),
    Kind(sf.Cooccurrence, brute_force.pair_scores, {"measure": "mi", "min_count": 0, "span": None}),
    Kind(sf.Cooccurrence, brute_force.pair_scores, {"measure": "pmi", "min_count": 0, "symmetric": True}),
    Kind(sf.Trending, brute_force.trend_scores, settings={"recent": RECENT * SECOND}),
    Kind(sf.Trending, brute_force.trend_scores, {"min_score": 1.5}, {"recent": RECENT * SECOND}),
]
DOCUMENTS = st.builds(
    Document,
    st.lists(st.sampled_from([*"abcdefgh", "é", "a term of over sixteen bytes"]), max_size=6),
    st.sampled_from([0, 1, "x"]),
    st.sampled_from([1, 1, 1, 0, 0.25, 7]),
    st.integers(-12, 3),  # relative to now
    st.sampled_from(["north", "north", 2]),
)


class Lifetime(RuleBasedStateMachine):
    def __init__(self, kind, keyed):
        super().__init__()
        self.kind, self.keyed = kind, keyed

    @initialize(memory=st.sampled_from([{}, {"window": 10}, {"half_life": 25}]))
    def begin(self, memory):
        self.memory, self.documents, self.now, self.n_late = memory, [], 0, 0
        self.model = sf.PerKey(self.kind.new(memory), by="key") if self.keyed else self.kind.new(memory)
        self.timed = bool(memory) or self.kind.make is sf.Trending
        if self.timed:
            self.model.advance(0)

    def teach(self, model, document, now):
        """Learn a document on an estimator whose clock shows `now`, and return what it then shows."""
        document = document._replace(time=now + document.time, key=document.key if self.keyed else None)
        x, label = {"text": document.tokens, "key": document.key}, [document.label] * model._supervised
        model.learn_one(x, *label, w=document.weight, t=document.time)
        self.documents.append(document)
        self.n_late += "window" in self.memory and document.time <= now - self.memory["window"]
        return max(now, document.time)

    @rule(document=DOCUMENTS)
    def learn(self, document):
        self.now = self.teach(self.model, document, self.now)

    @rule(k=st.sampled_from([1, 2, 5, 100]))
    def query(self, k):
        for key, held in self.held().items():
            model = self.model[key] if self.keyed else self.model
            assert_top(model.top_k(k), self.kind.scores(*held, **self.kind.options), k)

    @precondition(lambda self: self.timed)
    @rule(seconds=st.integers(-3, 11))
    def advance(self, seconds):
        self.model.advance(self.now + seconds)
        self.now += max(seconds, 0)

    @rule(documents=st.lists(DOCUMENTS, max_size=5), reverse=st.booleans())
    def merge(self, documents, reverse):
        other, now = self.model.clone(), self.now - 2
        if self.timed:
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
        """What counts of each key that has documents left; without keys, of the key None."""
        keys = {d.key for d in remembered(self.documents, self.now, **self.memory)} if self.keyed else [None]
        return {
            key: self.kind.held([d for d in self.documents if d.key == key], self.now, self.memory)
            for key in keys
        }

    @invariant()
    def tables_are_sound(self):
        held = self.held()
        self.model._check()
        assert self.model.n == pytest.approx(sum(d.weight for sides in held.values() for d in chain(*sides)))
        assert self.model.n_late == self.n_late
        assert not self.keyed or set(self.model.keys()) == set(held)


@pytest.mark.parametrize("keyed", [False, True], ids=["alone", "for each key"])
@pytest.mark.parametrize(
    "kind", KINDS, ids=lambda kind: f"{kind.make.__name__}{kind.options | kind.settings}"
)
def test_a_lifetime(kind, keyed):
    examples = settings().max_examples // (8 if keyed else 3)
    run_state_machine_as_test(
        lambda: Lifetime(kind, keyed), settings=settings(max_examples=examples, stateful_step_count=40)
    )
