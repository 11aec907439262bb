import datetime as dt
import math
import pickle

import brute_evidence
import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from brute_force import Document, learned, remembered
from river import base, checks, compose, evaluate, metrics, naive_bayes

import streamfeat as sf


@pytest.mark.parametrize("memory", [{}, {"window": 100}, {"half_life": 30}])
def test_it_follows_its_formula(memory, texts, labels):
    documents = [Document(sf.tokenize(texts[t]), labels[t], 1 + t % 3 / 2, t) for t in range(300)]
    model = sf.TermClassifier(**memory)
    model.learn_many(texts[:300], labels[:300], w=[d.weight for d in documents])
    held = remembered(documents, 299, **memory)
    for text in (*texts[300:305], " ".join(texts[305:330])):
        expected = brute_evidence.probabilities(held, sf.tokenize(text))
        assert model.predict_proba_one(text) == pytest.approx(expected, rel=1e-8)
        best, added = max(expected, key=expected.get), brute_evidence.contributions(held, sf.tokenize(text))
        assert model.predict_one(text) == best
        assert dict(model.explain(text)) == pytest.approx(added[best])
        assert dict(model.explain(text, labels[299])) == pytest.approx(added[labels[299]])


def test_a_document_without_known_terms_gets_the_labels_shares():
    model = sf.TermClassifier()
    assert (model.predict_one("oil"), model.predict_proba_one("oil"), model.explain("oil")) == (None, {}, [])
    model.learn_many(["", "", ""], ["b", "b", "a"])
    assert model.predict_proba_one("oil") == pytest.approx({"a": 1 / 3, "b": 2 / 3})
    model.learn_many(["oil up", "no label"], ["a", None])
    for text in ("", None, "unheard of"):
        assert model.predict_proba_one(text) == {"a": 0.5, "b": 0.5}
        assert model.predict_one(text) == "a"
    assert model.explain("oil", "c") == []


@pytest.mark.parametrize("w", [1e-100, 1e100])
def test_extreme_weights_give_probabilities(w, texts, labels):
    model = sf.TermClassifier()
    model.learn_many(texts[:50], labels[:50], w=w)
    assert math.fsum(model.predict_proba_one(" ".join(texts)).values()) == pytest.approx(1)


def test_it_forgets_merges_and_saves_exactly(texts, labels, tmp_path):
    odd, even, fresh = (sf.TermClassifier(window=dt.timedelta(seconds=100)) for _ in range(3))
    odd.learn_many(texts[1:400:2], labels[1:400:2], t=range(1, 400, 2))
    even.learn_many(texts[:400:2], labels[:400:2], t=range(0, 400, 2))
    fresh.learn_many(texts[300:400], labels[300:400], t=0)
    odd.merge(even)
    odd.save(tmp_path / "state")
    for model in (odd, sf.load(tmp_path / "state"), pickle.loads(pickle.dumps(odd))):
        assert model.predict_proba_one(texts[500]) == pytest.approx(fresh.predict_proba_one(texts[500]))


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array])
def test_batches_equal_the_loop(column, texts, labels):
    model, looped = sf.TermClassifier(), learned(sf.TermClassifier(), texts[:200], labels[:200])
    model.learn_many(column(texts[:200]), column(labels[:200]), n_jobs=2)
    new = [*texts[200:210], None]
    assert model.predict_many(new) == list(map(looped.predict_one, new))
    assert nw.from_native(model.predict_many(column(new)), series_only=True).to_list() == model.predict_many(
        new
    )
    rows = nw.from_native(model.predict_proba_many(column(new))).rows(named=True)
    assert rows == model.predict_proba_many(new) == [pytest.approx(looped.predict_proba_one(x)) for x in new]


def test_a_frame_keeps_its_index_also_before_any_learning():
    model, frame = sf.TermClassifier(on="text"), pd.DataFrame({"text": ["oil", "wheat"]}, index=[7, 3])
    assert model.predict_proba_many(frame).shape == (2, 0)
    assert model.predict_many(frame).isna().all()
    model.learn_many(frame, [True, False])
    assert model.predict_many(frame).to_dict() == {7: True, 3: False}
    assert model.predict_proba_many(frame)[True][7] > 0.5


def test_it_is_a_river_classifier_that_beats_naive_bayes(texts, labels):
    model, rows = sf.TermClassifier(), list(zip(texts, labels, strict=True))
    assert isinstance(model, base.MiniBatchClassifier) and not isinstance(model, base.Transformer)
    checks.check_estimator(sf.TermClassifier())
    peer = sf.TermSelector(1000) | naive_bayes.MultinomialNB()
    ours, theirs = (evaluate.progressive_val_score(rows, m, metrics.Accuracy()).get() for m in (model, peer))
    assert ours > theirs


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_one_for_each_key_is_a_classifier_to_river(in_pipeline):
    rows = [
        ({"shop": shop, "text": text}, (shop == "north") == (text == "red wine"))
        for shop in ("north", "south")
        for text in ("red wine", "green tea")
    ]
    model = sf.PerKey(sf.TermClassifier(on="text"), by="shop")
    if in_pipeline:
        model = compose.Select("shop", "text") | model
    assert evaluate.progressive_val_score(rows * 25, model, metrics.Accuracy()).get() > 0.9
    assert evaluate.progressive_val_score(rows, model, metrics.LogLoss()).get() < 0.2
    frame, labels = pd.DataFrame([x for x, _ in rows]), [y for _, y in rows]
    assert model.predict_many(frame).tolist() == labels
    assert (model.predict_proba_many(frame)[True] > 0.5).tolist() == labels
    assert list(model.clone().predict_proba_many(frame).columns) == []
    assert not metrics.Accuracy().works_with(sf.PerKey(sf.TFIDF(on="text"), by="shop"))
