"""Seeded records for the engines' tests, and what one process would make of them."""

import collections
import random

import pytest
from sklearn.metrics import mutual_info_score

import streamfeat

LABELS = ("ham", "spam", "work")
WORDS = [f"w{number}" for number in range(60)]


def records(n, seed=0):
    rng = random.Random(seed)
    made = []
    for second in range(n):
        label = rng.randrange(len(LABELS))
        words = rng.choices(WORDS, k=5) + rng.choices(WORDS[label * 5 : label * 5 + 5], k=2)
        made.append({"text": " ".join(words), "label": LABELS[label], "time": second})
    return made


def selector(rows=(), **settings):
    made = streamfeat.TermSelector(on="text", **settings)
    for row in rows:
        made.learn_one(row, row["label"], t=row["time"])
    return made


def assert_holds(estimator, rows):
    """Every count is the rows' own, the best score scikit-learn's, and the ranking that of one process."""
    counts = collections.Counter((word, row["label"]) for row in rows for word in set(row["text"].split()))
    assert estimator.n == len(rows)
    assert {(w, y): count for w in WORDS for y in LABELS if (count := estimator.count(w, y))} == counts
    ranking = estimator.top_k(len(WORDS))
    word, score = ranking[0]
    present = [word in row["text"].split() for row in rows]
    assert score == pytest.approx(mutual_info_score(present, [row["label"] for row in rows]))
    assert_same_ranking(estimator, selector(rows))


def assert_same_ranking(estimator, expected):
    ours, theirs = dict(estimator.top_k(100)), dict(expected.top_k(100))
    assert list(ours) == list(theirs) != []
    assert ours == pytest.approx(theirs)


def _varied(rng):
    """Records with something for every estimator. A burst of "outage" ends the stream."""
    for row in records(150):
        text = row["text"].replace(" ", ". ", 1) + " café " + row["label"] + " outage" * (row["time"] > 135)
        load = LABELS.index(row["label"]) + rng.gauss(0, 1)
        yield row | {
            "text": text,
            "time": 1_700_000_000 + row["time"],
            "service": rng.choice(["auth", "mail"]),
            "labels": rng.sample(LABELS, rng.randrange(3)),
            "load": load,
            "noise": rng.random(),
            "os": rng.choice(["a", "b", row["label"]]),
            "amount": load + rng.gauss(0, 0.3),
        }


VARIED = list(_varied(random.Random(0)))


def incident_log():
    """An hour of three services: billing fails for three minutes, and later login falls silent."""
    usual = {"billing": "invoice sent", "login": "session opened", "search": "query answered"}
    log = []
    for second in range(3600):
        for place, (service, message) in enumerate(usual.items()):
            if service == "billing" and 600 <= second < 780:
                message = "database refused"
            if service != "login" or second < 3000:
                log.append(
                    {"time": 1_700_000_000 + second + place / 4, "service": service, "message": message}
                )
    return log
