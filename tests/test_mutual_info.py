import collections
import copy
import itertools
import math
import pickle
import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from river import feature_selection, stats, utils
from scipy.special import digamma
from scipy.stats import entropy
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score

import streamfeat as sf


def fed(statistic, xs, ys):
    for x, y in zip(xs, ys, strict=True):
        statistic.update(x, y)
    return statistic


def textbook_mi(triples):
    cells, rows, columns = (collections.defaultdict(Fraction) for _ in range(3))
    for x, y, w in triples:
        for counts, key in ((cells, (x, y)), (rows, x), (columns, y)):
            counts[key] += Fraction(w)
    n = sum(cells.values())
    return sum(c / n * math.log(c * n / rows[x] / columns[y]) for (x, y), c in cells.items() if c)


def textbook_ross(samples, k):
    """Equation 2 of Ross (2014), unclipped, in exact arithmetic. `None` if no label comes twice."""
    sizes = collections.Counter(y for _, y in samples)
    samples = [(Fraction(x), y) for x, y in samples if sizes[y] > 1]
    terms = []
    for x, y in samples:
        own_k = min(k, sizes[y] - 1)
        radius = sorted(abs(x - other) for other, label in samples if label == y)[own_k]
        m = sum(abs(x - other) < radius for other, _ in samples)
        terms.append(digamma(len(samples)) + digamma(own_k) - digamma(sizes[y]) - digamma(m))
    return np.mean(terms) if terms else None


def samples_of(info):
    return list(zip(*info._samples.export()[2:], strict=True))


def label_entropy(labels):
    return entropy(list(collections.Counter(labels).values()))


def test_counts_equal_scikit_learn():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=500)
    x = y + rng.integers(3, size=500)
    info = fed(sf.MutualInfo(), x, y)
    assert isinstance(info, stats.base.Bivariate)
    assert info.get() == pytest.approx(mutual_info_score(x, y), abs=1e-13)
    together = np.mean((x == 2) & (y == 1))
    assert info.pmi(2, 1) == pytest.approx(math.log(together / np.mean(x == 2) / np.mean(y == 1)))
    assert info.pmi(0, 3) == info.pmi("unseen", 1) == -math.inf
    assert info.n == 500


WEIGHTS = st.sampled_from([1, 1, 0, 0.1, 3.7, 1e-100, 1e18, 1e100])


@seed(0)
@settings(max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc"), WEIGHTS), max_size=30), st.integers(1, 9)
)
def test_rolling_counts_equal_the_textbook_and_keep_no_trace(triples, size):
    rolling = utils.Rolling(sf.MutualInfo, window_size=size)
    for i, (x, y, w) in enumerate(triples):
        rolling.update(x, y, w=w)
        held, fresh = triples[: i + 1][-size:], sf.MutualInfo()
        for triple in reversed(held):
            fresh.update(*triple)
        assert rolling.get() == fresh.get() == pytest.approx(textbook_mi(held), abs=1e-12)


def test_independent_and_degenerate_counts_score_exactly_zero():
    assert sf.MutualInfo().get() == 0
    assert fed(sf.MutualInfo(), "abc", "zzz").get() == fed(sf.MutualInfo(), "zzz", "abc").get() == 0
    assert fed(sf.MutualInfo(), [i % 3 for i in range(210)], [i % 7 for i in range(210)]).get() == 0


def test_reverting_frees_memory_and_refuses_what_was_never_counted():
    info = sf.MutualInfo()
    for w in (0.1, 0.2):
        info.update("a", "x", w)
    for pair, w in ((("a", "y"), 0.1), (("a", "x"), 0.31)):
        with pytest.raises(ValueError, match="cannot revert"):
            info.revert(*pair, w)
    info.revert("a", "x", 0.1 + 0.2)
    assert pickle.dumps(info) == pickle.dumps(sf.MutualInfo())


@pytest.mark.parametrize(("statistic", "signal"), [(sf.MutualInfo, int), (sf.KNNMutualInfo, float)])
def test_in_rivers_select_k_best(statistic, signal):
    rng, selector = random.Random(0), feature_selection.SelectKBest(statistic(), k=1)
    for _ in range(200):
        y = rng.randrange(3)
        selector.learn_one({"noise": signal(3 * rng.random()), "signal": signal(y + rng.random())}, y)
    assert selector.transform_one({"noise": 1, "signal": 2}) == {"signal": 2}


def test_merged_counts_equal_one_stream():
    xs, ys = "aabbcabcca", "xxyyxyxyyx"
    left, right = fed(sf.MutualInfo(), xs[:4], ys[:4]), fed(sf.MutualInfo(), xs[4:], ys[4:])
    for other in (right, sf.MutualInfo(), left):
        left.merge(other)
        assert left.get() == pytest.approx(mutual_info_score(list(xs), list(ys)))
    assert (left.n, right.n) == (20, 6)
    with pytest.raises(ValueError, match="neighbour"):
        sf.KNNMutualInfo().merge(sf.KNNMutualInfo())


