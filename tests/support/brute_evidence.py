"""Evidence, the e-BH rule and the classifier's logits, from their definitions over a list of documents."""

import math

from brute_force import weights_by
from scipy.special import gammaln, logsumexp


def rows_per_weight(given, held):
    """`given` are one label's weights as they were learned, and `held` what decay has left of each."""
    if all(w == int(w) for w in given) and len(set(given)) > 1:
        return 1
    return sum(held) / sum(now * w for now, w in zip(held, given, strict=True))


def table_evidence(drawn, totals):
    """The rows of each label that hold a term, and all its rows."""
    if 2 * sum(drawn) > sum(totals) * (1 + 1e-9):
        drawn = [total - count for count, total in zip(drawn, totals, strict=True)]
    d, n = sum(drawn), sum(totals)
    if d <= 1 + 1e-9:
        return 0
    by_chance = gammaln(n - d + 1) - gammaln(n + 1)
    by_chance += sum(gammaln(t + 1) - gammaln(t - c + 1) for c, t in zip(drawn, totals, strict=True))
    by_priors = [
        gammaln(a) - gammaln(a + d)
        + sum(gammaln(a * t / n + c) - gammaln(a * t / n) for c, t in zip(drawn, totals, strict=True))
        for a in (1, 10, 100, 1000)
    ]  # fmt: skip
    return logsumexp(by_priors) - math.log(4) - by_chance


def evidence(documents):
    """By term. A document's `given` is its weight before decay, if it has any."""
    drawn, totals = [], []
    for label in {d.label for d in documents}:
        own = [d for d in documents if d.label == label]
        rate = rows_per_weight([d.given or d.weight for d in own], [d.weight for d in own])
        drawn.append((rate, weights_by(own, lambda d: set(d.tokens))))
        totals.append(rate * sum(d.weight for d in own))
    terms = {term for d in documents for term in d.tokens}
    return {term: table_evidence([rate * df[term] for rate, df in drawn], totals) for term in terms}


def discoveries(evidence, rate=0.05):
    ranked = sorted(evidence, key=evidence.get, reverse=True)
    passing = [r for r, term in enumerate(ranked, 1) if evidence[term] >= math.log(len(ranked) / (rate * r))]
    return set(ranked[: max(passing, default=0)])


def contributions(documents, tokens):
    """By label, what each known term of `tokens` adds to its logit."""
    df = weights_by(documents, lambda d: set(d.tokens))
    cells = weights_by(documents, lambda d: {(term, d.label) for term in d.tokens})
    counts = weights_by(documents, lambda d: [d.label] * len(set(d.tokens)))
    known = set(tokens) & df.keys()

    def added(term, label):
        count, expected = cells[term, label], df[term] * counts[label] / sum(counts.values())
        alone = math.log((count + 0.25) / (expected + 0.25)) / 2 + 2 * (count - expected) / (df[term] + 2)
        return alone * min(1, 2 / math.sqrt(len(known)))

    return {label: {term: added(term, label) for term in known} for label in {d.label for d in documents}}


def probabilities(documents, tokens):
    weights = weights_by(documents, lambda d: [d.label])
    logits = {
        y: math.log(weights[y]) + sum(each.values()) for y, each in contributions(documents, tokens).items()
    }
    return {label: math.exp(logit - logsumexp([*logits.values()])) for label, logit in logits.items()}
