"""The strategies and several labels, straight from their definitions."""

import collections

from brute_force import chi2, mi, minus, term_scores, weights_by


def in_order(scores):
    return sorted(scores, key=lambda name: (-float(f"{scores[name]:.11e}"), str(name)))


def flagged(documents, label):
    return [d._replace(label=label in d.label) for d in documents]


def summed_scores(documents, measure):
    """For documents whose `label` is a collection."""
    labels = {label for d in documents for label in d.label}
    if len(labels) < 2 and all(len(d.label) == len(labels) for d in documents):
        return {}
    scores = dict.fromkeys({term for d in documents for term in d.tokens}, 0.0)
    for label in labels:
        totals = weights_by(flagged(documents, label), lambda d: [d.label])
        present = weights_by(flagged(documents, label), lambda d: [(term, d.label) for term in set(d.tokens)])
        for term in scores:
            table = [[present[term, y], minus(total, present[term, y])] for y, total in totals.items()]
            scores[term] += {"mi": mi, "chi2": chi2}[measure](table)
    return scores


def turns(documents, k, multilabel=False, **options):
    weights = weights_by(documents, lambda d: d.label if multilabel else [d.label])
    lists = {
        label: term_scores(flagged(documents, label), **options, label=True)
        if multilabel
        else term_scores(documents, **options, label=label)
        for label in in_order(weights)
    }
    queue, taken = collections.deque((scores, iter(in_order(scores))) for scores in lists.values()), {}
    while queue and len(taken) < k:
        scores, terms = queue.popleft()
        if (term := next((term for term in terms if term not in taken), None)) is not None:
            taken[term] = scores[term]
            queue.append((scores, terms))
    return taken


def conditional_mi(rows, feature, given):
    """`rows` are triples of a dict, a label and a weight. With `given=None` it is plain MI."""
    groups = collections.defaultdict(lambda: collections.defaultdict(float))
    for x, y, weight in rows:
        groups[x.get(given)][x.get(feature), y] += weight
    total = 0.0
    for cells in groups.values():
        values, labels = {value for value, _ in cells}, {y for _, y in cells}
        total += sum(cells.values()) * mi([[cells.get((v, y), 0) for v in values] for y in labels])
    return total / sum(weight for _, _, weight in rows)


def cmim(scores, rows, k):
    """Each exact score times the least share of it that the sampled `rows` leave, given any one pick."""
    alone = {name: conditional_mi(rows, name, None) for name in scores}
    gains, picks = {name: scores[name] for name in in_order(scores)}, {}
    while gains and len(picks) < k:
        highest = max(gains.values())
        pick = next(name for name, gain in gains.items() if gain >= highest * (1 - 1e-9) - 1e-11)
        picks[pick] = gains.pop(pick)
        for name in gains:
            if alone[name] > 1e-11:
                gains[name] = min(gains[name], scores[name] * conditional_mi(rows, name, pick) / alone[name])
    return picks
