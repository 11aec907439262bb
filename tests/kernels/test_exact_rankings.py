"""After every document of a random stream, each ranking equals the brute-force one."""

import brute_force
import pytest
from brute_force import Document, assert_top
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from random_streams import MEMORIES, follow, streams

import streamfeat as sf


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


# The same tests with every query a full scan: bounds must be a matter of speed alone.
@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(stream=streams(), memory=MEMORIES)
def test_without_bounds(without_bounds, measure, stream, memory):
    stream = stream[:50]
    test_tfidf.hypothesis.inner_test(stream, memory, {})
    test_hashing.hypothesis.inner_test(stream, memory)
    test_terms_overall_and_by_label.hypothesis.inner_test(measure, stream, memory, 0)
    test_pairs.hypothesis.inner_test(measure.replace("chi2", "npmi"), stream, memory, 2, False, 0)


@pytest.mark.parametrize("n_documents", [2, 40])
@pytest.mark.parametrize("others", [[], [7, ("a", 1)]])
def test_a_mass_of_ties_goes_by_whole_names(n_documents, others):
    stems = ["", "a", "a\0", "abcd", "abcde" * 5, "é", "\uffff", "😀", "\ud800"]
    terms = [stem + tail for stem in stems for tail in ("", "c", "b", "ÿ", "z")] + others
    model = sf.TFIDF()
    model.learn_many([terms[::-1]] + [[]] * (n_documents - 1))
    for k in range(1, len(terms)):
        assert [term for term, _ in model.top_k(k)] == sorted(terms, key=str)[:k]
