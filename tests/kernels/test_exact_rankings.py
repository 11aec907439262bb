"""After every document of a random stream, each ranking equals the brute-force one."""

import datetime as dt
import random

import brute_force
import pytest
from brute_force import Document, assert_top, remembered
from hypothesis import given
from hypothesis import strategies as st

import streamfeat as sf

WORDS = [f"w{i}" for i in range(24)]
MEMORIES = st.sampled_from(
    [
        {},
        {},
        {"window": 5},
        {"window": 40},
        {"half_life": 7},
        {"half_life": 40},
        {"window": 30, "timed": True},
    ]
)


@st.composite
def streams(draw):
    """Long enough for epochs to span many documents, which a drawn list of documents would not be."""
    rng = random.Random(draw(st.integers(0, 2**32)))
    n_labels, ties = draw(st.integers(1, 7)), draw(st.booleans())
    weights = draw(st.sampled_from([[1], [1], [0, 0.5, 1, 3], [1] * 15 + [64]]))
    documents = []
    for i in range(draw(st.sampled_from([8, 60, 120]))):
        label = rng.randrange(n_labels)
        tokens = [
            WORDS[(int(rng.expovariate(0.2)) + label * (i // 30)) % 24] for _ in range(rng.randrange(7))
        ]
        if ties:
            tokens += [token.upper() for token in tokens]
        documents.append(Document(tokens, label, rng.choice(weights)))
    if draw(st.booleans()):
        documents.sort(key=lambda document: document.label)
    ks = draw(st.sampled_from([[1], [3], [2] * 9 + [1, 8, 1000]]))
    return [(document, rng.choice(ks), rng.randrange(-12, 3)) for document in documents]


def follow(kind, options, memory, stream):
    """Learn each document, then yield the estimator, the documents that it should hold, and a k."""
    lengths = {name: length for name, length in memory.items() if name != "timed"}
    unit = dt.timedelta(seconds=1) if "timed" in memory else 1
    model, seen = kind(**options, **{name: length * unit for name, length in lengths.items()}), []
    for i, (document, k, lateness) in enumerate(stream, 1):
        seen.append(document._replace(time=i + lateness * ("timed" in memory)))
        label = [document.label] if kind is sf.TermSelector else []
        model.learn_one(document.tokens, *label, w=document.weight, t=seen[-1].time)
        yield model, remembered(seen, max(d.time for d in seen), **lengths), k
    model._check()


# Under decay a count is rounded, so the filters lie where no count falls exactly on them.
@given(streams(), MEMORIES, st.sampled_from([{}, {"max_df": 0.313}, {"min_df": 0.107}]))
def test_tfidf(stream, memory, options):
    for model, documents, k in follow(sf.TFIDF, options, memory, stream):
        assert_top(model.top_k(k), brute_force.tfidf_scores(documents, **options), k)


@given(streams(), MEMORIES)
def test_hashing(stream, memory):
    for model, documents, k in follow(sf.HashingTFIDF, {}, memory, stream):
        assert_top(model.top_k(k), brute_force.tfidf_scores(documents), k)


@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
@given(streams(), MEMORIES, st.sampled_from([0, 0.107]))
def test_terms_overall_and_by_label(measure, stream, memory, min_df):
    options = {"measure": measure, "min_df": min_df}
    for model, documents, k in follow(sf.TermSelector, options, memory, stream):
        for label in (None, 1):
            assert_top(model.top_k(k, label), brute_force.term_scores(documents, **options, label=label), k)


@pytest.mark.parametrize("measure", ["pmi", "npmi", "mi"])
@given(streams(), MEMORIES, st.sampled_from([2, 3, None]), st.booleans(), st.sampled_from([0, 1.9]))
def test_pairs(measure, stream, memory, span, symmetric, min_count):
    options = {"measure": measure, "span": span, "symmetric": symmetric, "min_count": min_count}
    for model, documents, k in follow(sf.Cooccurrence, options, memory, stream[:80]):
        assert_top(model.top_k(k), brute_force.pair_scores(documents, **options), k)


def test_light_documents_after_a_heavy_one_in_a_window():
    texts = ["a b c d e f", "a g b b", "h f a g", "i j g", "k g f", "l m n i i", "g k g i g", ""]
    stream = [(Document(text.split(), weight=1 if i else 64), 1, 0) for i, text in enumerate(texts)]
    for model, documents, k in follow(sf.TFIDF, {}, {"window": 40}, stream):
        assert_top(model.top_k(k), brute_force.tfidf_scores(documents), k)


@pytest.mark.filterwarnings("ignore:the cap has made")
@pytest.mark.parametrize("memory", [{}, {"window": 150}, {"half_life": 60}, {"max_terms": 500}])
@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
def test_a_live_ranking_of_real_text_equals_a_first_one(texts, labels, measure, memory):
    model = sf.TermSelector(20, measure=measure, **memory)
    for i, (text, label) in enumerate(zip(texts, labels, strict=True)):
        model.learn_one(text, label)
        live = model.top_k(), model.top_k(label="email")
        if i % 10 == 0:
            copy = model.clone(include_attributes=True)
            assert live == (copy.top_k(10**6)[:20], copy.top_k(10**6, "email")[:20])
