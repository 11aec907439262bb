"""A query costs about k entries, however large the table. Work is counted, never timed."""

import functools
import random

import pytest
from brute_force import learned

import streamfeat as sf
from streamfeat._kernels import topk


@functools.cache
def documents(n=8000, n_labels=5):
    """Zipf's law over 30,000 words, of which some lean to a label and some come in fixed pairs."""
    rng, found = random.Random(0), []
    for _ in range(n):
        label = rng.randrange(n_labels)
        words = [int(30_000 ** rng.random()) for _ in range(10)]
        own = [word * 7 + label % 7 for word in words[:3]]
        phrase = int(300 ** rng.random())
        found.append((" ".join([*(f"w{word}" for word in words + own), f"a{phrase} b{phrase}"]), label))
    return found


def work_per_query(model, ask, stream, n_queries=500):
    """The mean work of `ask(x, y)` after each of the last documents, once the index has settled."""
    labelled, start = model._traits.needs_label, len(stream) - 2 * n_queries
    model.learn_many(*list(zip(*stream[:start], strict=True))[: 1 + labelled])
    for i, (x, y) in enumerate(stream[start:]):
        if i == n_queries:
            before = topk.work()
        model.learn_one(x, y) if labelled else model.learn_one(x)
        ask(x, y)
    return {name: (count - before[name]) / n_queries for name, count in topk.work().items()}


def most_scored(model):
    """For k = 20 of 20,000. By PMI the rare terms of all labels nearly tie, and a sum has loose bounds."""
    if isinstance(model, sf.TermSelector) and (model.multilabel or model.measure == "pmi"):
        return 2200 if model.multilabel else 1400
    return 400


ESTIMATORS = [
    (sf.TFIDF, {}),
    (sf.HashingTFIDF, {}),
    (sf.BM25, {}),
    *((sf.TermSelector, {"measure": measure}) for measure in ("mi", "chi2", "pmi")),
    *((sf.Cooccurrence, {"measure": measure}) for measure in ("pmi", "npmi", "mi")),
]


@pytest.mark.parametrize("memory", [{}, {"window": 5000}, {"half_life": 5000}], ids=str)
@pytest.mark.parametrize(
    ("kind", "options"), ESTIMATORS, ids=lambda value: getattr(value, "__name__", str(value))
)
def test_a_query_scores_a_small_part_of_the_table(kind, options, memory):
    model = kind(**options, **memory)
    work = work_per_query(model, lambda x, y: model.top_k(20), documents())
    assert 20 <= work["scored"] < most_scored(model)
    assert work["passed"] < (4000 if kind is sf.Cooccurrence else 1000)  # it has 87,000 pairs


@pytest.mark.parametrize("memory", [{}, {"window": 5000}], ids=str)
@pytest.mark.parametrize("measure", ["mi", "chi2", "pmi"])
@pytest.mark.parametrize("kind", ["one label", "per_label", "multilabel"])
def test_so_does_a_query_by_label(kind, measure, memory):
    options = {"per_label": {"strategy": "per_label"}, "multilabel": {"multilabel": True}}.get(kind, {})
    model = sf.TermSelector(20, measure=measure, **options, **memory)
    stream = [(x, {y, len(x) % 3} if model.multilabel else y) for x, y in documents()]
    work = work_per_query(model, lambda x, y: model.top_k(label=1 if kind == "one label" else None), stream)
    assert 20 <= work["scored"] < most_scored(model)


def test_so_does_a_selector_s_first_query_after_a_batch():
    model = sf.TermSelector()
    model.learn_many(*zip(*documents(), strict=True))
    before = topk.work()["scored"]
    model.top_k(20)
    assert 20 <= topk.work()["scored"] - before < model.n_terms / 4


def test_a_trend_query_scores_a_small_part_of_the_table():
    model = sf.Trending(20, recent=3000)
    work = work_per_query(model, lambda x, y: model.top_k(), documents())
    assert 20 <= work["scored"] < most_scored(model)


def test_without_bounds_a_query_scores_everything(without_bounds):
    model = sf.TermSelector()
    assert (
        work_per_query(model, lambda x, y: model.top_k(20), documents(), 5)["scored"] > 0.99 * model.n_terms
    )


def test_asking_again_costs_nothing():
    model = learned(sf.TermSelector(20), *zip(*documents()[:500], strict=True))
    model.top_k()
    before = topk.work()
    model.top_k(), model.transform_one("w1 w2")
    assert topk.work() == before


