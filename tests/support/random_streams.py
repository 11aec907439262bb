"""Random streams of documents, and an estimator that follows one beside its brute-force memory."""

import datetime as dt
import random

from brute_force import Document, remembered
from hypothesis import strategies as st

import streamfeat as sf

WORDS = [f"w{i}" for i in range(24)]
MEMORIES = st.sampled_from(
    [
        {},
        {},
        {"window": 5},
        {"window": 40},
        {"half_life": 7},
        {"half_life": 40},
        {"window": 30, "timed": True},
    ]
)


@st.composite
def streams(draw, multilabel=False):
    """Long enough for epochs to span many documents, which a drawn list of documents would not be."""
    rng = random.Random(draw(st.integers(0, 2**32)))
    n_labels, ties = draw(st.sampled_from([1, 2, 3, 4, 7, 12, 50])), draw(st.booleans())
    weights = draw(st.sampled_from([[1], [1], [0, 0.5, 1, 3], [1] * 15 + [64]]))
    documents = []
    for i in range(draw(st.sampled_from([8, 60, 120]))):
        label = rng.randrange(n_labels)
        tokens = [
            WORDS[(int(rng.expovariate(0.2)) + label * (i // 30)) % 24] for _ in range(rng.randrange(7))
        ]
        if ties:
            tokens += [token.upper() for token in tokens]
        if multilabel:
            label = tuple({label, rng.randrange(n_labels), 0})[: rng.randrange(4)]
        documents.append(Document(tokens, label, rng.choice(weights)))
    if draw(st.booleans()):
        documents.sort(key=lambda document: document.label)
    ks = draw(st.sampled_from([[1], [3], [2] * 9 + [1, 8, 1000]]))
    return [(document, rng.choice(ks), rng.randrange(-12, 3)) for document in documents]


def follow(kind, options, memory, stream):
    """Learn each document, then yield the estimator, the documents that it should hold, and a k."""
    lengths = {name: length for name, length in memory.items() if name != "timed"}
    unit = dt.timedelta(seconds=1) if "timed" in memory else 1
    model, seen = kind(**options, **{name: length * unit for name, length in lengths.items()}), []
    for i, (document, k, lateness) in enumerate(stream, 1):
        seen.append(document._replace(time=i + lateness * ("timed" in memory)))
        label = [document.label] if kind is sf.TermSelector else []
        model.learn_one(document.tokens, *label, w=document.weight, t=seen[-1].time)
        yield model, remembered(seen, max(d.time for d in seen), **lengths), k
    model._check()
