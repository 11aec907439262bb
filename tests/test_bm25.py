import collections
import datetime as dt
import itertools
import math
import pickle
import random

import bm25s
import pandas as pd
import pytest
from brute_force import Document, learned, remembered, weights_by
from damage import altered

import streamfeat as sf
from streamfeat import _file_format

SECOND = dt.timedelta(seconds=1)


def textbook(tokens, documents, k1=1.5, b=0.75):
    n, df = sum(d.weight for d in documents), weights_by(documents, lambda d: set(d.tokens))
    mean = sum(d.weight * len(d.tokens) for d in documents) / n
    return {
        term: math.log(1 + (n - df[term] + 0.5) / (df[term] + 0.5))
        * (tf / (tf + k1 * (1 - b + b * len(tokens) / mean)))
        for term, tf in collections.Counter(tokens).items()
    }


@pytest.mark.parametrize("settings", [{}, {"k1": 0.9, "b": 0.4}, {"k1": 0}, {"b": 0}, {"b": 1}])
@pytest.mark.parametrize("text", [{}, {"stop_words": "english", "ngram_range": (1, 2)}])
def test_weights_equal_bm25s(texts, settings, text):
    corpus = ["", *texts[:100]]
    model, peer = sf.BM25(**settings, **text), bm25s.BM25(method="lucene", dtype="float64", **settings)
    model.learn_many(corpus)
    tokens = [sf.tokenize(document, **text) for document in corpus]
    peer.index(tokens, show_progress=False)
    for i in range(0, 100, 9):
        expected = {term: peer.get_scores([term])[i] for term in tokens[i]}
        assert model.transform_one(corpus[i]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("memory", [{}, {"window": 25}, {"half_life": 7}])
def test_weights_time_merging_and_saving_follow_the_textbook(texts, memory, tmp_path):
    rng = random.Random(0)
    documents = [
        Document(sf.tokenize(text)[: rng.randrange(30)], weight=rng.choice([0, 0.5, 1, 3]), time=i)
        for i, text in enumerate(texts[:100])
    ]
    model, other = (sf.BM25(**{name: value * SECOND for name, value in memory.items()}) for _ in range(2))
    for document in documents:
        rng.choice([model, other]).learn_one(document.tokens, w=document.weight, t=document.time)
    model.merge(pickle.loads(pickle.dumps(other)))
    model.save(tmp_path / "state")
    model, held = sf.load(tmp_path / "state"), remembered(documents, 99, **memory)
    model._check()
    assert model.mean_length * model.n == pytest.approx(sum(d.weight * len(d.tokens) for d in held))
    for document in documents[::7]:
        assert model.transform_one(document.tokens) == pytest.approx(textbook(document.tokens, held))


def test_a_cap_leaves_the_mean_length_exact(texts):
    model = learned(sf.BM25(max_terms=50), texts[:100])
    assert model.n_terms <= 50
    assert model.mean_length == pytest.approx(sum(len(sf.tokenize(text)) for text in texts[:100]) / 100)


@pytest.mark.parametrize("setting", [{"min_df": 3}, {"max_df": 0.2}, {"k": 30}])
def test_terms_that_are_left_out_still_count_toward_the_length(texts, setting):
    whole, filtered = (learned(sf.BM25(**options), texts[:100]) for options in ({}, setting))
    text = " ".join(texts[:5])
    assert (
        filtered.transform_one(text).keys()
        == learned(sf.TFIDF(**setting), texts[:100]).transform_one(text).keys()
    )
    assert set() < filtered.transform_one(text).items() < whole.transform_one(text).items()


def test_text_tokens_and_counts_are_alike():
    forms = ["oil oil rise", ["oil", "rise", "oil"], {"oil": 2, "rise": 1}]
    expected = textbook(forms[1], [Document(forms[1]), Document(["oil"])])
    for form in forms:
        assert learned(sf.BM25(), [form, "oil"]).transform_one(form) == pytest.approx(expected)


def test_without_a_mean_length_a_document_is_of_that_length():
    assert sf.BM25().transform_one("aa aa") == pytest.approx({"aa": math.log(2) * 2 / 3.5})
    emptied = learned(sf.BM25(window=1), ["aa bb", ""])
    assert emptied.mean_length == sf.BM25().mean_length == 0
    assert emptied.transform_one("aa") == pytest.approx({"aa": math.log(4) / 2.5})


@pytest.mark.parametrize(
    ("memory", "size"), [*itertools.product([{}, {"window": 2}], [1e-100, 1e100]), ({"half_life": 1}, 1e100)]
)
def test_extreme_counts_and_weights_stay_finite_and_can_be_saved(memory, size):
    model = sf.BM25(**memory)
    for _ in range(12):
        model.learn_one({"aa": size, "bb": size}, w=size)
    model = pickle.loads(pickle.dumps(model))
    assert model.mean_length == pytest.approx(2 * size, rel=1e-9, abs=0)
    for count in (1e-100, 1, 1e100):
        assert 0 <= model.transform_one({"aa": count})["aa"] <= math.log(2)


def test_keywords_and_rankings(texts):
    model = learned(sf.BM25(k=3), texts[:100])
    weights = textbook(sf.tokenize(texts[0]), [Document(sf.tokenize(text)) for text in texts[:100]])
    assert [score for _, score in model.keywords(texts[0])] == pytest.approx(sorted(weights.values())[:-4:-1])
    assert model.top_k(20) == learned(sf.TFIDF(), texts[:100]).top_k(20)
    assert model.idf("unseen") == pytest.approx(math.log(1 + 100.5 / 0.5))


def test_k1_and_b_can_change_after_learning():
    documents = [Document(["aa", "aa", "bb"]), Document(["bb"])]
    model = learned(sf.BM25(), [d.tokens for d in documents])
    model.mutate({"k1": 0.5, "b": 0.1})
    assert model.transform_one("aa aa bb") == pytest.approx(
        textbook(documents[0].tokens, documents, 0.5, 0.1)
    )


def test_frames_and_matrices_hold_the_same_weights(texts):
    documents = [Document(sf.tokenize(text)) for text in texts[:50]]
    model = sf.BM25()
    model.learn_many(pd.Series(texts[:50]))
    matrix, names = model.transform_sparse(texts[48:52])
    frame = model.transform_many(pd.Series(texts[48:52]))
    for i in range(4):
        expected = textbook(sf.tokenize(texts[48 + i]), documents)
        assert {term: value for term, value in frame.iloc[i].items() if value} == pytest.approx(expected)
        known = {term: value for term, value in expected.items() if model.df(term)}
        assert {names[j]: value for j, value in enumerate(matrix.toarray()[i]) if value} == pytest.approx(
            known
        )


@pytest.mark.parametrize(
    "settings", [{"k1": -1}, {"k1": math.nan}, {"k1": "1"}, {"b": 1.5}, {"b": -0.1}, {"b": None}, {"k": 0}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(settings))} must"):
        sf.BM25(**settings)


def test_an_altered_length_is_refused_or_works(tmp_path, monkeypatch):
    learned(sf.BM25(), ["aa bb aa", "bb"]).save(tmp_path / "state")
    content, refused = _file_format.read(str(tmp_path / "state")), 0
    for pairs in altered(content["state"]["pairs"]):
        state = content["state"] | {"pairs": pairs}
        monkeypatch.setattr(_file_format, "read", lambda path, state=state: content | {"state": state})
        try:
            assert 0 <= sf.load("altered").transform_one("aa")["aa"] <= math.log(2)
        except sf.StateError:
            refused += 1
    assert refused > 10
