import pickle

import pandas as pd
import polars as pl
import pytest
from brute_force import learned
from river import linear_model, naive_bayes

import streamfeat as sf

ROWS = [{"celsius": i / 4, "sky": "clear" if i >= 30 else "grey", "weekend": i % 2 == 0} for i in range(100)]


def columns():
    return learned(sf.FeatureSelector(2), ROWS, [i >= 50 for i in range(100)])


def copies(frozen, path):
    frozen.save(path / "frozen")
    return [frozen, frozen.clone(), pickle.loads(pickle.dumps(frozen)), sf.load(path / "frozen")]


def test_terms_stay_whatever_is_learned(texts, labels, tmp_path):
    documents = [{"body": text} for text in texts]
    selector = sf.TermSelector(20, on="body", ngram_range=(1, 2), stop_words="english")
    selector.learn_many(documents[:100], labels[:100])
    frozen, expected = selector.freeze(), selector.transform_many(documents)
    selector.learn_many(documents, labels)
    assert any(expected) and selector.transform_many(documents) != expected
    for copy in copies(frozen, tmp_path):
        copy.learn_one(documents[0], "x", w=2, t=0)
        copy.learn_many(documents)
        assert copy.transform_many(documents) == [copy.transform_one(x) for x in documents] == expected
    assert (tmp_path / "frozen").stat().st_size < 1000


def test_terms_of_any_type_and_their_counts():
    assert sf.FrozenTerms([1, "aa", (2, 3)]).transform_one({1: 0.5, "1": 1, (2, 3): 2}) == {1: 0.5, (2, 3): 2}


def test_a_tokenizer_is_handed_back_on_loading(tmp_path):
    learned(sf.TermSelector(1, tokenizer=list), ["a", "b"], [0, 1]).freeze().save(tmp_path / "frozen")
    assert sf.load(tmp_path / "frozen", tokenizer=list).transform_one("aab") == {"a": 2}


def test_columns_stay_whatever_is_learned(tmp_path):
    selector = columns()
    frozen = selector.freeze()
    learned(selector, ROWS * 9, [row["weekend"] for row in ROWS] * 9)
    assert "weekend" in selector.transform_one(ROWS[0])
    for copy in copies(frozen, tmp_path):
        copy.learn_many(ROWS)
        assert copy.transform_one(ROWS[0]) == copy.transform_many(ROWS)[0] == {"celsius": 0, "sky": "grey"}
        assert (copy.columns, sorted(copy.categories[1])) == (("celsius", "sky"), ["clear", "grey"])


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_keeps_its_library(library):
    kept = columns().freeze().transform_many(library.DataFrame(ROWS))
    assert isinstance(kept, library.DataFrame) and list(kept.columns) == ["celsius", "sky"]


def test_in_pipelines():
    text = learned(sf.FrozenTerms(["aa"]) | naive_bayes.MultinomialNB(), ["aa bb", "bb"], [0, 1])
    assert list(text["MultinomialNB"].feature_counts) == ["aa"]
    table = learned(sf.FrozenColumns(["celsius"]) | linear_model.LogisticRegression(), ROWS, [True] * 100)
    assert list(table["LogisticRegression"].weights) == ["celsius"]


def test_only_equal_selections_merge():
    sf.FrozenTerms(["aa"]).merge(sf.FrozenTerms(["aa"]))
    with pytest.raises(ValueError, match="terms is"):
        sf.FrozenTerms(["aa"]).merge(sf.FrozenTerms(["bb"]))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sf.TermSelector().freeze(), ValueError, "no selection to freeze"),
        (lambda: sf.FeatureSelector().freeze(), ValueError, "no selection to freeze"),
        (lambda: sf.FrozenTerms("wheat"), TypeError, "terms must be a list of names, got a str"),
        (lambda: sf.FrozenTerms(columns().top_k()), TypeError, "got a Ranking"),
        (lambda: sf.FrozenTerms([["aa"]]), TypeError, "terms must hold hashable names"),
        (lambda: sf.FrozenColumns(["a", "b", "a"]), ValueError, "columns holds 'a' more than once"),
        (lambda: sf.FrozenColumns(["a"], categories=[]), ValueError, "an item for each of the 1 columns"),
        (lambda: sf.FrozenColumns(["a"]).transform_one("a"), TypeError, "x must be a dict"),
    ],
)
def test_mistakes_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_a_frame_that_lacks_a_frozen_column_is_refused():
    with pytest.raises(ValueError, match="lacks the selected column 'sky'"):
        sf.FrozenColumns(["sky", "celsius"]).transform_many(pd.DataFrame({"celsius": [21.5]}))
