"""Threads, failed allocations, keys that call back, and input past the limits."""

import contextlib
import datetime as dt
import itertools
import math
import os
import subprocess
import sys
import threading
import time

import pytest
from text_estimators import KINDS, summary, taught, teach

import streamfeat as sf

MEMORIES = [{}, {"window": 5}, {"half_life": 1}]


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


class Key:
    """A term or label that runs `action` inside one of its special methods."""

    def __init__(self, name, method=None, action=None):
        self.name, self.method, self.action = name, method, action

    def run(self, method):
        if method == self.method:
            self.action()

    def __hash__(self):
        self.run("hash")
        return 0

    def __eq__(self, other):
        self.run("eq")
        return self.name == getattr(other, "name", None)

    def __str__(self):
        self.run("str")
        return self.name

    __repr__ = __str__

    def __del__(self):
        self.run("del")


@pytest.mark.parametrize("yielding", [False, True])
def test_a_reader_sees_only_rankings_that_a_whole_document_left(texts, labels, yielding, frequent_switches):
    if yielding:  # a label's __eq__ hands the interpreter to the reader in the middle of a document
        texts, labels = texts[:100], [Key(label, "eq", lambda: time.sleep(0)) for label in labels[:100]]
    model, alone = sf.TermSelector(5, window=50), sf.TermSelector(5, window=50)
    possible = {(), *(teach(alone, *row).top_k() for row in zip(texts, labels, strict=True))}
    seen = []

    def learn():
        for row in zip(texts, labels, strict=True):
            teach(model, *row)
            time.sleep(0)

    learner = threading.Thread(target=learn)
    learner.start()
    while learner.is_alive():
        seen += [model.top_k(), model.clone(include_attributes=True).top_k()]
    assert len(set(seen)) > 2
    assert set(seen) <= possible
    assert summary(model) == summary(alone)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tokenizer_may_use_its_own_estimator(kind):
    def tokenizer(text):
        teach(model, [f"inner{i}" for i in range(200)]).top_k()
        yield from text.split()

    model = kind(tokenizer=tokenizer)
    teach(model, "aa bb")._check()
    assert (model.n, model.n_terms) == (2, 202)


@pytest.mark.parametrize("kind", [sf.TFIDF, sf.Cooccurrence, sf.TermSelector])
@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("method", ["hash", "eq", "str", "del"])
def test_a_key_that_calls_back_cannot_corrupt_the_tables(kind, memory, method):
    model, calls = kind(**memory), []

    def call_back():
        calls.append(method)
        with contextlib.suppress(RuntimeError):
            teach(model, [f"inner{len(calls)} {i}" for i in range(50)], "inner")
            model.mutate({"k": 1 + len(calls) % 5})

    if kind is sf.Cooccurrence:
        model.min_count = 0
    for i in range(45):
        teach(model, [Key(f"{i} {j}", method, call_back) for j in range(3 * (i < 4))], i % 2).top_k(10**6)
    model._stream.check()
    assert calls or (method == "del" and not memory)
    model = teach(kind(), "")  # the last keys die with the first estimator, and call this one


def test_a_second_thread_waits_for_the_guard_and_then_sees_the_whole_document():
    model, inside, may_leave, seen = sf.TFIDF(), threading.Event(), threading.Event(), []
    model.learn_one([Key("held", "eq", lambda: (inside.set(), may_leave.wait(30)))])
    learner = threading.Thread(target=model.learn_one, args=(["new", Key("other")],))
    reader = threading.Thread(target=lambda: seen.append((model.n, model.n_terms)))
    learner.start()
    assert inside.wait(30)
    reader.start()
    reader.join(0.2)
    waited = reader.is_alive()
    may_leave.set()
    learner.join()
    reader.join()
    assert waited and seen == [(2, 3)]


def test_threads_that_learn_batches_into_one_estimator_lose_nothing(texts):
    shared, alone = sf.TFIDF(), sf.TFIDF()
    threads = [threading.Thread(target=shared.learn_many, args=(texts,)) for _ in range(4)]
    for thread in threads:
        thread.start()
        alone.learn_many(texts)
        shared.transform_sparse(texts[:20])
    for thread in threads:
        thread.join()
    shared._check()
    assert shared.top_k(100) == alone.top_k(100)


def test_a_call_from_inside_a_call_is_named():
    model = sf.TFIDF()
    model.learn_one([Key("held", "eq", model.top_k)])
    with pytest.raises(RuntimeError, match="inside one of its own calls"):
        model.learn_one(["new", Key("other")])
    assert (model.n, model.n_terms) == (1, 1)


