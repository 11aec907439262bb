"""`strategy` and `multilabel`, as users meet them. kernels/test_exact_sets.py holds them to brute force."""

import collections
import datetime as dt
import math
import threading

import numpy as np
import pandas as pd
import pytest
from brute_force import learned
from river import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score

import streamfeat as sf

NEWS = [
    *[("vs cts net", "earn")] * 6,
    *[("buy stake", "acq")] * 3,
    ("buy", "acq"),
    ("wheat crop", "grain"),
    ("wheat", "grain"),
]


def news(**settings):
    return learned(sf.TermSelector(3, **settings), *zip(*NEWS, strict=True))


def terms(ranking):
    return [term for term, _ in ranking]


def test_each_strategy_picks_its_own_set():
    assert terms(news().top_k()) == ["cts", "net", "vs"]
    assert terms(news(strategy="per_label").top_k()) == ["cts", "buy", "wheat"]
    assert terms(news(strategy="diverse").top_k(2)) == ["cts", "buy"]


@pytest.mark.parametrize("strategy", ["per_label", "diverse"])
def test_scores_and_the_ranking_of_one_label_ignore_the_strategy(strategy):
    model, plain = news(strategy=strategy), news()
    assert (model.score("vs"), model.top_k(label="earn")) == (plain.score("vs"), plain.top_k(label="earn"))


@pytest.mark.parametrize("strategy", ["per_label", "diverse"])
def test_transforms_keep_the_set(strategy):
    model, text = news(strategy=strategy), "vs cts net buy buy stake wheat crop"
    kept = {term: 1 + (term == "buy") for term in terms(model.top_k())}
    assert (
        model.transform_one(text)
        == model.transform_many([text])[0]
        == model.freeze().transform_one(text)
        == kept
    )
    assert model.transform_sparse([text])[0].sum() == sum(kept.values())
    assert model.clone().transform_one("aa bb aa") == {"aa": 2, "bb": 1}
    assert model.top_k(0) == model.clone().top_k() == []


def test_with_fewer_terms_than_labels_the_heaviest_labels_choose():
    assert terms(news(strategy="per_label").top_k(2)) == ["cts", "buy"]
    tied = learned(sf.TermSelector(1, strategy="per_label"), ["aa", "zz"], ["y", "x"])
    assert terms(tied.top_k()) == ["zz"]


def test_a_label_without_terms_passes_its_turn():
    model = learned(sf.TermSelector(2, strategy="per_label"), ["", "", "", "", "aa", "bb"], "wwxxyz")
    assert terms(model.top_k()) == ["aa", "bb"]


def test_mutate_switches_between_best_and_per_label():
    model = news()
    model.transform_one("vs")
    model.mutate({"strategy": "per_label"})
    assert model.transform_one("vs wheat") == {"wheat": 1}
    model.strategy = "best"
    assert model.transform_one("vs wheat") == {"vs": 1}


def test_a_diverse_transform_follows_a_new_k():
    model = news(strategy="diverse")
    assert "buy" in model.transform_one("cts buy")
    model.k = 1
    assert model.transform_one("cts buy") == {"cts": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: sf.TermSelector(strategy="mrmr"), "strategy must be one of 'best', 'per_label', 'diverse'"),
        (lambda: sf.TermSelector(strategy="diverse", measure="chi2"), "'diverse'.*measure must be 'mi'"),
        (lambda: sf.TermSelector(5001, strategy="diverse"), "'diverse' picks at most 5,000.*k is 5,001"),
        (lambda: sf.TermSelector(strategy="diverse", max_samples=1), "max_samples must be at least 2"),
        (lambda: news().mutate({"strategy": "diverse"}), "strategy cannot change from 'best' to 'diverse'"),
        (lambda: news(strategy="diverse").mutate({"strategy": "best"}), "cannot change from 'diverse'"),
        (lambda: news(strategy="diverse").mutate({"measure": "pmi"}), "measure must be 'mi'"),
    ],
)
def test_what_cannot_work_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        change()


def test_diverse_reads_each_document_once():
    read = []
    model = sf.TermSelector(
        strategy="diverse", on="text", tokenizer=lambda text: read.append(text) or text.split()
    )
    model.learn_many([{"text": text} for text, _ in NEWS], [label for _, label in NEWS])
    assert len(read) == len(NEWS)
    streamed = learned(
        sf.TermSelector(strategy="diverse"), *zip(*((iter(x.split()), y) for x, y in NEWS), strict=True)
    )
    assert model.top_k() == streamed.top_k() == news(strategy="diverse").top_k(100)


def test_a_refused_document_stays_out_of_the_sample():
    model = news(strategy="diverse")
    for x, y, w in [(3.5, "earn", 1), ("vs", ["earn"], 1), ("vs", "earn", -1)]:
        with pytest.raises((TypeError, ValueError)):
            model.learn_one(x, y, w=w)
    assert model._snapshot()["sample"]["seen"] == model.n == len(NEWS)


def test_diverse_forgets_that_two_terms_were_twins():
    model = sf.TermSelector(2, strategy="diverse", window=dt.timedelta(seconds=400))
    for t in range(400):
        model.learn_one(["aa bb", "cc", "", ""][t % 4], t % 4, t=t)
    assert terms(model.top_k()) == ["aa", "cc"]
    for t in range(400, 850):
        model.learn_one(["aa cc", "bb", "", ""][t % 4], t % 4, t=t)
    assert set(terms(model.top_k())) == {"aa", "bb"}
    model.advance(2000)
    assert model.top_k() == [] and not model._snapshot()["sample"]["time"].size


