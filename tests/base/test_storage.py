import copy
import datetime as dt
import hashlib
import json
import math
import os
import pickle
import random
import resource
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from damage import altered
from text_estimators import KINDS, summary, taught, teach

import streamfeat as sf
from streamfeat import _file_format

RELEASED = Path(__file__).parents[1] / "released"
FIXTURES = RELEASED / "v1"
SECONDS = dt.timedelta(seconds=1)
MODELS = {
    "tfidf": sf.TFIDF(stop_words=["w0"], max_df=0.9),
    "tfidf_capped": sf.TFIDF(half_life=3, max_terms=6),
    "hashing": sf.HashingTFIDF(8),
    "hashing_window": sf.HashingTFIDF(8, window=6),
    "cooccurrence": sf.Cooccurrence(min_count=1, measure="mi", max_pairs=12),
    "cooccurrence_documents": sf.Cooccurrence(min_count=0, span=None, half_life=9 * SECONDS),
    "cooccurrence_window": sf.Cooccurrence(min_count=1, span=3, symmetric=True, window=6),
    "term_selector": sf.TermSelector(measure="chi2"),
    "term_selector_window": sf.TermSelector(window=9 * SECONDS),
}


def feed(model, steps):
    for i in steps:
        text = " ".join(f"w{i * j % 7}" for j in range(4)) + " 東京" * (i % 3 == 0)
        teach(model, text, ["a", 2, (b"c", 0.5)][i % 3], w=1 + i % 2 / 10, t=i - i % 5 * 4)
    return model


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("memory", ["none", "window", "half_life", "cap"])
def test_a_loaded_estimator_carries_on_to_the_bit(kind, memory, texts, labels, tmp_path):
    caps = {sf.HashingTFIDF: {"n_features": 300}, sf.Cooccurrence: {"max_pairs": 300, "measure": "mi"}}
    options = {"none": {}, "cap": caps.get(kind, {"max_terms": 300})}.get(memory, {memory: 20})
    model = taught(kind(**options), texts[:250], labels[:250])
    model.top_k()
    model.save(tmp_path / "state")
    loaded = sf.load(tmp_path / "state")
    assert summary(taught(loaded, texts[250:], labels[250:])) == summary(
        taught(model, texts[250:], labels[250:])
    )


def test_the_file_is_laid_out_as_documented(tmp_path):
    teach(sf.TFIDF(), "aa bb aa", w=2).save(tmp_path / "state")
    data = (tmp_path / "state").read_bytes()
    magic, version, length = struct.unpack_from("<8sIQ", data)
    assert (magic, version, data[-32:]) == (b"\x89SFEAT\r\n", 3, hashlib.sha256(data[:-32]).digest())
    terms = json.loads(data[20 : 20 + length])["dict"]["state"]["dict"]["terms"]["dict"]
    assert terms == {"keys": ["aa", "bb"], "count": {"array": ["<f8", 2]}, "second": {"array": ["<f8", 2]}}
    assert struct.unpack("<4d", data[20 + length : -32]) == (2, 2, 4, 2)


def test_every_plain_key_survives(tmp_path):
    keys = [
        "é",
        "\ud800",
        "\ud83d\ude00",
        "\U0001f600",
        "",
        b"\xff",
        -(10**40),
        2.5,
        math.inf,
        True,
        (1, ("a", b"")),
    ]
    teach(sf.TFIDF(), [*keys, np.int8(7), np.float32(0.5), np.str_("s"), np.False_]).save(tmp_path / "state")
    loaded = {repr(term) for term, _ in sf.load(tmp_path / "state").top_k(99)}
    assert loaded == set(map(repr, [*keys, 7, 0.5, "s", False]))


@pytest.mark.parametrize("key", [None, dt.date(2020, 1, 1), frozenset([1]), (1, None)])
def test_another_key_fails_to_save_but_pickles(key, tmp_path):
    model = teach(sf.TFIDF(), "aa")
    model.save(tmp_path / "state")
    with pytest.raises(TypeError, match="cannot save"):
        teach(model, [key]).save(tmp_path / "state")
    assert (sf.load(tmp_path / "state").n, os.listdir(tmp_path)) == (1, ["state"])
    assert pickle.loads(pickle.dumps(model)).df(key) == copy.deepcopy(model).df(key) == 1


def test_a_callable_is_handed_back(tmp_path):
    teach(sf.TFIDF(tokenizer=lambda text: text.split(",")), "a b,c").save(tmp_path / "state")
    with pytest.raises(sf.StateError, match=r"load\(path, tokenizer=\.\.\.\)"):
        sf.load(tmp_path / "state")
    assert teach(sf.load(tmp_path / "state", tokenizer=lambda text: [text]), "a b").df("a b") == 2


