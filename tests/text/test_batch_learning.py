"""`learn_many` against the loop, however the batch is stored, sliced and spread over threads."""

import random
import signal
import sys
import threading

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from text_estimators import exact_state, teach

import streamfeat as sf
from streamfeat._text import batch

WORDS = [
    "oil",
    "Oil",
    "the",
    "a",
    "b52",
    "x" * 16,
    "x" * 17,
    "x" * 16 + "y",
    "Été",
    "ΟΔΟΣ",
    "下雨天",
    "हिन्दी",
    ".",
]
DRAW = random.Random(0)
TEXTS = [
    " ".join(DRAW.choices([*WORDS[: 8 if i % 5 else None], f"w{i}", f"w{i // 9}"], k=DRAW.randrange(12)))
    if i % 17
    else None
    for i in range(300)
]
LABELS = [DRAW.choice(["up", "down", 3]) for _ in TEXTS]
MODELS = [
    sf.TFIDF(),
    sf.TFIDF(stop_words="english", ngram_range=(1, 2), keep_numbers=False, strip_accents=True),
    sf.TFIDF(analyzer="char_wb", ngram_range=(2, 3)),
    sf.TFIDF(max_terms=20),
    sf.TFIDF(tokenizer=str.split),
    sf.HashingTFIDF(16),
    sf.BM25(stop_words="english", keep_numbers=False),
    sf.TermSelector(),
    sf.TermSelector("auto", false_discovery_rate=0.9),
    sf.TermClassifier(),
    sf.TermSelector(window=40),
    sf.TermSelector(half_life=40),
    sf.TermSelector(5, strategy="diverse", max_samples=20),
    sf.Cooccurrence(),
    sf.Cooccurrence(breaks=True, stop_words="english"),
    sf.Cooccurrence(span=None),
    sf.Trending(recent=30),
]
COLUMNS = {
    "polars": pl.Series,
    "pandas": lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
    "pandas objects": lambda texts: pd.Series(texts, dtype=object),
    "string": pa.array,
    "large string": lambda texts: pa.array(texts, pa.large_string()),
    "string view": lambda texts: pa.array(texts, pa.string_view()),
    "offset": lambda texts: pa.array(["skipped"] * 3 + texts)[3:],
    "chunks": lambda texts: pa.chunked_array([texts[:1], [], texts[1:99], texts[99:]], pa.string()),
    "dictionary": lambda texts: pa.array(texts).dictionary_encode(),
}


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(batch, "SLICE", 3000)


def looped(model, texts, labels=LABELS, **more):
    model = model.clone()
    for text, label in zip(texts, labels, strict=False):
        teach(model, text, label, **more)
    return exact_state(model)


def batched(model, texts, labels=LABELS, **more):
    model = model.clone()
    model.learn_many(texts, *[labels] * model._supervised, **more)
    model._check()
    return exact_state(model)


@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
def test_threads_leave_the_state_of_the_loop(model):
    expected = looped(model, TEXTS, w=0.1)
    assert batched(model, TEXTS, w=0.1) == batched(model, pl.Series(TEXTS), w=0.1, n_jobs=3) == expected


@pytest.mark.parametrize("column", [list, pl.Series])
def test_the_larger_slices_of_a_long_batch_leave_the_state_of_the_loop(column):
    model, texts, labels = sf.TermSelector(), TEXTS * 10, LABELS * 10
    assert [model._batch(column(rows), 2).size_to_learn() for rows in (TEXTS, texts)] == [1, batch.DOUBLE]
    assert batched(model, column(texts), labels, n_jobs=2) == looped(model, texts, labels)


def test_long_rows_leave_the_state_of_the_loop(texts):
    long = [text[:600].ljust(600) for text in texts[:40]]
    assert batched(sf.TermSelector(), long, LABELS[:40]) == looped(sf.TermSelector(), long)


@pytest.mark.parametrize("column", COLUMNS)
def test_every_way_to_store_strings(column):
    assert batched(sf.TFIDF(), COLUMNS[column](TEXTS)) == looped(sf.TFIDF(), TEXTS)


