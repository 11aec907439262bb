import datetime as dt
import functools
import os
import pickle
import subprocess
import sys

import pytest
from text_estimators import KINDS, exact_state, summary, taught, teach

import streamfeat as sf

MEMORIES = [{}, {"window": dt.timedelta(seconds=200)}, {"half_life": dt.timedelta(seconds=20)}]


def merged(first, *others):
    result = first.clone(include_attributes=True)
    for other in others:
        result.merge(other)
    return result


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("memory", MEMORIES)
def test_shards_merge_to_the_whole_in_any_grouping(kind, memory, texts, labels):
    whole = summary(taught(kind(**memory), texts[:300], labels[:300]))
    a, b, c = (taught(kind(**memory), texts[i : i + 100], labels[i : i + 100], i) for i in (0, 100, 200))
    before, empty = exact_state(b), kind(**memory)
    for result in (merged(a, b, c), merged(a, merged(b, c)), merged(empty, c, empty, a, b)):
        assert summary(result) == pytest.approx(whole)
        result._check()
    assert exact_state(b) == before


@pytest.mark.parametrize("kind", KINDS)
def test_merging_with_itself_doubles(kind, texts, labels):
    model = taught(kind(), texts[:50], labels[:50])
    model.merge(model)
    assert summary(model) == pytest.approx(summary(taught(kind(), texts[:50] * 2, labels[:50] * 2)))


def test_an_empty_estimator_is_the_identity_under_a_cap_too(texts, labels):
    model = taught(sf.TermSelector(max_terms=200), texts, labels)
    assert summary(merged(model, model.clone())) == summary(merged(model.clone(), model)) == summary(model)


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        (sf.TFIDF(), sf.TFIDF(lowercase=False), "lowercase is True here and False there"),
        (sf.TFIDF(max_df=1), sf.TFIDF(max_df=1.0), "max_df"),
        (sf.TFIDF(tokenizer=str.split), sf.TFIDF(tokenizer=list), "tokenizer"),
        (sf.TFIDF(), sf.HashingTFIDF(), "HashingTFIDF into a TFIDF"),
        (sf.TFIDF(window=5), sf.TFIDF(window=5), "counts documents"),
        (sf.Cooccurrence(half_life=5), sf.Cooccurrence(half_life=5), "counts documents"),
    ],
)
def test_a_mismatch_is_refused(ours, theirs, cause):
    before = exact_state(teach(ours, "aa bb"))
    with pytest.raises(ValueError, match=cause):
        ours.merge(teach(theirs, "cc dd"))
    assert exact_state(ours) == before


def test_a_callable_equals_its_copy_from_another_process():
    model = teach(sf.TFIDF(tokenizer=functools.partial(str.split, sep=",")), "a,b")
    model.merge(pickle.loads(pickle.dumps(model)))
    assert model.df("a") == 2


SHARD = """
import sys, streamfeat
model = streamfeat.TermSelector(max_terms=eval(sys.argv[2]))
for i in range(300):
    words = {f"w{i * j % 41}" for j in range(5)} | {("pair", str(i % 13)), b"%d" % (i % 17)}
    model.learn_one(list(words), f"label{i % 3}")
model.save(sys.argv[1])
"""


@pytest.mark.parametrize("cap", [None, 30])
def test_processes_with_other_hash_seeds_agree_and_merge(tmp_path, cap):
    for seed in "12":
        command = [sys.executable, "-c", SHARD, tmp_path / seed, str(cap)]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    one, two = sf.load(tmp_path / "1"), sf.load(tmp_path / "2")
    assert one.top_k() == two.top_k() != []
    both = merged(one, two)
    assert all(both.count(term) == 2 * one.count(term) for term, _ in one.top_k())