@pytest.mark.parametrize("statistic", [sf.MutualInfo, sf.KNNMutualInfo])
def test_missing_values_are_skipped_and_bad_ones_change_nothing(statistic):
    info = fed(statistic(), [1, 2, 3, 4], "aabb")
    before = pickle.dumps(info)
    for missing in (None, math.nan, np.float32("nan"), pd.NA, pd.NaT):
        info.update(missing, "a")
        info.update(1, missing)
    info.update(1, "b", w=0)
    for arguments, error, cause in [
        (([1], "a"), TypeError, "x must be"),
        ((1, ["a"]), TypeError, "y must be hashable"),
        ((1, "a", -1), ValueError, "w must be"),
        ((1, "a", math.nan), ValueError, "w must be"),
    ]:
        with pytest.raises(error, match=cause):
            info.update(*arguments)
    assert pickle.dumps(info) == before


def split_mix(state, n):
    """The n-th output of Steele, Lea and Flood's SplitMix64."""
    z = (state + (n + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        z = (z ^ z >> shift) * factor % 2**64
    return z


@pytest.mark.parametrize("k", [1, 3, 10**30])
@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2, 3, 4, 5],  # many points lie on a ball's edge, but for their jitter
        [0.1, 0.2, 0.3, 0.4, 0.7, 1e17],  # gaps that differ only in what a subtraction rounds away
        [-1.7e308, -1.6e308, -5e-324, 5e-324, 1.6e308, 1.7e308],  # gaps that overflow
    ],
)
def test_ties_are_broken_by_a_jitter_below_every_difference(values, k):
    rng, info, points = random.Random(0), sf.KNNMutualInfo(k, window=14, seed=7), []
    for i in range(45):
        y = rng.choice([0, 0, 1, 1, 2])
        x = values[(2 * y + rng.randrange(3)) % 6]
        info.update(x, y)
        points.append((int(Fraction(x) * 2**1200) + split_mix(split_mix(7, 0), i), y))
        if i >= 8:
            held = points[-14:]
            expected = np.clip(textbook_ross(held, k), 0, label_entropy(y for _, y in held))
            assert info.get() == pytest.approx(expected, abs=1e-12)


@seed(0)
@settings(max_examples=50, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 20), st.integers(1, 6), st.integers(1, 12))
def test_windowed_estimate_equals_the_textbook(stream, k, window, n_labels, gap):
    rng, info, samples = random.Random(stream), sf.KNNMutualInfo(k, window=window), []
    for i in range(40):
        y = rng.randrange(n_labels)
        samples.append((rng.gauss(y) * 10.0 ** rng.choice([0, 0, 0, 0, -300, 300]), y))
        info.update(*samples[-1])
        if i % gap == 0:
            held = samples[-window:]
            expected = np.clip(textbook_ross(held, k) or 0, 0, label_entropy(y for _, y in held))
            assert info.get() == pytest.approx(expected, abs=1e-12)


@seed(0)
@settings(max_examples=80, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 2) | st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 3)),
        min_size=10,
        max_size=40,
    ),
    st.sampled_from([{}, {"window": 9}, {"max_samples": 9}]),
)
def test_ties_and_extremes_stay_in_range_and_do_not_depend_on_queries(samples, options):
    info = sf.KNNMutualInfo(**options)
    for i, sample in enumerate(samples):
        info.update(*sample)
        assert info.get() == fed(info.clone(), *zip(*samples[: i + 1], strict=True)).get()
        assert 0 <= info.get() <= label_entropy(y for _, y in samples_of(info)) + 1e-15


@pytest.mark.parametrize("options", [{}, {"window": 150}, {"max_samples": 150}, {"n_neighbors": 7}])
def test_estimate_equals_scikit_learn_over_the_samples_held(options):
    rng, info = np.random.default_rng(1), sf.KNNMutualInfo(**options)
    for y in rng.integers(3, size=600):
        info.update(rng.normal(y), y)
        info.get()
    x, y = map(np.array, zip(*samples_of(info), strict=True))
    assert len(x) == info.n == (150 if 150 in options.values() else 600)
    expected = mutual_info_classif(x[:, None], y, n_neighbors=info.n_neighbors, random_state=0)[0]
    assert info.get() == pytest.approx(expected, abs=1e-9)


def test_the_reservoir_is_uniform():
    kept = collections.Counter()
    for run in range(600):
        info = fed(sf.KNNMutualInfo(max_samples=5, seed=run), range(20), "a" * 20)
        kept.update(x for x, _ in samples_of(info))
    assert all(abs(kept[x] - 150) < 45 for x in range(20))  # four standard deviations


def test_heavy_ties_come_near_the_counted_value_at_any_magnitude():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    x = np.where(rng.random(2000) < 0.9, y, 1 - y)
    scores = {fed(sf.KNNMutualInfo(), x * scale, y).get() for scale in (1, 5e-324, 1.7e308)}
    assert len(scores) == 1
    assert scores.pop() == pytest.approx(mutual_info_score(x, y), abs=0.03)
    assert fed(sf.KNNMutualInfo(seed=1), x, y).get() != fed(sf.KNNMutualInfo(), x, y).get()