def test_a_document_that_changes_while_it_is_read():
    counts = {}
    key = Key("key")
    counts.update({key: 1, "aa": 1})
    key.method, key.action = "hash", counts.clear
    assert teach(sf.TFIDF(), counts).df("aa") == 1


@pytest.mark.parametrize("kind", [sf.TFIDF, sf.Cooccurrence, sf.TermSelector])
@pytest.mark.parametrize("weight", [1e-100, 1e100])
def test_extreme_weights_and_odd_keys_give_finite_scores(kind, weight):
    model = kind()
    for i, tokens in enumerate([["aa", math.nan], ["aa", "bb"], [None, "bb", "aa"]]):
        teach(model, tokens, i, w=weight if i else 1)
    assert all(
        math.isfinite(value) for value in [*summary(model).values(), *model.transform_one("aa bb").values()]
    )


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "memory", [{}, {"window": dt.timedelta(seconds=3)}, {"half_life": dt.timedelta(seconds=1)}]
)
@pytest.mark.parametrize("step", ["learn", "rank", "merge"])
def test_each_allocation_can_fail_and_leave_the_estimator_whole(kind, memory, step):
    capi = pytest.importorskip("_testcapi", reason="this Python lacks its hook for failing allocations")
    text = " ".join(f"word{i}" for i in range(40)) + " one_word_that_is_over_sixteen_bytes"
    label = "new" if kind is sf.TermSelector else None
    other = teach(kind(**memory), text, "new", t=20)._snapshot()

    def prepared():
        model = taught(kind(**memory), ["aa bb"] * 5 + ["aa cc"], "xxxxxy")
        steps = {
            "learn": lambda: model._stream.learn(text, label, 1.0, 20.0),
            "rank": model.top_k,
            "merge": lambda: model._stream.absorb(other),
        }
        return model, steps[step]

    model, act = prepared()
    before, _, after = summary(model), act(), summary(model)
    for nth in itertools.count():
        model, act = prepared()
        capi.set_nomemory(nth, nth + 1)
        try:
            act()
            failed = False
        except MemoryError:
            failed = True
        finally:
            capi.remove_mem_hooks()
        model._check()
        if failed:
            assert summary(model) == before
            act()
        assert summary(model) == after
        if not failed and nth > 150:
            break


def test_a_failed_allocation_leaves_a_key_its_references():
    capi = pytest.importorskip("_testcapi", reason="this Python lacks its hook for failing allocations")
    key = object()
    spare = [key] * 100  # so that a lost reference fails the test and not the interpreter
    reader = sf.TFIDF()._reader
    before = sys.getrefcount(key)
    for nth in range(50):
        with contextlib.suppress(MemoryError):
            capi.set_nomemory(nth, nth + 1)
            try:
                reader.terms(spare[:3])
            finally:
                capi.remove_mem_hooks()
    assert sys.getrefcount(key) == before


LIMITS = """
import itertools, resource, pytest, streamfeat as sf
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
for model, x, cause in [
    (sf.TFIDF(), "a " * 32_000_001, "64,000,000 characters"),
    (sf.HashingTFIDF(), "中" * 64_000_001, "64,000,000 characters"),
    (sf.TFIDF(), ["a" * 1000] * 64_001, "64,000,000 characters"),
    (sf.TFIDF(), itertools.repeat("a" * 1000), "64,000,000 characters"),
    (sf.TFIDF(), range(10**12), "64,000,000 characters"),
    (sf.Cooccurrence(span=None), range(15_001), "15,000 distinct terms"),
    (sf.Cooccurrence(span=None), " ".join(f"w{i}" for i in range(3_000_000)), "15,000 distinct terms"),
    (sf.Cooccurrence(span=10**6), range(100_000), "1,000,000,000"),
]:
    with pytest.raises(ValueError, match=cause):
        model.learn_one(x)
    assert model.n == model.n_terms == 0
model = sf.TermSelector()
with pytest.raises(ValueError, match="row 10000: .* limit of 10,000"):
    model.learn_many([f"w{i}" for i in range(20_000)], range(20_000))

model = sf.Cooccurrence(span=10**6)
model.learn_one("aa bb")
with pytest.raises(MemoryError):
    model.learn_one(range(40_000))
model._check()
assert (model.n, model.n_terms, model.n_pairs) == (1, 2, 1)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ,
    reason="needs Linux's cap on address space, under which AddressSanitizer cannot start",
)
def test_limits_hold_within_two_gigabytes():
    result = subprocess.run([sys.executable, "-c", LIMITS], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