def test_a_label_among_a_thousand_costs_no_more_than_its_own_cells():
    model, stream = sf.TermSelector(), [(x, i % 1000) for i, (x, _) in enumerate(documents())]
    work = work_per_query(model, lambda x, y: model.top_k(10, y), stream, 1000)
    assert work["passed"] < 8 * 15  # a label has 8 documents of 15 words
    assert work["scored"] < 200


def test_ranking_each_of_two_thousand_labels_passes_over_the_cells_once():
    model = sf.TermSelector()
    model.learn_many([x for x, _ in documents()], [i % 2000 for i in range(len(documents()))])
    before = topk.work()["passed"]
    assert all(len(model.top_k(5, label)) == 5 for label in model.labels)
    assert topk.work()["passed"] - before == model._stream.n_pairs


@pytest.mark.parametrize(("measure", "k", "most"), [("mi", 100, 1000), ("chi2", 40, 4000)])
def test_the_overall_ranking_does_not_visit_every_label(measure, k, most):
    """The common terms of one document alone have several thousand cells."""
    stream = [(f"{x} own{i % 1000 // 20}", i % 1000) for i, (x, _) in enumerate(documents())]
    model = sf.TermSelector(measure=measure)
    work = work_per_query(model, lambda x, y: model.top_k(k), stream)
    assert work["steps"] < most


@pytest.mark.parametrize("memory", [{}, {"window": 1500}], ids=str)
@pytest.mark.parametrize(
    "model",
    [
        sf.TermSelector(10),
        sf.TermSelector(10, measure="chi2"),
        sf.TermSelector(10, measure="pmi"),
        sf.TermSelector(10, strategy="per_label"),
        sf.TFIDF(k=10),
        sf.Cooccurrence(k=10, min_count=1),
    ],
    ids=lambda model: f"{type(model).__name__}-{getattr(model, 'measure', '')}",
)
def test_a_mass_of_ties_is_not_scored_at_each_transform(model, memory):
    rng, model = random.Random(0), model.clone(memory)
    stream = [([f"{rng.getrandbits(48):x}" for _ in range(10)], int(i % 3 == 0)) for i in range(3000)]
    work = work_per_query(model, lambda x, y: model.transform_one(x), stream)
    assert work["scored"] < 400  # of 5,000 to 30,000 ties
    assert model.top_k() == model.clone(include_attributes=True).top_k()


@pytest.mark.parametrize(
    "model",
    [
        sf.TermSelector(3000),
        sf.TermSelector(3000, measure="chi2"),
        sf.TermSelector(10**6),
        sf.TFIDF(k=3000),
    ],
    ids=["mi", "chi2", "all", "tfidf"],
)
def test_a_transform_does_not_score_all_of_a_large_k(model):
    model = model.clone()
    work = work_per_query(model, lambda x, y: model.transform_one(x), documents(), 300)
    assert work["scored"] < 2400


def rare_terms(n, seed):
    """Most terms occur once, so thousands tie, and some of those come back."""
    draw = random.Random(seed)
    for _ in range(n):
        yield [f"w{draw.randrange(40_000)}" for _ in range(5)], draw.random() < 0.3


@pytest.mark.parametrize("memory", [{}, {"window": 2500}, {"max_terms": 12_000}])
@pytest.mark.parametrize(
    "model", [sf.TermSelector(2000), sf.TermSelector(2000, measure="pmi"), sf.TFIDF(k=5000)]
)
@pytest.mark.filterwarnings("ignore:the cap")
def test_a_cut_inside_a_mass_of_ties_is_exact_and_scores_few(model, memory):
    model = model.clone(memory)
    model.learn_many(*list(zip(*rare_terms(3000, 0), strict=True))[: 1 + model._supervised])
    scanned, everything = model.clone(include_attributes=True), [f"w{i}" for i in range(40_000)]
    scored = 0
    for step, (x, y) in enumerate(rare_terms(300, 1)):
        for each in (model, scanned):
            each.learn_one(x, *[y] * model._supervised)
        before = topk.work()["scored"]
        model.transform_one(x)
        scored += topk.work()["scored"] - before
        if step % 30 == 29:
            assert model.transform_one(everything).keys() == dict(scanned.top_k()).keys()
    assert scored / 300 < 0.6 * model.k or memory
