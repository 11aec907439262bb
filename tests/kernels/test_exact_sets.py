"""After every document of a random stream, each strategy's set equals the brute-force one."""

import datetime as dt
import pickle
import random

import brute_force
import brute_sets
import pytest
from brute_force import assert_top, learned
from hypothesis import given, settings
from hypothesis import strategies as st
from random_streams import MEMORIES, follow, streams

import streamfeat as sf

FEWER = settings(max_examples=settings().max_examples // 3)


def assert_set(ranking, expected):
    assert dict(ranking) == pytest.approx(expected, rel=1e-7, abs=1e-9)
    assert_top(ranking, expected, len(expected))


@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
@FEWER
@given(st.data(), st.booleans(), MEMORIES, st.sampled_from([0, 0.107]))
def test_labels_take_turns(measure, data, multilabel, memory, min_df):
    options = {"measure": measure, "min_df": min_df, "multilabel": multilabel}
    stream = data.draw(streams(multilabel))[:70]
    for model, documents, k in follow(
        sf.TermSelector, options | {"k": 4, "strategy": "per_label"}, memory, stream
    ):
        assert_set(model.top_k(3 * k), brute_sets.turns(documents, 3 * k, **options))
        everything = [term for d in documents for term in d.tokens]
        assert not model.top_k() or set(model.transform_one(everything)) == set(dict(model.top_k()))


@pytest.mark.parametrize("measure", ["mi", "chi2"])
@FEWER
@given(streams(multilabel=True), MEMORIES)
def test_several_labels_add_up(measure, stream, memory):
    for model, documents, k in follow(
        sf.TermSelector, {"measure": measure, "multilabel": True}, memory, stream[:80]
    ):
        assert_top(model.top_k(k), brute_sets.summed_scores(documents, measure), k)
        assert_top(
            model.top_k(k, 1), brute_force.term_scores(brute_sets.flagged(documents, 1), measure, 0, True), k
        )


@FEWER
@given(streams(), MEMORIES, st.sampled_from([10, None]))
def test_diverse_terms_given_the_sample(stream, memory, size):
    options = {"strategy": "diverse", "max_samples": size}
    for i, (model, documents, k) in enumerate(follow(sf.TermSelector, options, memory, stream)):
        if i % 7 == 0 and (scores := brute_force.term_scores(documents)):
            view = model._diverse.view
            rows = [
                (dict.fromkeys(row.features, 1), row.label, w)
                for row, w in zip(view.rows, view.weights, strict=True)
            ]
            picks = brute_sets.cmim(scores, rows, min(k + 2, 6))
            assert [gain for _, gain in model.top_k(len(picks))] == pytest.approx(
                list(picks.values()), abs=1e-6
            )


MEMORY = [
    {},
    {"window": dt.timedelta(seconds=150)},
    {"half_life": dt.timedelta(seconds=60)},
    {"max_terms": 500},
]
KINDS = [
    {"strategy": "per_label"},
    {"strategy": "diverse", "max_samples": 100},
    {"multilabel": True},
    {"multilabel": True, "measure": "chi2"},
    {"multilabel": True, "strategy": "diverse"},
]


def events(texts, labels, multilabel=False):
    rng = random.Random(0)
    for t, (text, label) in enumerate(zip(texts[:300], labels, strict=False)):
        several = [label, len(text) // 100, "the" in text][: rng.randrange(4)]
        yield text, several if multilabel else label, rng.choice([1, 1, 0.3, 2]), t


@pytest.mark.parametrize("memory", MEMORY, ids=str)
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_asking_and_saving_change_nothing(texts, labels, kind, memory, tmp_path):
    asked, quiet = (sf.TermSelector(15, **kind, **memory) for _ in range(2))
    for x, y, w, t in events(texts, labels, kind.get("multilabel")):
        asked.learn_one(x, y, w=w, t=t)
        quiet.learn_one(x, y, w=w, t=t)
        live = asked.top_k()
        if t % 60 == 59:
            quiet.save(tmp_path / "state")
            quiet = sf.load(tmp_path / "state")
            assert_set(live, dict(pickle.loads(pickle.dumps(quiet)).top_k()))


@pytest.mark.parametrize("memory", MEMORY[:3], ids=str)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if "max_samples" not in kind], ids=str)
def test_merged_halves_equal_one_pass(texts, labels, kind, memory):
    whole, *halves = (sf.TermSelector(15, **kind, **memory) for _ in range(3))
    for x, y, w, t in events(texts, labels, kind.get("multilabel")):
        for model in (whole, halves[t % 2]):
            model.learn_one(x, y, w=w, t=t)
    halves[0].top_k()
    halves[0].merge(halves[1])
    whole.merge(whole.clone())  # which refreshes its sample
    assert_set(halves[0].top_k(), dict(whole.top_k()))


def zipf_documents(n, n_labels, seed):
    """Many rare terms, so that there are masses of ties and a large k is not all."""
    rng = random.Random(seed)
    for _ in range(n):
        label = rng.randrange(n_labels)
        yield [int(20_000 ** rng.random()) + label * rng.randrange(2) for _ in range(12)], label


MEMORIES_OF_MANY = [{}, {"window": 700}, {"half_life": 500}]


@pytest.mark.parametrize("memory", MEMORIES_OF_MANY, ids=str)
@pytest.mark.parametrize(("k", "min_df"), [(3, 0), (3, 2), (400, 0), (300, 0.002), (10**6, 0)])
@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
def test_a_transform_keeps_what_a_first_ranking_lists(measure, k, min_df, memory):
    model = sf.TermSelector(k, measure=measure, min_df=min_df, **memory)
    learned(model, *zip(*zipf_documents(600, 4, 0), strict=True))
    for i, (x, y) in enumerate(zipf_documents(300, 4, 1)):
        model.learn_one(x, y)
        model.transform_one(x)
        by_label = model.top_k(3, 2)
        if i % 23 == 22:
            copy = model.clone(include_attributes=True)
            everything = copy.top_k(10**6)
            assert set(model.transform_one(range(20_004))) == set(dict(everything[:k]))
            assert by_label == copy.top_k(10**6, 2)[:3]