@pytest.mark.parametrize(
    ("xs", "ys"),
    [
        ([], []),
        ([2.5] * 12, "ab" * 6),
        ([0.0, -0.0] * 6, "ab" * 6),
        ([7] * 12 + [8], "ab" * 6 + "c"),
        (range(12), "a" * 12),
        (range(12), range(12)),
    ],
)
def test_degenerate_samples_score_zero(xs, ys):
    assert {fed(sf.KNNMutualInfo(seed=run), xs, ys).get() for run in range(10)} == {0}


@pytest.mark.parametrize("x", [math.inf, -math.inf, 10**400])
def test_infinities_are_refused(x):
    with pytest.raises(ValueError, match="x must be finite"):
        sf.KNNMutualInfo().update(x, "a")


@pytest.mark.parametrize("options", [{"n_neighbors": 0}, {"max_samples": 1}, {"window": 0}, {"seed": None}])
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        sf.KNNMutualInfo(**options)


@pytest.mark.parametrize(
    "info", [sf.MutualInfo(), sf.KNNMutualInfo(max_samples=20, seed=5), sf.KNNMutualInfo(window=20)]
)
def test_a_copy_carries_on_exactly(info, tmp_path):
    rng = random.Random(0)
    triples = [(y + rng.randrange(3), (y, b"label"), rng.random()) for y in rng.choices(range(3), k=120)]
    for triple in triples[:60]:
        info.update(*triple)
    info.save(tmp_path / "state")
    twins = [sf.load(tmp_path / "state"), pickle.loads(pickle.dumps(info)), copy.deepcopy(info)]
    for triple in triples[60:]:
        for each in (info, *twins):
            each.update(*triple)
        assert {twin.get() for twin in twins} == {info.get()}
    assert repr(info).startswith(f"{type(info).__name__}: 0.")


class Interrupting:
    """A key at which Ctrl-C strikes, once a given number of hashes and comparisons have passed."""

    patience = math.inf

    def __init__(self, name):
        self.name = name

    def __hash__(self):
        self.wait()
        return 0

    def __eq__(self, other):
        self.wait()
        return self.name == other.name

    def wait(self):
        Interrupting.patience -= 1
        if Interrupting.patience == -1:
            raise KeyboardInterrupt


def pairs_of(info):
    if isinstance(info, sf.KNNMutualInfo):
        return [(x, y.name) for x, y in samples_of(info)]
    return sorted((x, y.name, w) for x, y, w in zip(*info._joint.export(), strict=True))


@pytest.mark.parametrize(
    ("info", "call"),
    [
        (sf.MutualInfo(), lambda info, other: info.update(9, Interrupting("new"))),
        (sf.MutualInfo(), lambda info, other: info.revert(5, Interrupting("c"))),
        (sf.MutualInfo(), lambda info, other: info.merge(other)),
        (sf.KNNMutualInfo(), lambda info, other: info.update(9, Interrupting("new"))),
        (sf.KNNMutualInfo(window=6), lambda info, other: info.update(9, Interrupting("c"))),
    ],
)
def test_an_interrupted_change_leaves_nothing_behind(info, call, monkeypatch):
    info, twin = (fed(info.clone(), range(6), map(Interrupting, "aaabbc")) for _ in range(2))
    other = fed(info.clone(), range(4, 8), map(Interrupting, "bdea"))
    for patience in itertools.count():
        monkeypatch.setattr(Interrupting, "patience", patience)
        try:
            call(info, other)
            break
        except KeyboardInterrupt:
            assert (pairs_of(info), info.n, info.get()) == (pairs_of(twin), twin.n, twin.get())
    Interrupting.patience = math.inf
    call(twin, other)
    assert patience > 2
    assert (pairs_of(info), info.n, info.get()) == (pairs_of(twin), twin.n, twin.get())


@pytest.mark.parametrize(
    "info", [sf.MutualInfo(), sf.KNNMutualInfo(max_samples=9), sf.KNNMutualInfo(window=9)]
)
def test_a_failed_allocation_leaves_nothing_behind(info):
    capi = pytest.importorskip("_testcapi")
    info, twin, failures = info.clone(), info.clone(), 0

    def with_failures(call, *arguments):
        """Fail the call's first allocation, then its second, and so on until it gets through."""
        for n in itertools.count():
            capi.set_nomemory(n, n + 1)
            try:
                result = call(*arguments)
            except MemoryError:
                continue
            finally:
                capi.remove_mem_hooks()
            return result, n

    for i in range(30):
        pair = i % 3 + i % 5 / 4, f"a label that is long, number {i % 3 + i // 10}"
        failures += with_failures(info.update, *pair)[1]
        twin.update(*pair)
        assert (with_failures(info.get)[0], info.n) == (twin.get(), twin.n)
    assert failures > 30


@pytest.mark.parametrize("options", [{"max_samples": 50}, {"window": 50}])
def test_labels_go_with_their_last_sample(options):
    info, sizes = sf.KNNMutualInfo(**options), []
    tracemalloc.start()
    try:
        for i in range(6000):
            info.update(i % 7, f"label {i // 3}")
            info.get()
            if i in (999, 5999):
                sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] < sizes[0] + 5000