def test_rows_that_are_skipped_or_are_not_text():
    texts, labels = [*TEXTS[:200], ["a", 1], {"oil": 0.5}, *TEXTS[202:]], [None, float("nan"), *LABELS[2:]]
    assert batched(sf.TermSelector(), texts, labels, n_jobs=2) == looped(sf.TermSelector(), texts, labels)


def test_every_length_and_alignment_up_to_a_buffers_end():
    text = "".join(random.Random(1).choices("aZ_09 ,", k=200))
    for start in range(64):
        texts = [text[:start], *(text[start : start + length] for length in range(start, 135, 7))]
        counts = sf.TermSelector().transform_many(pa.array(texts)).to_pylist()
        expected = [sf.TermSelector(tokenizer_pattern=r"\w\w+").transform_one(text) for text in texts]
        assert [{term: n for term, n in row.items() if n} for row in counts] == expected


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(
    ("text", "label", "cause"),
    [(5, "up", "got int"), ("oil", [], "hashable"), ("aa " * 40_000, "up", "n-grams pass the limit")],
    ids=["text", "label", "limit"],
)
def test_the_first_bad_row_is_the_one_reported(n_jobs, text, label, cause):
    texts, labels, model = list(TEXTS), list(LABELS), sf.TermSelector(ngram_range=(1, 999))
    texts[150], labels[150], texts[160] = text, label, b"later"
    with pytest.raises((TypeError, ValueError), match=f"row 150: .*{cause}") as raised:
        model.learn_many(texts, labels, n_jobs=n_jobs)
    assert raised.value.row == 150
    assert exact_state(model) == looped(model, texts[:150])


@pytest.mark.parametrize("raw", [b"ab\xff", b"ab\xe2\x82", b"\xc0\xaf", b"\xe0\x80\xaf", b"\xf4\x90\x80\x80"])
def test_arrow_text_that_is_not_utf8_is_refused(raw):
    model = sf.TFIDF()
    with pytest.raises(UnicodeDecodeError) as raised:
        model.learn_many(pa.array([b"fine", raw]).view(pa.string()))
    assert raised.value.row == model.n == 1


def test_rankings_follow_a_batch():
    model = sf.TermSelector()
    for start, end in [(0, 100), (100, 102), (102, 300)]:
        model.learn_many(TEXTS[start:end], LABELS[start:end])
        fresh = sf.TermSelector()
        fresh.learn_many(iter(TEXTS[:end]), LABELS[:end], w=[1] * end)
        assert (model.top_k(5), model.top_k(5, "up")) == (fresh.top_k(5), fresh.top_k(5, "up"))


@pytest.mark.parametrize(("n_jobs", "error"), [(0, ValueError), (1.5, TypeError), (True, TypeError)])
def test_bad_numbers_of_threads(n_jobs, error):
    with pytest.raises(error, match="n_jobs"):
        sf.TFIDF().learn_many(TEXTS, n_jobs=n_jobs)


def test_other_threads_run_while_a_batch_is_read():
    """With so long a switch interval, the waiting thread runs only if the GIL is given up."""
    model, go, seen = sf.TFIDF(), threading.Event(), []
    model.learn_many(["warm up"])
    other = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        go.set()
        for _ in range(500):
            if not seen:
                model.learn_many(["oil price " * 20_000])
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_leaves_whole_documents_and_no_thread(n_jobs):
    class Label:
        def __hash__(self):
            signal.raise_signal(signal.SIGINT)

    model, threads = sf.TermSelector(), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        model.learn_many(TEXTS, [*LABELS[:200], Label(), *LABELS[201:]], n_jobs=n_jobs)
    assert 100 < model.n <= 200
    assert exact_state(model) == looped(model, TEXTS[: int(model.n)])
    assert threading.active_count() == threads


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: pd.Series(pd.arrays.ArrowExtensionArray(a))])
def test_an_arrow_map_is_a_dict_of_counts(wrap):
    counts = [{"oil": 2, "up": 1}, None, {"oil": 1}]
    column = wrap(pa.array(counts, pa.map_(pa.string(), pa.int64())))
    assert batched(sf.TFIDF(), column) == looped(sf.TFIDF(), counts)