def test_threads_keep_the_sample_and_the_counts_in_step():
    model = sf.TermSelector(3, strategy="diverse")

    def work():
        for text, label in NEWS * 20:
            model.learn_one(text, label)
            model.transform_one(text)

    threads = [threading.Thread(target=work) for _ in range(3)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert model._snapshot()["sample"]["seen"] == model.n == 60 * len(NEWS)


@pytest.mark.parametrize("strategy", ["per_label", "diverse"])
def test_in_a_pipeline_the_classifier_sees_the_set(strategy):
    model = sf.TermSelector(3, strategy=strategy) | naive_bayes.MultinomialNB()
    learned(model, *zip(*NEWS * 5, strict=True))
    assert [model.predict_one(text) for text in ("cts", "buy")] == ["earn", "acq"]


def test_several_labels_equal_scikit_learn(texts, labels):
    topics = [
        [label] + ["long"] * (len(text) > 200) if i % 9 else []
        for i, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    vectorizer = CountVectorizer(binary=True, min_df=100)
    presence = vectorizer.fit_transform(texts).toarray()
    model, expected = sf.TermSelector(multilabel=True), collections.Counter()
    model.learn_many(texts, topics)
    assert model.n == len(texts)
    for term, present in zip(vectorizer.get_feature_names_out(), presence.T, strict=True):
        for label in model.labels:
            expected[term] += mutual_info_score(present, [label in own for own in topics])
        assert model.score(term) == pytest.approx(expected[term])


@pytest.mark.parametrize("strategy", ["best", "diverse"])
def test_every_way_to_write_several_labels_is_the_same(strategy):
    ways = [
        ["a", "b"],
        ("b", "a", "a"),
        {"a", "b"},
        iter("ab"),
        np.array(["a", "b"]),
        {"a": True, "b": 1, "c": False},
    ]
    for y in ways:
        model = learned(
            sf.TermSelector(multilabel=True, strategy=strategy), ["aa", "bb", "cc"], [y, [], None]
        )
        assert (model.labels, model.n, model.score("aa")) == (["a", "b"], 2, pytest.approx(2 * math.log(2)))


@pytest.mark.parametrize("strategy", ["best", "diverse"])
@pytest.mark.parametrize("y", ["wheat", b"wheat", 3])
def test_one_label_is_no_collection(strategy, y):
    model = sf.TermSelector(multilabel=True, strategy=strategy)
    with pytest.raises(TypeError, match="put a single label in a list"):
        model.learn_one("aa", y)
    assert model.n == 0


def test_one_label_and_none_are_enough_to_rank():
    model = learned(sf.TermSelector(1, multilabel=True), ["aa"], [["spam"]])
    assert (model.top_k(), model.transform_one("zz")) == ([], {"zz": 1})
    model.learn_one("bb", [])
    assert dict(model.top_k(label="spam")) == dict(model.top_k()) == pytest.approx({"aa": math.log(2)})


MARKS = np.array([[1, 0], [0, 1], [0, 0], [1, 1], [1, 0]])


@pytest.mark.parametrize(
    ("y", "names"),
    [(MARKS, [0, 1]), (MARKS > 0, [0, 1]), (pd.DataFrame(MARKS, columns=["a", "b"]), ["a", "b"])],
    ids=["matrix", "bools", "frame"],
)
def test_a_table_of_marks_names_the_labels_by_its_columns(y, names):
    selector = sf.TermSelector(multilabel=True)
    selector.learn_many(["oil", "corn", "corn", "oil", "oil"], y)
    assert selector.labels == names
    for name, marks in zip(names, MARKS.T, strict=True):
        assert selector.score("oil", name) == pytest.approx(mutual_info_score([1, 0, 0, 1, 1], marks))


@pytest.mark.parametrize("strategy", ["best", "diverse"])
@pytest.mark.parametrize(
    "y", [[0, 1, 0], np.ones(2), [True, False], pd.Series({"a": True, "b": False})], ids=str
)
def test_a_row_of_marks_is_not_taken_for_labels(y, strategy):
    selector = sf.TermSelector(multilabel=True, strategy=strategy)
    with pytest.raises(ValueError, match="looks like a mark for each label"):
        selector.learn_one("oil", y)
    selector.learn_one("oil", [0, 1])
    assert (selector.n, selector.labels) == (1, [0, 1])


def test_a_list_for_a_single_label_names_the_way_out():
    with pytest.raises(TypeError, match="multilabel=True"):
        sf.TermSelector().learn_one("oil", ["crude", "ship"])


def test_diverse_picks_do_not_depend_on_the_steps_that_the_clock_takes():
    rng = np.random.default_rng(0)
    stepped, plain = (sf.TermSelector(4, strategy="diverse", window=dt.timedelta(seconds=400)) for _ in "ab")
    for t in range(1500):
        stepped.advance(t)
        if rng.random() < 0.3:
            terms, label = rng.integers(10, size=3).tolist(), rng.random() < 0.5
            for selector in (stepped, plain):
                selector.learn_one(terms, label, t=t)
            assert dict(stepped.top_k()) == pytest.approx(dict(plain.top_k()))
