"""The tables at the edges of their layout, and the buffers that all estimators share."""

import random
from collections import Counter
from itertools import pairwise

import pytest

import streamfeat as sf

# Up to 15 bytes lie within a term, whose 16th is their number. These are prefixes of one another.
TERMS = [
    *("x" * length for length in (0, 1, 14, 15, 16, 17, 31, 32, 33)),
    *("x" * 15 + end for end in "\x00\x0f\x10\x11"),
    *("한" * length for length in (5, 6)),
    "x\x00",
    16,
    ("x", 1),
]


@pytest.mark.parametrize("memory", [{}, {"window": 3}, {"max_terms": 1000}])
def test_terms_of_every_length_stay_apart(memory):
    rng, model, documents = random.Random(0), sf.TFIDF(**memory), []
    for _ in range(100):
        documents.append(rng.sample(TERMS, 6))
        model.learn_one(documents[-1])
        expected = Counter(term for document in documents[-memory.get("window", 0) :] for term in document)
        assert [model.df(term) for term in TERMS] == [expected[term] for term in TERMS]
        assert {term for term, _ in model.top_k(100)} == set(expected)
    model._check()


def test_terms_of_every_length_fade_and_come_back():
    model = sf.TFIDF(half_life=1)
    model.learn_one(TERMS)
    for _ in range(50):
        model.learn_one(["other"])
    assert model.n_terms == 1
    model.learn_one(TERMS)
    model._check()
    assert [model.df(term) for term in TERMS] == pytest.approx([1] * len(TERMS))


def test_terms_of_every_length_are_found_in_the_earlier_period():
    model = sf.Trending(recent=2)
    for _ in range(5):
        model.learn_one(TERMS)
    model._check()
    assert model.n_terms == len(TERMS)
    assert {model.count(term) for term in TERMS} == {(2, 3)}


@pytest.mark.parametrize("k", [0, 10])
def test_long_documents_leave_a_window_whole(k):
    """Half of a document's entries are its own, and a pair may repeat hundreds of places later."""
    rng, documents = random.Random(1), []
    terms, pairs = sf.TFIDF(window=3), sf.Cooccurrence(window=3, span=2, symmetric=False)
    for _ in range(12):
        words, weight = [f"w{rng.randrange(1500)}" for _ in range(400)] * 2, rng.uniform(0.1, 10)
        documents = [*documents[-2:], (words, weight)]
        df, together = Counter(), Counter()
        for held, w in documents:
            df.update(dict.fromkeys(held, w))
            for pair in pairwise(held):
                together[pair] += w * (pair[0] != pair[1])
        for model in (terms, pairs):
            model.learn_one(words, w=weight)
            if k:
                model.top_k(k)
            model._check()
        assert terms.n_terms == len(df)
        assert {term: terms.df(term) for term in df} == pytest.approx(df)
        assert {pair: pairs.count(*pair) for pair in +together} == pytest.approx(+together)


def test_a_term_may_teach_another_estimator_while_it_moves_to_the_past():
    inner, outer = sf.Trending(recent=1), sf.Trending(recent=1)

    class Teacher:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            inner.learn_one("xx yy zz")
            return isinstance(other, Teacher)

    for _ in range(5):
        outer.learn_one(["aa", Teacher(), "bb"])
    n = inner.n
    assert n > 1
    assert {inner.count(term) for term in ("xx", "yy", "zz")} == {(1, n - 1)}
    assert {outer.count(term) for term in ("aa", Teacher(), "bb")} == {(1, 4)}
    assert (inner.n_terms, outer.n_terms) == (3, 3)
