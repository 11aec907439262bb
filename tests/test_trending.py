import datetime as dt
import random

import numpy as np
import pytest
from brute_force import Document, assert_top, learned, periods, trend_scores, weights_by
from scipy.stats import chi2_contingency
from text_estimators import summary

import streamfeat as sf
from streamfeat._kernels import topk

SECOND = dt.timedelta(seconds=1)


def stream(seed, n, timed):
    """Zipf's words, among which another few burst every 40 documents. Some are tuples, as n-grams are."""
    rng, now = random.Random(seed), 0
    for i in range(1, n + 1):
        words = [int(rng.paretovariate(0.7)) % 300 for _ in range(rng.randrange(12))]
        words += [i // 40 * 7 % 300 + j for j in range(3) if rng.random() < 0.3]
        now += rng.choice([0, 1, 1, 2, 30 if i % 97 == 0 else 1])
        time = now - rng.choice([0, 0, 0, 5, 60, 200]) if timed else i
        tokens = [f"w{word}" if word % 5 else ("w", word) for word in words]
        yield Document(tokens, weight=rng.choice([1, 1, 1, 0, 0.3, 4]), time=time)


def test_a_score_is_the_g_test_of_scipy():
    model = learned(sf.Trending(recent=10), ["disk ok"] * 3 + ["ok"] * 37 + ["disk"] * 6 + ["ok"] * 4)
    g = chi2_contingency([[6, 3], [4, 37]], correction=False, lambda_="log-likelihood").statistic
    assert model.top_k() == [("disk", pytest.approx(g))]
    assert (model.score("disk"), model.score("ok"), model.score("unseen")) == (pytest.approx(g), 0, 0)
    assert (model.count("disk"), model.count("unseen"), model.expected("disk")) == ((6, 3), (0, 0), 0.75)
    assert (model.n, model.n_recent, model.n_terms) == (50, 10, 2)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("memory", [{}, {"window": 150}, {"half_life": 40}], ids=str)
@pytest.mark.parametrize(("k", "min_score"), [(1, 0), (8, 0), (8, 6)])
def test_exact_after_every_document(timed, memory, k, min_score):
    unit = SECOND if timed else 1
    spans = {name: span * unit for name, span in (memory | {"recent": 40}).items()}
    model, seen, now, n_late = sf.Trending(k, min_score=min_score, **spans), [], -np.inf, 0
    for document in stream(k + min_score, 400, timed):
        model.learn_one(document.tokens, w=document.weight, t=document.time)
        seen.append(document)
        now = max(now, document.time)
        n_late += document.time <= now - memory.get("window", np.inf)
        ranking = model.top_k()
        if len(seen) % 3 == 0:
            assert_top(ranking, trend_scores(*periods(seen, now, 40, **memory), min_score), k)
    model._check()
    assert model.n_late == n_late


@pytest.mark.parametrize("memory", [{}, {"window": 3000}, {"half_life": 1000}, {"max_terms": 3000}], ids=str)
def test_a_query_makes_no_pass_over_the_vocabulary(memory):
    rng = np.random.default_rng(0)
    documents = [(rng.zipf(1.2, 20) + i // 300 * (i % 4 == 0)).tolist() for i in range(6000)]
    model = learned(sf.Trending(recent=1000, **memory), documents[:4000])
    recent_terms, before = len(set().union(*documents[3000:4000])), topk.work()
    for document in documents[4000:]:
        model.learn_one(document)
        assert len(model.top_k()) == 10
    work = {name: (count - before[name]) / 2000 for name, count in topk.work().items()}
    assert work["scored"] < recent_terms / 40
    assert work["passed"] < recent_terms / 8


def test_the_ranking_is_empty_while_a_period_is():
    model = sf.Trending(recent=10 * SECOND, window=20 * SECOND)
    model.learn_one("old news", t=0)
    assert (model.top_k(), model.groups(), model.transform_one("old"), model.expected("old")) == (
        [],
        [],
        {},
        0,
    )
    model.learn_one("fresh news", t=10)
    assert [term for term, _ in model.top_k()] == ["fresh"]
    model.advance(20)
    assert (model.top_k(), model.count("fresh"), model.count("old")) == ([], (0, 1), (0, 0))
    model.advance(1000)
    assert (model.n, model.n_terms, model.n_late) == (0, 0, 0)


def test_a_transform_counts_the_listed_terms():
    model = learned(sf.Trending(2, recent=3), ["calm"] * 9 + ["fire smoke heat", "fire smoke", "fire calm"])
    assert model.transform_one("fire fire smoke heat calm") == {"fire": 2, "smoke": 1}
    model.min_score = model.score("fire")
    assert model.transform_one({"fire": 0.5, "smoke": 1}) == {"fire": 0.5}
    assert model.top_k() == [("fire", model.min_score)]


def test_a_cap_leaves_recent_counts_exact_and_bounds_the_earlier():
    documents = list(stream(0, 600, timed=False))
    model = sf.Trending(recent=100, max_terms=30)
    for document in documents:
        model.learn_one(document.tokens, w=document.weight)
    recent, earlier = (weights_by(side, lambda d: set(d.tokens)) for side in periods(documents, 600, 100))
    assert len(recent) > 30 and model.error_bound > 0
    assert model.n_terms <= len(recent) + 30
    for term in recent | earlier:
        now, before = model.count(term)
        assert now == pytest.approx(recent[term])
        assert -1e-9 <= earlier[term] - before <= model.error_bound + 1e-9
    assert_top(model.top_k(), {term: model.score(term) for term in recent if model.score(term)}, 10)


def test_groups_follow_their_definition():
    documents = list(stream(1, 500, timed=False))
    model = sf.Trending(recent=120)
    for document in documents:
        model.learn_one(document.tokens, w=document.weight)

    def weight(*terms):
        return round(sum(d.weight for d in documents[-120:] if set(terms) <= set(d.tokens)), 9)

    groups = []
    for term, score in model.top_k(100):
        for members, _ in groups:
            shared = weight(term, members[0]) + 1e-9
            if shared >= 0.6 * weight(term) and shared >= 0.2 * weight(members[0]):
                members.append(term)
                break
        else:
            groups.append(([term], score))
    assert max(len(members) for members, _ in groups) > 1
    assert model.groups(1000) == [(tuple(members), score) for members, score in groups]
    assert model.groups() == model.groups(1000)[:10]


def test_two_stories_make_two_groups():
    stories = ["quake hits coast"] * 5 + ["bank cuts rates"] * 3
    model = learned(sf.Trending(recent=10), ["markets steady"] * 32 + stories)
    assert [group.feature for group in model.groups()] == [
        ("coast", "hits", "quake"),
        ("bank", "cuts", "rates"),
    ]


@pytest.mark.parametrize("memory", [{}, {"window": 150 * SECOND}, {"half_life": 40 * SECOND}], ids=str)
def test_merged_parts_equal_one_pass(memory):
    whole, *parts = (sf.Trending(recent=40 * SECOND, **memory) for _ in range(4))
    for i, document in enumerate(sorted(stream(2, 300, timed=True), key=lambda d: d.time)):
        for model in (whole, parts[0 if i < 100 else 1 + i % 2]):
            model.learn_one(document.tokens, w=document.weight, t=document.time)
    merged = whole.clone()
    for part in (parts[1], parts[0], parts[2], whole.clone()):
        merged.merge(part)
    assert summary(merged) == pytest.approx(summary(whole))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recent": 100, "window": 100}, "recent must be shorter than window"),
        ({"window": 9 * SECOND}, "recent and window must both be .* is 1,000 documents"),
        ({"recent": SECOND, "half_life": 9}, "recent and half_life must both be .* is a span of time"),
        ({"recent": 2.5}, "recent counts whole documents"),
        ({"recent": 0}, "recent must be positive"),
        ({"recent": None}, "recent must be a number"),
        ({"min_score": -1}, "min_score must be"),
        ({"window": 5000, "max_terms": 9}, "max_terms cannot be combined with window"),
    ],
)
def test_settings_that_conflict(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.Trending(**settings)


def test_counting_documents_rules_out_merging_and_advancing():
    with pytest.raises(ValueError, match="cannot merge with recent 1000"):
        sf.Trending().merge(sf.Trending())
    with pytest.raises(ValueError, match="advance needs event time"):
        sf.Trending().advance(5)


class Touchy:
    """A term that cannot be compared for a while."""

    broken = False

    def __hash__(self):
        return 1

    def __eq__(self, other):
        if Touchy.broken:
            raise ArithmeticError
        return isinstance(other, Touchy)


@pytest.mark.parametrize("recent", [1, 2], ids=["in handing over", "in ranking"])
def test_a_term_that_fails_to_compare_spoils_nothing(recent, monkeypatch):
    model = learned(sf.Trending(recent=recent), [[Touchy()], ["a"], ["a"], ["a"], [Touchy()]])
    monkeypatch.setattr(Touchy, "broken", True)
    model.learn_one(["b"])
    with pytest.raises(ArithmeticError):
        model.top_k()
    monkeypatch.undo()
    model._check()
    assert (model.n, model.count(Touchy()), len(model.top_k())) == (6, (recent - 1, 3 - recent), recent)
