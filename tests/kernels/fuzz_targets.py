"""What `fuzz.py` tries on the kernels. Each target draws its choices from atheris' `FuzzedDataProvider`."""

import datetime as dt
import math
import pickle

import pyarrow as pa
import pytest
from csv_layout import check_layout
from sklearn.feature_extraction.text import CountVectorizer

import streamfeat as sf

SECOND = dt.timedelta(seconds=1)
MEMORIES = [{}, {"window": 3}, {"window": 4 * SECOND}, {"half_life": 2}, {"half_life": SECOND}]
TERMS = [
    (sf.TFIDF, {}),
    (sf.TFIDF, {"k": 2, "analyzer": "char_wb", "ngram_range": (1, 3)}),
    (sf.BM25, {"ngram_range": (1, 2)}),
    (sf.HashingTFIDF, {"n_features": 8}),
    (sf.Cooccurrence, {"min_count": 0, "breaks": True, "keep_numbers": False}),
    (sf.Cooccurrence, {"min_count": 0, "span": None}),
    (sf.TFIDF, {"analyzer": "log"}),
    (sf.TermSelector, {"k": 3}),
    (sf.TermSelector, {"k": "auto", "false_discovery_rate": 0.9}),
    (sf.TermSelector, {"k": 3, "strategy": "per_label", "multilabel": True}),
    (sf.TermSelector, {"k": 3, "strategy": "diverse", "max_samples": 6}),
]
TABLES = [
    {},
    {"method": "bins"},
    {"target": "number"},
    {"discrete": True},
    {"k": "auto", "false_discovery_rate": 0.9},
    {"strategy": "diverse", "k": 2},
]
# Makers, not estimators, because every input needs a new one.
TEXT_MODELS = [
    *(lambda kind=kind, given=own | memory: kind(**given) for kind, own in TERMS for memory in MEMORIES),
    *(lambda given=memory: sf.Trending(3, recent=2, **given) for memory in (*MEMORIES[:2], MEMORIES[3])),
    *(lambda given=memory: sf.Trending(3, recent=SECOND, **given) for memory in MEMORIES[::2]),
    lambda: sf.TFIDF(max_terms=8),
    lambda: sf.Cooccurrence(min_count=0, max_pairs=64),
    lambda: sf.Trending(3, recent=2, max_terms=8),
]
TABLE_MODELS = [
    *(lambda given=own | memory: sf.FeatureSelector(**given) for own in TABLES for memory in MEMORIES),
    lambda: sf.FeatureSelector(method="neighbors", max_samples=8),
]
KEYED_MODELS = [
    lambda: sf.PerKey(sf.TFIDF(on="text", window=4 * SECOND), by="key", max_keys=2),
    lambda: sf.PerKey(sf.Trending(on="text", recent=2), by="key"),
    lambda: sf.PerKey(sf.FeatureSelector(half_life=SECOND), by="key"),
]
# These neither rank nor transform.
OTHER_MODELS = [
    *(lambda given=memory: sf.TermClassifier(**given) for memory in (*MEMORIES, {"max_terms": 8})),
    lambda: sf.Alerts(4 * SECOND, on="text", by="key", min_count=1, min_score=1, max_terms=8),
]
SCIKIT_LEARN = CountVectorizer().build_analyzer()


def label_for(model, number):
    """The arguments that follow `x`."""
    traits = model._traits
    labels = {"category": number % 4, "categories": list("abc"[: number % 4]), "number": number / 3}
    return [labels[traits.target]] if traits.needs_label else []


def event_for(model, text, number):
    traits = model._traits
    if traits.takes == "text" and traits.on is None and traits.by is None:
        return text
    event = {"size": number * 1.5, "kind": text[:2]} if traits.takes == "rows" else {traits.on: text}
    return event if traits.by is None else event | {traits.by: number % 3}


def answer(model, x):
    if model._traits.alerts:
        return model.poll()
    return model.explain(x) if isinstance(model, sf.TermClassifier) else model.transform_one(x)


def scores(model):
    if model._traits.alerts:
        return {alert.id: alert.score for alert in model.incidents}
    if isinstance(model, sf.TermClassifier):
        return model.predict_proba_one("w1 w2 w3")
    if model._traits.by is not None:
        return {(key, feature): score for key in model for feature, score in scores(model[key]).items()}
    return dict(model.top_k(500))


def verify(model):
    """Its invariants hold, and what it saves can be opened."""
    if model._traits.takes == "text":
        model._check()
    assert all(math.isfinite(score) for score in scores(model).values())
    assert pickle.loads(pickle.dumps(model)).n == pytest.approx(model.n)


def tokenizer(source):
    """A batch finds the same words as one document, and in ASCII they are scikit-learn's."""
    options = {name: source.ConsumeBool() for name in ("lowercase", "strip_accents", "keep_numbers")}
    options["analyzer"] = source.PickValueInList(["word", "char_wb", "log"])
    options["ngram_range"] = (1, source.ConsumeIntInRange(1, 3))
    text = source.ConsumeUnicode(source.remaining_bytes())
    assert not text.isascii() or sf.tokenize(text) == SCIKIT_LEARN(text)
    model = sf.TFIDF(window=1, **options)
    model.learn_many([text[::-1], text])
    assert set(dict(model.top_k(10**6))) == set(sf.tokenize(text, **options))
    model._check()


