"""The vector scanner against a regular expression."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamfeat as sf

WORDS = re.compile(r"\w\w+").findall


@pytest.mark.parametrize("lowercase", [True, False])
def test_every_byte_in_every_lane(lowercase):
    for place in range(130):
        text = "".join(f"{'x' * place}{chr(code)}y".ljust(192) for code in range(128))
        assert sf.tokenize(text, lowercase=lowercase) == WORDS(text.lower() if lowercase else text)


def test_every_length():
    text = "".join(random.Random(0).choices("aZ_09 ,", k=4200))
    for length in [*range(200), *range(2030, 2070), *range(4080, 4120)]:
        assert sf.tokenize(text[:length]) == WORDS(text[:length].lower())
        assert sf.tokenize("Q" * length) == WORDS("q" * length)


@given(text=st.text(st.characters(max_codepoint=127), max_size=300))
def test_any_ascii(text):
    assert sf.tokenize(text) == WORDS(text.lower())


@given(text=st.text("aZ_9 ,-’…—\xa0😀\u00ad\ufe0fé", max_size=300))
def test_ascii_words_among_other_characters(text):
    visible = re.sub("[\u00ad\ufe0f]", "", text)
    assert sf.tokenize(text) == WORDS(visible.lower())
