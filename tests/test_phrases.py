"""`Cooccurrence`'s breaks and phrases, and its cap within one long document."""

import datetime as dt
import itertools
import pickle
import random
import re
import signal
import tracemalloc

import brute_force
import pytest
from brute_force import Document, assert_top, learned
from text_estimators import summary

import streamfeat as sf

WORDS = ["oil", "price", "rise", "new", "york", "of", "a", "42"]
GAPS = [" "] * 6 + ["\n", "-", "'", ". ", ", ", " (", "/"]
OPTIONS = {"breaks": True, "stop_words": ["of"], "keep_numbers": False, "min_count": 0}


def sentences(n, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(rng.randrange(14))) for _ in range(n)]


def runs(text):
    return [re.findall(r"\w+", run) for run in re.split(r"[.,(/]|\b(?:of|a|42)\b", text)]


def scores(texts, **options):
    return brute_force.pair_scores(
        [Document(run) for text in texts for run in runs(text)], min_count=0, **options
    )


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("slice of bread", []),
        ("vitamin c pills", []),
        ("flight 370 crew", []),
        ("It snowed. Trains stopped", ["trains stopped"]),
        ('said "buy gold" today', ["buy gold"]),
        ("low-cost\nflights", ["cost flights", "low cost"]),
        ("rock’roll", ["rock roll"]),
        ("下雨。天晴", ["下 雨", "天 晴"]),
        (["slice", "of", ".", "bread"], [". bread", "of .", "slice of"]),
    ],
)
def test_no_pair_reaches_across_a_break(text, pairs):
    model = learned(sf.Cooccurrence(**OPTIONS | {"stop_words": "english"}), [text])
    assert sorted(" ".join(pair) for pair, _ in model.top_k()) == sorted(model.transform_one(text)) == pairs


@pytest.mark.parametrize(("span", "symmetric"), [(2, False), (4, False), (3, True)])
@pytest.mark.parametrize("window", [None, 25])
def test_breaks_count_as_if_each_run_were_a_document(span, symmetric, window):
    texts, model = sentences(90), sf.Cooccurrence(span=span, symmetric=symmetric, window=window, **OPTIONS)
    for seen, text in enumerate(texts, 1):
        model.learn_one(text)
        if seen % 10 == 0:
            model = pickle.loads(pickle.dumps(model))  # a window must save where its breaks are
            held = texts[:seen][-(window or seen) :]
            assert_top(model.top_k(), scores(held, span=span, symmetric=symmetric), 100)
            assert model.n == len(held)
            model._check()


@pytest.mark.parametrize("memory", [{}, {"window": dt.timedelta(seconds=30)}, {"half_life": dt.timedelta(1)}])
def test_breaks_survive_batches_and_merging(memory):
    texts = sentences(60)
    whole, even, odd = (sf.Cooccurrence(span=3, **OPTIONS, **memory) for _ in range(3))
    for t, text in enumerate(texts):
        whole.learn_one(text, w=2, t=t)
    for first, part in enumerate((even, odd)):
        part.learn_many(texts[first::2], w=[2] * 30, t=range(first, 60, 2))
    even.merge(odd)
    assert summary(even) == pytest.approx(summary(whole))


def test_a_word_that_makes_no_pair_is_not_held():
    model = learned(sf.Cooccurrence(**OPTIONS), ["oil, price rise. york"])
    assert (model.n_terms, model.n_pairs) == (2, 1)


@pytest.mark.parametrize("setting", [{"span": None}, {"tokenizer": str.split}, {"tokenizer_pattern": r"\w+"}])
def test_breaks_are_refused_where_they_cannot_be_seen(setting):
    with pytest.raises(ValueError, match=f"breaks .* {next(iter(setting))}"):
        sf.Cooccurrence(breaks=True, **setting)


