import pydoc
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from text_estimators import KINDS, teach

import streamfeat as sf


@given(st.text(st.characters(max_codepoint=127)), st.booleans(), st.sampled_from([(1, 1), (1, 3), (2, 2)]))
def test_ascii_equals_scikit_learn(text, lowercase, ngram_range):
    options = {"lowercase": lowercase, "ngram_range": ngram_range}
    assert sf.tokenize(text, **options) == CountVectorizer(**options).build_analyzer()(text)


def test_long_real_text_equals_scikit_learn_on_either_path(texts):
    text = " ".join(texts)
    expected = CountVectorizer().build_analyzer()(text)
    assert sf.tokenize(text) == expected
    assert sf.tokenize(text + "…") == expected
    assert sf.tokenize(text + " ÉTÉ") == [*expected, "été"]


@pytest.mark.parametrize("length", [15, 16, 17, 1023, 1024, 1025, 5000])
def test_long_words_differ_in_their_last_letter(length):
    a, b = "x" * (length - 1) + "a", "x" * (length - 1) + "b"
    assert sf.TermSelector().transform_one(f"{a} {b} {a}") == {a: 2, b: 1}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("今天下雨", ["今天", "天下", "下雨"]),
        ("水 火，山川", ["水", "火", "山川"]),
        ("猫がいる", ["猫が", "がい", "いる"]),
        ("新iPhone很贵", ["新", "iphone", "很贵"]),
        ("𠮷野家", ["𠮷野", "野家"]),
        ("葛\U000e0100城", ["葛城"]),
        ("이 영화", ["이", "영화"]),
        (unicodedata.normalize("NFD", "영화 ガス"), ["영화", "ガス"]),
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("น้ำ ข้าว", ["น้ำ", "ข้าว"]),
        ("كَتَبَ", ["كَتَبَ"]),
        ("NAI\u0308VE naïve", ["naïve", "naïve"]),
        ("ΟΔΟΣ Straße", ["οδος", "straße"]),
        ("good\ud800bye 👍🏽 ok", ["good", "bye", "ok"]),
        ("one\0two", ["one", "two"]),
        ("", []),
    ],
)
def test_scripts(text, terms):
    assert sf.tokenize(text) == terms


@given(st.text(st.sampled_from("aE éÉ\u0301\u0323かが\u3099한\u1112\u1161\u11abİΩ\u2126豈")))
def test_equivalent_spellings_give_the_same_terms(text):
    composed, decomposed = (sf.tokenize(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
    assert sf.tokenize(text) == composed == decomposed


def test_accents_are_stripped_from_latin_and_greek_only():
    assert sf.tokenize("Déjà όλα йод ガス ข้าว", strip_accents=True) == ["deja", "ολα", "йод", "ガス", "ข้าว"]


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"lowercase": False}, ["The", "oil", "price"]),
        ({"stop_words": "english"}, ["oil", "price"]),
        ({"stop_words": ["OIL"], "ngram_range": (2, 2)}, ["the price"]),
        ({"tokenizer_pattern": r"[\w-]+"}, ["the", "oil-price"]),
        ({"tokenizer_pattern": re.compile(r"(O)il", re.IGNORECASE)}, ["o"]),
        ({"tokenizer": str.split}, ["the", "oil-price!"]),
        ({"preprocessor": str.upper}, ["THE", "OIL", "PRICE"]),
    ],
)
def test_options(options, terms):
    assert sf.tokenize("The oil-price!", **options) == terms


@pytest.mark.parametrize(
    "x",
    [
        "bb aa bb",
        np.str_("bb aa bb"),
        ["bb", "aa", "bb"],
        ("bb", "aa", "bb"),
        np.array(["bb", "aa", "bb"]),
        {"bb": 2, "aa": np.float32(1), "absent": 0},
    ],
)
def test_forms_of_a_document(x):
    assert sf.TermSelector().transform_one(x) == {"bb": 2, "aa": 1}
    assert sf.TermSelector(on="body").transform_one({"body": x, "other": "cc"}) == {"bb": 2, "aa": 1}


def test_the_field_can_change_midway():
    model = sf.TFIDF()
    model.learn_one("aa")
    model.mutate({"on": "body"})
    model.learn_one({"body": "aa"})
    assert model.df("aa") == 2


def test_tokens_and_keys_are_taken_as_they_are():
    keys = ["The", "a b", "\ud800", "", 1, (1, "x"), b"raw", None]
    model = sf.TFIDF(stop_words="english")
    model.learn_one(keys)
    model.learn_one(dict.fromkeys(keys, 1))
    assert list(model.transform_one(keys)) == keys
    assert [model.df(key) for key in [*keys, "the", "1"]] == [2] * len(keys) + [0, 0]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"stop_words": "french"}, ValueError, "french"),
        ({"stop_words": [1]}, TypeError, "stop_words"),
        ({"ngram_range": (2, 1)}, ValueError, "ngram_range"),
        ({"ngram_range": 2}, TypeError, "ngram_range"),
        ({"tokenizer_pattern": "("}, ValueError, "not a regular expression"),
        ({"tokenizer_pattern": "(a)(b)"}, ValueError, "capturing groups"),
        ({"tokenizer": "jieba"}, TypeError, "tokenizer"),
        ({"tokenizer": str.upper}, TypeError, "must return a list"),
        ({"tokenizer": str.split, "tokenizer_pattern": "a"}, ValueError, "not both"),
        ({"preprocessor": len}, TypeError, "must return a string"),
        ({"lowercase": "no"}, TypeError, "lowercase"),
        ({"colour": 1}, TypeError, "colour"),
    ],
)
def test_bad_options(options, error, cause):
    with pytest.raises(error, match=cause):
        sf.tokenize("some text", **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"window": 4}, {"stop_words": ["up"]}])
def test_the_same_string_object_reads_as_an_equal_one(kind, options):
    same, fresh = (kind(**options, **{"min_count": 0} if kind is sf.Cooccurrence else {}) for _ in range(2))
    for label, text in enumerate(["Oil oil up, oil down", "oil", "oil down down"]):
        for step in "llttlt":
            copy = "".join(list(text))
            if step == "l":
                teach(same, text, label), teach(fresh, copy, label)
            else:
                assert same.transform_one(text) == fresh.transform_one(copy)
    assert same.top_k() == fresh.top_k() != []


@pytest.mark.parametrize("kind", [sf.TFIDF, sf.HashingTFIDF, sf.BM25, sf.TermSelector, sf.Trending])
def test_help_shows_the_text_options(kind):
    page = pydoc.render_doc(kind, renderer=pydoc.plaintext)
    assert "**text" not in page
    for name in ("on", "stop_words", "tokenizer", "ngram_range", "keep_numbers", "analyzer"):
        assert re.search(rf"[( ]{name}: ", page), "the signature lacks it"
        assert re.search(rf"\| +{name}\n +\| +\S", page), "the parameters lack it"