def test_a_full_disk_leaves_the_previous_file(tmp_path, texts):
    model = teach(sf.TFIDF(), "aa")
    model.save(tmp_path / "state")
    model.learn_many(texts)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(OSError, match="state"):
            model.save(tmp_path / "state")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (sf.load(tmp_path / "state").n, os.listdir(tmp_path)) == (1, ["state"])


# Most of a save is encoding, so each kill is timed from the moment at which a file is opened for writing.
SAVER = """
import sys, streamfeat
model = streamfeat.Cooccurrence(span=None)
model.learn_one(range(600))
model.save(sys.argv[1])
sys.addaudithook(lambda event, args: event == "open" and set(args[1] or "") & set("wx") and print(flush=True))
while True:
    model.learn_one([0, 1])
    model.save(sys.argv[1])
"""


def test_a_kill_during_save_leaves_a_whole_file(tmp_path):
    for delay in (0, 0, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016):
        with subprocess.Popen(
            [sys.executable, "-c", SAVER, tmp_path / "state"], stdout=subprocess.PIPE
        ) as saver:
            assert saver.stdout.readline()
            time.sleep(delay)
            saver.kill()
        model = sf.load(tmp_path / "state")
        assert (model.count(0, 1), model.n_pairs) == (model.n, 600 * 599 // 2)


def test_any_cut_or_flipped_byte_is_refused(tmp_path):
    whole, rng = (FIXTURES / "term_selector_plain.state").read_bytes(), random.Random(0)
    for at in [*range(60), *range(60, len(whole), 7)]:
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :],
        ):
            (tmp_path / "state").write_bytes(damaged)
            with pytest.raises(sf.StateError):
                sf.load(tmp_path / "state")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: pickle.dumps(sf.TFIDF()), "not a streamfeat state file"),
        (lambda data: data[:8] + b"\x63" + data[9:], "version 99, newer"),
        (lambda data: data + b"\n", "checksum"),
    ],
)
def test_the_cause_is_named(change, cause, tmp_path):
    (tmp_path / "state").write_bytes(change((FIXTURES / "tfidf_plain.state").read_bytes()))
    with pytest.raises(sf.StateError, match=cause):
        sf.load(tmp_path / "state")


@pytest.mark.filterwarnings("ignore:the cap has made")
@pytest.mark.parametrize("name", MODELS)
def test_wrong_content_under_a_valid_checksum_is_refused_or_harmless(name, tmp_path, monkeypatch):
    refused = 0
    feed(MODELS[name].clone(), range(30)).save(tmp_path / "state")
    for content in altered(_file_format.read(tmp_path / "state")):
        monkeypatch.setattr(_file_format, "read", lambda path, content=content: content)
        try:
            model = sf.load("state")
        except sf.StateError:
            refused += 1
            continue
        model._stream.check()
        assert all(math.isfinite(score) for _, score in model.top_k())
    assert refused > 100


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name",
    [
        *("v2/bm25_plain", "v2/term_selector_diverse", "v2/term_selector_multilabel_window"),
        *("v2/trending_capped", "v2/trending_window", "v2/per_key_terms", "v2/frozen_columns"),
        *("v1/term_selector_plain", "v3/term_selector_auto", "v3/term_classifier_capped", "v3/alerts"),
    ],
)
def test_the_same_of_the_released_files(name, monkeypatch):
    refused = 0
    for content in altered(_file_format.read(RELEASED / f"{name}.state")):
        monkeypatch.setattr(_file_format, "read", lambda path, content=content: content)
        try:
            sf.load("state")._check()
        except sf.StateError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("part", "name", "change", "cause"),
    [
        ("pairs", "left", lambda ids: ids + 99, "'left' holds a value that is out of range"),
        ("pairs", "right", lambda ids: ids * 0, "pairs are not distinct"),
        ("pairs", "count", lambda counts: counts[1:], "items where"),
        ("terms", "keys", lambda keys: keys[:1] * len(keys), "terms are not distinct"),
        ("terms", "count", lambda counts: counts / 9, "outweighs a margin"),
    ],
)
def test_sizes_and_ids_that_disagree(part, name, change, cause, tmp_path):
    content = _file_format.read(FIXTURES / "term_selector_plain.state")
    content["state"][part][name] = change(content["state"][part][name])
    _file_format.write(tmp_path / "state", content)
    with pytest.raises(sf.StateError, match=cause):
        sf.load(tmp_path / "state")
