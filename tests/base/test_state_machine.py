"""Learning, querying, advancing, merging, saving and loading in any order, against a list of documents."""

import pickle
import tempfile
from itertools import chain
from pathlib import Path

import pytest
from brute_force import Document, remembered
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
from lifetimes import KINDS, WORDS

import streamfeat as sf

DOCUMENTS = st.builds(
    Document,
    st.lists(st.sampled_from(WORDS), max_size=6),
    st.sampled_from([0, 1, "x"]),
    st.sampled_from([1, 1, 1, 0, 0.25, 7]),
    st.integers(-12, 3),  # relative to now
    st.sampled_from(["north", "north", 2]),
    st.none(),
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
        document = document._replace(label=self.kind.label(document))
        x = self.kind.event(document) | ({"key": document.key} if self.keyed else {})
        model.learn_one(x, *[document.label] * model._supervised, w=document.weight, t=document.time)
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
            self.kind.check(model, k, *held, **self.kind.options)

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


@pytest.mark.parametrize(
    ("kind", "keyed"), [*((kind, False) for kind in KINDS), *((kind, True) for kind in KINDS[::5])], ids=str
)
def test_a_lifetime(kind, keyed):
    steps = settings(max_examples=settings().max_examples // 4, stateful_step_count=40)
    run_state_machine_as_test(lambda: Lifetime(kind, keyed), settings=steps)
