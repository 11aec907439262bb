import math

import pytest
from brute_force import learned
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.utils import murmurhash3_32

import streamfeat as sf


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sublinear_tf": True},
        {"ngram_range": (1, 3)},
        {"min_df": 2, "max_df": 0.1},
        {"min_df": 0.02, "max_df": 40},
    ],
)
@pytest.mark.parametrize("normalize", [True, False])
def test_transform_equals_scikit_learn(texts, options, normalize):
    batch = TfidfVectorizer(norm="l2" if normalize else None, **options).fit(texts[:400])
    names, model = (
        batch.get_feature_names_out(),
        learned(sf.TFIDF(normalize, **{"min_df": 1} | options), texts[:400]),
    )
    for text, row in zip(texts[::7], batch.transform(texts[::7]), strict=True):
        assert model.transform_one(text) == pytest.approx(
            dict(zip(names[row.indices], row.data, strict=True))
        )


def test_both_idf_formulas():
    documents = ["all some", "all", "all"]
    smooth, plain = (learned(sf.TFIDF(False, idf_formula=name), documents) for name in ("smooth", "plain"))
    assert [smooth.idf(t) for t in ("all", "some", "new")] == pytest.approx(
        [1, math.log(2) + 1, math.log(4) + 1]
    )
    assert [plain.idf(t) for t in ("all", "some", "new")] == pytest.approx([0, math.log(3), math.inf])
    assert plain.transform_one("all some new") == pytest.approx({"all": 0, "some": math.log(3)})


def test_a_document_of_zeros_is_not_normalised_to_nan():
    assert learned(sf.TFIDF(idf_formula="plain"), ["all", "all"]).transform_one("all") == {"all": 0}


def test_a_transform_works_before_learning_and_changes_nothing():
    model = sf.TFIDF()
    assert model.transform_one("aa bb") == pytest.approx({"aa": 0.5**0.5, "bb": 0.5**0.5})
    assert (model.n, model.n_terms, len(model.top_k())) == (0, 0, 0)


def test_a_weight_equals_repetition():
    weighted = learned(sf.TFIDF(), ["aa bb"])
    weighted.learn_one("aa cc cc", w=3)
    weighted.learn_one("ignored", w=0)
    assert weighted.top_k() == learned(sf.TFIDF(), ["aa bb", *["aa cc cc"] * 3]).top_k()


def test_k_selects_in_transforms_but_not_in_keywords():
    model = learned(sf.TFIDF(False, k=1), ["rare rare rare both", "both other"])
    idf = math.log(3 / 2) + 1
    assert model.transform_one("other both rare") == pytest.approx({"rare": idf})
    assert dict(model.keywords("both other other rare", 2)) == pytest.approx({"other": 2 * idf, "rare": idf})


def test_mutating_a_filter_changes_the_live_ranking():
    model = learned(sf.TFIDF(), ["aa aa aa aa aa aa bb", "aa", "cc"])
    assert model.top_k(1)[0].feature == "aa"
    model.mutate({"max_df": 1})
    assert [term for term, _ in model.top_k()] == ["bb", "cc"]


@pytest.mark.parametrize("n_features", [7, 1000, 2**20])
def test_hashing_equals_scikit_learn(texts, n_features):
    documents = [*texts[:200], "crème brûlée привет мир"]
    counts = HashingVectorizer(n_features=n_features, alternate_sign=False, norm=None).transform(documents)
    model = learned(sf.HashingTFIDF(n_features), documents)
    for text, row in zip(documents, TfidfTransformer().fit_transform(counts), strict=True):
        assert model.transform_one(text) == pytest.approx(
            dict(zip(row.indices.tolist(), row.data, strict=True))
        )
    assert model.n_terms <= n_features


@pytest.mark.parametrize("memory", [{}, {"window": 1000}, {"half_life": 1e6}])
def test_a_bucket_is_named_after_its_majority(memory):
    model = sf.HashingTFIDF(1, **memory)
    assert model.term(0) is None
    learned(model, [[f"noise{i}"] for i in range(20)] + [["late"]] * 21)
    assert model.term(0) == model.top_k()[0].feature == "late"


def test_the_majority_survives_a_merge():
    first = learned(sf.HashingTFIDF(1), [["aa"]] * 3 + [["bb"]] * 2)
    first.merge(learned(sf.HashingTFIDF(1), [["bb"]] * 4 + [["cc"]]))
    assert first.term(0) == "bb"


def test_a_bucket_empties_when_its_documents_leave():
    model, bucket = learned(sf.HashingTFIDF(window=1), ["old"]), abs(murmurhash3_32("old")) % 2**20
    assert model.term(bucket) == "old"
    model.learn_one("new")
    assert (model.term(bucket), model.df("old")) == (None, 0)


def test_hashing_refuses_other_keys_and_buckets():
    model = sf.HashingTFIDF(8)
    with pytest.raises(TypeError, match="must be strings, got 5"):
        model.learn_one({"aa": 1, 5: 1})
    with pytest.raises(ValueError, match="bucket must be at most 7"):
        model.term(8)
    assert model.n == model.n_terms == 0


@pytest.mark.parametrize("memory", [{}, {"window": 5}])
def test_hashed_terms_are_counted_by_bucket(memory):
    text, model = " ".join(f"word{i}" for i in range(20)), sf.HashingTFIDF(16, **memory)
    model.learn_one(text)
    assert model.n_terms == HashingVectorizer(n_features=16, alternate_sign=False).transform([text]).nnz


@pytest.mark.parametrize("memory", [{}, {"max_terms": 8}, {"window": 2}, {"half_life": 0.1}], ids=str)
def test_the_string_just_learned_transforms_as_its_tokens_do(texts, memory):
    """Its ids are kept from the learning, which may have evicted some, or not have counted it at all."""
    model = sf.TFIDF(**memory)
    for i, text in enumerate(texts[:200]):
        model.learn_one(text, w=[1, 0, 1e-12][i % 3])
        if i % 7 == 0 and not model._traits.merge_obstacle:
            model.merge(model)
        assert model.transform_one(text) == model.transform_one(sf.tokenize(text))
