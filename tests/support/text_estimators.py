"""One way to drive and to compare the text estimators that take a window or half-life alone."""

import numpy as np

import streamfeat as sf

KINDS = [sf.TFIDF, sf.HashingTFIDF, sf.BM25, sf.Cooccurrence, sf.TermSelector]


def teach(model, x, label="a", **keywords):
    model.learn_one(x, *[label] * model._supervised, **keywords)
    return model


def taught(model, texts, labels, start=0):
    """Document i has the time `start + i`."""
    for t, (text, label) in enumerate(zip(texts, labels, strict=True), start):
        teach(model, text, label, t=t)
    return model


def summary(model):
    """All that a user can see of what was learned, flat, for `pytest.approx`."""
    sizes = {"n": model.n, "n_terms": model.n_terms, "n_late": model.n_late, "bound": model.error_bound}
    return sizes | {repr(feature): score for feature, score in model.top_k(10**6)}


def exact_state(model):
    """The saved state in a form that `==` compares to the bit."""

    def plain(value):
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        return value.tolist() if isinstance(value, np.ndarray) else value

    return plain(model._snapshot())
