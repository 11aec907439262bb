"""Binned scores in plain numpy, from all the rows at once."""

import numpy as np
from scipy.special import xlogy
from sklearn.metrics.cluster import expected_mutual_information


def buckets(x, most):
    """The middle of each number's bucket, as an integer that sorts as the numbers do."""
    bits = (np.asarray(x, float) + 0.0).view(np.uint64)
    positions = np.where(bits >> 63, ~bits, bits | 1 << 63)
    shift = next(shift for shift in range(64) if len(np.unique(positions >> shift)) <= most)
    return (positions >> shift << shift) + (1 << shift >> 1)


def bins(x, masses, eras, most, n_bins):
    middles = np.zeros(len(x), np.uint64)
    for era in set(eras):
        middles[eras == era] = buckets(x[eras == era], most)
    places = np.unique(middles, return_inverse=True)[1]
    mass = np.bincount(places, masses)
    if len(mass) <= n_bins:
        return places
    mass = np.minimum(mass, mass.sum() / n_bins)
    return ((np.cumsum(mass) - mass / 2) / mass.sum() * n_bins + 1e-9).astype(int)[places]


def table_of(x, y, w):
    x, y = np.unique(x, return_inverse=True)[1], np.unique(y, return_inverse=True)[1]
    table = np.zeros((x.max() + 1, y.max() + 1))
    np.add.at(table, (x, y), w)
    return table


def mutual_info(table):
    p = table / table.sum()
    return xlogy(p, p / np.outer(p.sum(1), p.sum(0))).sum()


def chance(table):
    """Exact, for whole counts."""
    counts = table.round().astype(int)
    return expected_mutual_information(counts, counts.sum())


def table(x, y, w, *, n_rows=None, eras=None, numeric_target=False):
    """A numeric feature against the label, with a line for NaN. `n_rows` is the total weight unless given."""
    x, y, w = np.asarray(x, float), np.asarray(y), np.asarray(w, float)
    eras = np.zeros(len(x)) if eras is None else np.asarray(eras)
    root = int(np.cbrt(n_rows or w.sum()) + 1e-7)
    if numeric_target:
        n_bins = min(max(root, 4), 32)
        y, masses = bins(y, w, eras, 96, n_bins), w
    else:
        n_bins, y = min(max(root, 16), 64), np.unique(y, return_inverse=True)[1]
        masses = w / np.bincount(y, w)[y]
    there, lines = ~np.isnan(x), np.full(len(x), -1)
    lines[there] = bins(x[there], masses[there], eras[there], 128 if numeric_target else 256, n_bins)
    return table_of(lines, y, w)


def score(*args, **options):
    counts = table(*args, **options)
    return max(0.0, mutual_info(counts) - chance(counts))
