"""Character n-grams, numbers, spellings that Unicode varies, stop words and the limits of one document."""

import sys
import unicodedata
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import streamfeat as sf

RANGES = st.sampled_from([(1, 1), (2, 5), (3, 3), (4, 9), (1, 40)])


@given(st.text() | st.text("aB İΣé\u0301\xad\x1c\xa0\u200b\n雨😀"), RANGES, st.booleans())
def test_character_ngrams_equal_scikit_learn(text, ngram_range, lowercase):
    options = {"analyzer": "char_wb", "ngram_range": ngram_range, "lowercase": lowercase}
    assert sf.tokenize(text, **options) == CountVectorizer(**options).build_analyzer()(text)


@pytest.mark.parametrize("name", ["stop_words", "tokenizer", "tokenizer_pattern"])
def test_character_ngrams_refuse_the_options_of_words(name):
    with pytest.raises(ValueError, match=f"{name} does not apply"):
        sf.TFIDF(analyzer="char_wb", **{name: str.split if name == "tokenizer" else "english"})


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({}, ["flight", "of", "crews"]),
        ({"ngram_range": (2, 2)}, ["flight of", "of crews"]),
        ({"tokenizer": str.split}, ["flight", "of", "crews"]),
        ({"analyzer": "char_wb", "ngram_range": (9, 9)}, [" flight ", " of ", " crews "]),
    ],
)
def test_numbers_are_dropped_in_any_script(options, terms):
    assert sf.tokenize("Flight 370 of b52 २०२० m² crews", keep_numbers=False, **options) == terms


def test_no_format_character_splits_a_word():
    formats = {chr(point) for point in range(sys.maxunicode) if unicodedata.category(chr(point)) == "Cf"}
    for character in formats - {"\u200b"}:
        assert sf.tokenize(f"{character}Fahr{character}plan{character}") == ["fahrplan"]
    assert sf.tokenize("zero\u200bwidth") == ["zero", "width"]


def test_each_capital_is_lowercased_as_python_does():
    capitals = [chr(point) for point in range(0x1F000) if chr(point).isupper() and chr(point) != "İ"]
    for word in (f"a{capital}{capital}" for capital in capitals):
        folded = unicodedata.normalize("NFC", word.lower())
        assert sf.tokenize(word) == sf.tokenize(folded, lowercase=False)


def test_a_dotted_capital_i_is_an_i():
    assert sf.tokenize("İzmir İZMİR I\u0307zmir izmir") == ["izmir"] * 4
    assert sf.tokenize("İzmir", tokenizer=str.split) == ["izmir"]
    assert sf.tokenize("İzmir", lowercase=False) == ["İzmir"]


def test_stripping_accents_splits_ligatures():
    assert sf.tokenize("proﬁt Ĳssel ǅem oﬄine", strip_accents=True) == ["profit", "ijssel", "dzem", "offline"]


@pytest.mark.parametrize("options", [{"tokenizer_pattern": r"\w*"}, {"tokenizer": lambda s: s.split(" ")}])
def test_empty_tokens_are_dropped(options):
    assert sf.tokenize("oil  price ", ngram_range=(1, 2), **options) == ["oil", "price", "oil price"]


@pytest.mark.parametrize("word", ["isn't", "new york", "为什么"])
def test_a_stop_word_that_cannot_match_is_reported(word):
    with pytest.warns(UserWarning, match=f"never match.*{word}"):
        sf.TFIDF(stop_words=["the", word])


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"stop_words": ["a", "isn't", "isn"]}, "isn't a"),
        ({"stop_words": ["isn't"], "tokenizer_pattern": r"[\w']+"}, "Isn't"),
        ({"stop_words": ["isn't"], "tokenizer": str.split}, "isn't"),
        ({"stop_words": ["\ufeffthe", "of\r", "می\u200cشود"]}, "the of می\u200cشود"),
    ],
)
def test_stop_words_that_work_pass_in_silence(options, text):
    with warnings.catch_warnings(action="error"):
        assert sf.tokenize(text, **options) == []


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"ngram_range": (1, 1000)}, "word " * 6000),
        ({"ngram_range": (1, 2**31)}, "aa " * 500_000),
        ({"ngram_range": (1, 2**31), "analyzer": "char_wb"}, "a" * 100_000),
    ],
    ids=["long", "unbounded", "characters"],
)
def test_too_many_ngrams_are_refused(options, text):
    model = sf.TFIDF(**options)
    with pytest.raises(ValueError, match="n-grams pass the limit"):
        model.learn_one(text)
    model.learn_one("aa bb")
    assert model.n == 1


def test_one_document_cannot_dwarf_a_cap():
    model = sf.TFIDF(max_terms=1000)
    with pytest.raises(ValueError, match="1,000,001 distinct terms, more than max_terms"):
        model.learn_one(range(1_000_001))
    assert model.n == 0


@pytest.mark.parametrize("options", [{}, {"strip_accents": True}, {"tokenizer": str.split}], ids=str)
def test_a_long_run_of_marks_is_normalised_thirty_at_a_time(options):
    """Sorting the whole run, as NFC does, would take minutes."""
    (word,) = sf.tokenize("ж" + "\u0301\u0323" * 300_000, **options)
    assert word.replace("\u034f", "") == "ж" + ("\u0323" * 15 + "\u0301" * 15) * 20_000