def test_phrases_join_from_the_left_and_each_token_once():
    model = learned(sf.Cooccurrence(min_count=2), ["new york", "york minster"] * 2 + ["old york"])
    assert model.phrases("New York Minster, old York Minster") == [
        "new york",
        "minster",
        "old",
        "york minster",
    ]
    assert model.phrases(["york", "new", 7]) == ["york", "new", 7]
    assert model.phrases("") == model.phrases(None) == []
    assert model.clone().phrases("new york") == ["new", "york"]


def test_phrases_follow_k_and_keep_the_order_of_the_text():
    model = learned(sf.Cooccurrence(1, span=None, min_count=1), ["york new", "the end", "the start"])
    assert model.phrases("the york new the end") == ["the", "york new", "the", "end"]
    model.k = 3
    assert model.phrases("new york the end") == ["new york", "the end"]
    with pytest.raises(TypeError, match="no word order"):
        model.phrases({"new": 1, "york": 1})


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"breaks": True}, "yes, new york, new. york", ["yes", "new york", "new", "york"]),
        ({}, "yes", ["yes"]),
        ({"span": None}, "ha ha ha", ["ha", "ha", "ha"]),
    ],
)
def test_phrases_of_the_text_just_learned_have_every_token(options, text, expected):
    assert learned(sf.Cooccurrence(min_count=1, **options), [text]).phrases(text) == expected


MODES = [{"span": None}, {"span": 2}, {"span": 9}, {"span": 9, "symmetric": True}]


@pytest.mark.parametrize("mode", [*MODES, {"span": 4, "symmetric": True, "breaks": True}])
@pytest.mark.parametrize("cap", [1, 8, 30])
def test_a_document_of_more_pairs_than_the_cap_keeps_the_commonest(mode, cap):
    rng, model = random.Random(cap), sf.Cooccurrence(max_pairs=cap, min_count=0, measure="npmi", **mode)
    words, odds, documents = [f"w{i}" for i in range(25)], [1 / (1 + i) for i in range(25)], []
    for _ in range(6):
        clauses = [rng.choices(words, odds, k=rng.randrange(1, 40)) for _ in range(4)]
        model.learn_one(", ".join(map(" ".join, clauses)), w=2)
        parts = clauses if mode.get("breaks") else [list(itertools.chain(*clauses))]
        documents += [Document(part, weight=2) for part in parts]
        counts = brute_force.pair_table(documents, mode["span"], mode.get("symmetric", False))[0]
        missed = {pair: count - model.count(*pair) for pair, count in counts.items()}
        assert 0 <= min(missed.values()) <= max(missed.values()) <= model.error_bound
        if len(documents) == len(parts):  # what stays of the first document is exact, and the bound is tight
            assert all(missed[pair] in (0, count) for pair, count in counts.items())
            assert max(missed.values()) == model.error_bound
        model._check()


@pytest.mark.parametrize("span", [None, 100_000])
def test_the_cap_bounds_memory_within_one_document(span):
    model, tokens = sf.Cooccurrence(span=span, max_pairs=1000), [f"w{i}" for i in range(2000)]
    model.learn_one(tokens[:2], w=9)
    tracemalloc.start()
    try:
        model.learn_one(tokens)  # two million pairs
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000
    assert (model.count("w0", "w1"), model.error_bound) == (10, 1)
    assert 800 < model.n_pairs <= 1000


def test_too_many_pairs_are_refused():
    model = sf.Cooccurrence(span=10**6)
    with pytest.raises(ValueError, match="may make 1,000,000,000 pairs, and this makes 1,249,975,000"):
        model.learn_one(["word"] * 50_000)
    assert (model.n, model.n_terms) == (0, 0)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize(("cap", "length"), [(None, 7000), (100, 20_000)])
def test_a_long_document_can_be_interrupted(cap, length):
    model = learned(sf.Cooccurrence(span=10**6, min_count=1, max_pairs=cap), ["w1 w2 w3"])
    before, tokens = summary(model), [f"w{i % 50}" for i in range(length)]
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            model.learn_one(tokens)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    assert summary(model) == before
    model._check()
