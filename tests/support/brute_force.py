"""Every score straight from its textbook definition, over a list of weighted documents."""

import collections
import itertools
import math
from typing import Any, NamedTuple

import pytest


class Document(NamedTuple):
    tokens: list
    label: Any = None
    weight: float = 1
    time: float = 0
    key: Any = None
    given: Any = None  # once decay has changed `weight`, what that was


def learned(model, *columns):
    for arguments in zip(*columns, strict=True):
        model.learn_one(*arguments)
    return model


def remembered(documents, now, window=None, half_life=None):
    """The documents that still count, each with its present weight."""
    if half_life:
        documents = [
            d._replace(weight=d.weight * 2 ** ((d.time - now) / half_life), given=d.weight) for d in documents
        ]
    return [d for d in documents if d.weight and (not window or d.time > now - window)]


def weights_by(documents, keys):
    weights = collections.defaultdict(float)
    for document in documents:
        for key in keys(document):
            weights[key] += document.weight
    return weights


def cells(table):
    """Each cell's count, and the count expected under independence."""
    rows, columns = [sum(row) for row in table], [sum(column) for column in zip(*table, strict=True)]
    return [
        (count, rows[i] * columns[j] / sum(rows))
        for i, row in enumerate(table)
        for j, count in enumerate(row)
    ]


def mi(table):
    return sum(o * math.log(o / e) for o, e in cells(table) if o > 0) / sum(map(sum, table))


def chi2(table):
    return sum((o - e) ** 2 / e for o, e in cells(table) if e > 0)


def minus(whole, part):
    return 0 if whole - part < 1e-13 * whole else whole - part


def tfidf_scores(documents, min_df=0, max_df=1.0):
    n = sum(d.weight for d in documents)
    df, totals = weights_by(documents, lambda d: set(d.tokens)), weights_by(documents, lambda d: d.tokens)
    least, most = (limit * n if isinstance(limit, float) else limit for limit in (min_df, max_df))
    most = math.inf if most == n and isinstance(max_df, float) else most  # a df can pass n by rounding
    return {term: totals[term] / n * math.log(n / df[term]) for term in df if least <= df[term] <= most}


def term_scores(documents, measure="mi", min_df=0, label=None):
    if len({d.label for d in documents}) < 2:
        return {}
    if label is not None:
        documents = [d._replace(label=d.label == label) for d in documents]
    totals = weights_by(documents, lambda d: [d.label])
    df = weights_by(documents, lambda d: set(d.tokens))
    present = weights_by(documents, lambda d: [(term, d.label) for term in set(d.tokens)])
    n, scores = sum(totals.values()), {}
    for term in df:
        lifts = {y: present[term, y] * n / (df[term] * total) for y, total in totals.items()}
        if df[term] < (min_df * n if isinstance(min_df, float) else min_df):
            continue
        if label is not None and lifts.get(True, 0) < 1 + 1e-12:
            continue
        table = [[present[term, y], minus(total, present[term, y])] for y, total in totals.items()]
        scores[term] = (
            math.log(max(lifts.values())) if measure == "pmi" else {"mi": mi, "chi2": chi2}[measure](table)
        )
    return scores


def pair_table(documents, span=2, symmetric=False):
    """The counts of the pairs, their two margins and their total."""
    if span is None:
        counts = weights_by(documents, lambda d: itertools.permutations(set(d.tokens), 2))
        df = weights_by(documents, lambda d: set(d.tokens))
        return counts, df, df, sum(d.weight for d in documents)

    def pairs(document):
        found = [(a, b) for i, a in enumerate(document.tokens) for b in document.tokens[i + 1 : i + span]]
        return found + [(b, a) for a, b in found] * symmetric

    counts = weights_by(documents, pairs)
    rows = weights_by(documents, lambda d: [a for a, _ in pairs(d)])
    columns = weights_by(documents, lambda d: [b for _, b in pairs(d)])
    return counts, rows, columns, sum(counts.values())


def pair_scores(documents, measure="pmi", min_count=5, span=2, symmetric=False):
    counts, rows, columns, n = pair_table(documents, span, symmetric)
    scores = {}
    for (a, b), count in counts.items():
        if count < min_count or (b < a and (symmetric or span is None)):
            continue
        pmi = math.log(count * n / (rows[a] * columns[b]))
        only_a, only_b = minus(rows[a], count), minus(columns[b], count)
        if measure == "pmi":
            scores[a, b] = pmi
        elif measure == "npmi":
            scores[a, b] = pmi / math.log(n / count) if minus(n, count) else 1
        elif pmi > 1e-12:
            scores[a, b] = mi([[count, only_a], [only_b, minus(n, count + only_a + only_b)]])
    return scores


def periods(documents, now, recent, **memory):
    """The recent documents, which do not decay, and the earlier ones that still count."""
    earlier = [d for d in documents if d.time <= now - recent]
    return remembered(documents, now, window=recent), remembered(earlier, now, **memory)


def trend_scores(recent, earlier, min_score=0):
    sizes = [sum(d.weight for d in side) for side in (recent, earlier)]
    counts = [weights_by(side, lambda d: set(d.tokens)) for side in (recent, earlier)]
    scores = {}
    for term, a in counts[0].items():
        b = counts[1].get(term, 0)
        if a * sizes[1] > b * sizes[0] * (1 + 1e-12):
            scores[term] = 2 * sum(sizes) * mi([[a, b], [minus(sizes[0], a), minus(sizes[1], b)]])
    return {term: score for term, score in scores.items() if score >= min_score}


def assert_top(ranking, scores, k):
    """The ranking holds the k best scores, each beside its own feature, with ties in the order of names."""
    got = [score for _, score in ranking]
    assert len(dict(ranking)) == len(ranking)
    assert got == pytest.approx(sorted(scores.values(), reverse=True)[:k], rel=1e-7, abs=1e-9)
    assert got == pytest.approx([scores[feature] for feature, _ in ranking], rel=1e-7, abs=1e-9)
    assert list(ranking) == sorted(
        ranking, key=lambda entry: (-float(f"{entry.score:.11e}"), str(entry.feature))
    )
