import math

import brute_force
import pytest
from brute_force import Document, assert_top, learned
from nltk.metrics import BigramAssocMeasures
from scipy import sparse
from sklearn.metrics import mutual_info_score

import streamfeat as sf


@pytest.fixture(scope="module")
def documents(texts):
    return [Document(sf.tokenize(text)[:25]) for text in texts[:150]]


@pytest.mark.parametrize(("span", "symmetric"), [(2, False), (4, False), (3, True), (None, False)])
def test_measures_equal_nltk(documents, span, symmetric):
    model = learned(sf.Cooccurrence(span=span, symmetric=symmetric), [d.tokens for d in documents])
    counts, rows, columns, n = brute_force.pair_table(documents, span, symmetric)
    for (a, b), count in counts.items():
        margins = count, (rows[a], columns[b]), n
        pmi = BigramAssocMeasures.pmi(*margins) * math.log(2)
        assert model.count(a, b) == count
        assert (model.pmi(a, b), model.npmi(a, b)) == pytest.approx((pmi, pmi / math.log(n / count)))
        assert model.mi(a, b) == pytest.approx(BigramAssocMeasures.likelihood_ratio(*margins) / (2 * n))


@pytest.mark.parametrize("symmetric", [False, True])
def test_total_mi_equals_scikit_learn(documents, symmetric):
    model = learned(sf.Cooccurrence(span=3, symmetric=symmetric), [d.tokens for d in documents])
    counts = brute_force.pair_table(documents, 3, symmetric)[0]
    ids = {word: i for i, word in enumerate({word for pair in counts for word in pair})}
    table = sparse.coo_matrix(
        (list(counts.values()), [[ids[pair[side]] for pair in counts] for side in (0, 1)])
    )
    assert model.total_mi() == pytest.approx(mutual_info_score(None, None, contingency=table))


@pytest.mark.parametrize("window", [None, 60])
def test_neighbors_stay_current(documents, window):
    model = sf.Cooccurrence(span=3, min_count=2, window=window)
    for seen, document in enumerate(documents, 1):
        model.learn_one(document.tokens)
        if seen % 30 == 0:
            scores = brute_force.pair_scores(documents[:seen][-(window or seen) :], span=3, min_count=2)
            best = {
                b if a == "the" else a: score
                for (a, b), score in sorted(scores.items(), key=lambda item: item[1])
                if "the" in (a, b)
            }
            assert_top(model.neighbors("the", 8), best, 8)
    assert model.neighbors("unseen") == []
    model._check()


def test_pairs_never_cross_documents_or_collide_with_words():
    model = learned(sf.Cooccurrence(), [["x", "y"], ["x_y"], ["x y"], ["u", "v"]])
    assert (model.count("x", "y"), model.count("y", "x"), model.count("y", "u"), model.n_pairs) == (
        1,
        0,
        0,
        2,
    )
    assert (model.pmi("y", "u"), model.npmi("y", "u"), model.npmi("x", "y")) == (-math.inf, -1, 1)


def test_a_repeated_word_keeps_every_measure_in_range():
    model = learned(sf.Cooccurrence(span=4), [["ha"] * 6])
    assert (model.count("ha", "ha"), model.npmi("ha", "ha")) == (5 + 4 + 3, 1)
    assert model.pmi("ha", "ha") == model.mi("ha", "ha") == model.total_mi() == 0


def test_polarity_follows_turney():
    model = learned(sf.Cooccurrence(span=None), ["tasty good", "good tasty", "good", "stale bad"])
    toward, against = math.log(2.01 * 4 / (2 * 3)), math.log(0.01 * 4 / (2 * 1))
    assert model.polarity("tasty", ["good", "unseen"], ["bad"]) == pytest.approx(toward - against)
    assert model.polarity("tasty", ["good"]) == pytest.approx(toward)
    assert model.polarity("unseen", ["good"], ["bad"]) == 0
    with pytest.raises(TypeError, match="in a list"):
        model.polarity("tasty", "good")


def test_polarity_ignores_word_order():
    one, other = (learned(sf.Cooccurrence(), [text, "stale bad"]) for text in ("tasty good", "good tasty"))
    assert one.polarity("tasty", ["good"], ["bad"]) == other.polarity("tasty", ["good"], ["bad"]) > 0


def test_transform_counts_the_top_pairs():
    documents = ["york new", "york new", "in rome"]
    text = "york new in rome york new new york"
    assert learned(sf.Cooccurrence(min_count=2), documents).transform_one(text) == {"york new": 2}
    assert learned(sf.Cooccurrence(min_count=2, span=None), documents).transform_one(text) == {"new york": 1}
    assert sf.Cooccurrence().transform_one(text) == {}


def test_chinese_pairs_are_words():
    model = learned(sf.Cooccurrence(min_count=2), ["去北京", "北京大"])
    assert [pair for pair, _ in model.top_k()] == [("北", "京")]


def test_each_mode_refuses_what_it_cannot_mean():
    with pytest.raises(TypeError, match="span=None"):
        sf.Cooccurrence().learn_one({"aa": 1, "bb": 1})
    by_document = learned(sf.Cooccurrence(span=None), [{"aa": 3, "bb": 1}])
    assert by_document.count("bb", "aa") == 1
    with pytest.raises(ValueError, match="needs a span"):
        by_document.total_mi()