def fields(source):
    """A record's terms are those that an estimator counts, whatever its cells."""
    cells = [
        _cell,
        lambda s: s.ConsumeInt(9),
        lambda s: s.ConsumeUnicode(20),
        lambda s: {"in": s.ConsumeBool()},
    ]
    record = {source.ConsumeUnicode(5): source.PickValueInList(cells)(source) for _ in range(6)}
    model = sf.TFIDF(analyzer="fields")
    model.learn_one(record)
    assert set(dict(model.top_k(100))) == set(sf.tokenize(record, analyzer="fields"))


def streams(source):
    """Any estimator takes events, queries and merges in any order, with late times and extreme weights."""
    model, now = source.PickValueInList(TEXT_MODELS + TABLE_MODELS + KEYED_MODELS + OTHER_MODELS)(), 0.0
    while source.remaining_bytes():
        step, number = source.ConsumeIntInRange(0, 9), source.ConsumeIntInRange(0, 255)
        x = event_for(model, " ".join(f"w{byte % 24}" for byte in source.ConsumeBytes(number % 6)), number)
        now += source.PickValueInList([0, 0.25, 1, -3, 50, 5000])
        if step == 0:
            answer(model, x)
        elif step == 1:
            scores(model)
        elif step == 2 and model._traits.needs_time:
            model.advance(now)
        elif step == 3 and model._traits.merge_obstacle is None and model.n < 100:
            model.merge(model)
        else:
            weight = source.PickValueInList([1, 1, 1, 0, 0.1, 1e-30, 1e30])
            model.learn_one(x, *label_for(model, number), w=weight, t=now)
    verify(model)


def batches(source):
    """Arrow strings of any layout give the loop's counts, and a CSR matrix holds the loop's transforms."""
    make, n_jobs = source.PickValueInList(TEXT_MODELS), source.ConsumeIntInRange(1, 2)
    kind = source.PickValueInList([pa.string(), pa.large_string(), pa.string_view()])
    start, cut = source.ConsumeIntInRange(0, 9), source.ConsumeIntInRange(0, 9)
    lines = source.ConsumeUnicodeNoSurrogates(600).split("\n")
    whole = pa.array([None] * start + [line or None for line in lines], kind)[start:]
    column, batch, loop = pa.chunked_array([whole[:cut], whole[cut:]]), make(), make()
    labels = [label_for(loop, len(line)) for line in lines]
    for t, (text, label) in enumerate(zip(column.to_pylist(), labels, strict=True)):
        loop.learn_one(text, *label, t=t)
    batch.learn_many(column, *map(list, zip(*labels, strict=True)), t=range(len(lines)), n_jobs=n_jobs)
    assert scores(batch) == pytest.approx(scores(loop))
    matrix, columns = batch.transform_sparse(column, n_jobs=n_jobs)
    matrix.check_format()
    for row, text in zip(matrix, column.to_pylist(), strict=True):
        expected = {
            feature for feature, value in loop.transform_one(text).items() if value and feature in columns
        }
        assert {columns[position] for position in row.indices.tolist()} == expected
    verify(batch)


def _cell(source):
    number = source.ConsumeFloat() if source.ConsumeBool() else float(source.ConsumeIntInRange(-3, 3))
    return number if math.isfinite(number) else None


def tables(source):
    """An Arrow table gives the scores of its rows, whatever the floats, and they stay within bounds."""
    make, repeats, rows = source.PickValueInList(TABLE_MODELS), source.PickValueInList([1, 1, 1, 3000]), []
    while source.remaining_bytes() and len(rows) < 300:
        kind = source.ConsumeUnicodeNoSurrogates(2) or None
        rows.append({"size": _cell(source), "kind": kind, "label": source.ConsumeIntInRange(0, 255)})
    rows = (rows * repeats)[:3000]  # a long table is counted in another way than a short one
    schema = pa.schema({"size": pa.float64(), "kind": pa.string()})
    table, batch, loop = pa.Table.from_pylist(rows, schema), make(), make()
    labels = [label_for(loop, row["label"])[0] for row in rows]
    for t, (row, label) in enumerate(zip(table.to_pylist(), labels, strict=True)):
        loop.learn_one(row, label, t=t)
    batch.learn_many(table, labels, t=range(len(rows)))
    assert scores(batch) == pytest.approx(scores(loop), abs=1e-9)
    assert all(0 <= score <= math.log(256) for score in scores(batch).values())
    verify(batch)


def neighbors(source):
    """A neighbour estimate lies between 0 and the entropy of four labels, whatever the floats and ties."""
    window = source.PickValueInList([None, 1, 7, 40])
    model = sf.KNNMutualInfo(source.ConsumeIntInRange(1, 5), max_samples=16, window=window)
    while source.remaining_bytes():
        model.update(_cell(source), source.ConsumeIntInRange(0, 3))
        assert source.ConsumeBool() or 0 <= model.get() <= math.log(4) + 1e-9
    assert pickle.loads(pickle.dumps(model)).get() == model.get()


def layout(source):
    """The rows that are found in a block of CSV, whatever its bytes, are those of the `csv` module."""
    delimiter, quote = source.PickValueInList([",", ";", "\t"]), source.PickValueInList(['"', "'", None])
    check_layout(source.ConsumeBytes(source.remaining_bytes()), delimiter, quote)


TARGETS = [tokenizer, fields, streams, batches, tables, neighbors, layout]
