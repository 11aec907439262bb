"""The text options, and the reader that applies them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

from ._base import checks
from ._kernels.reader import Reader
from ._text.stop_words import ENGLISH

__all__ = ["tokenize"]

_LATIN_AND_GREEK = "A-Za-z\u00c0-\u02af\u0370-\u03e1\u03f0-\u03ff\u1e00-\u1fff\u2c60-\u2c7f\ua720-\ua7ff"
_ACCENTS = re.compile(f"(?<=[{_LATIN_AND_GREEK}])[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]+")


def _without_accents(text: str) -> str:
    # In other scripts a mark makes another letter: й is not и, nor バ ハ.
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text))


def _checked(
    on: Hashable | None = None,
    strip_accents: bool = False,
    lowercase: bool = True,
    preprocessor: Callable[[str], str] | None = None,
    stop_words: Collection[str] | str | None = None,
    tokenizer_pattern: str | None = None,
    tokenizer: Callable[[str], Iterable[Hashable]] | None = None,
    ngram_range: tuple[int, int] = (1, 1),
) -> dict[str, Any]:
    """The text options in the form that an estimator stores."""
    if not isinstance(on, Hashable) or callable(on):
        raise TypeError(f"on must be the name of a field, got {on!r}")
    for name, function in (("preprocessor", preprocessor), ("tokenizer", tokenizer)):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be a function or None, got {function!r}")
    if tokenizer is not None and tokenizer_pattern is not None:
        raise ValueError("give tokenizer or tokenizer_pattern, not both")
    if not isinstance(ngram_range, tuple | list) or len(ngram_range) != 2:
        raise TypeError(f"ngram_range must be a pair such as (1, 2), got {ngram_range!r}")
    shortest = checks.integer("ngram_range[0]", ngram_range[0], 1, 2**31)
    return {
        "on": on,
        "strip_accents": checks.flag("strip_accents", strip_accents),
        "lowercase": checks.flag("lowercase", lowercase),
        "preprocessor": preprocessor,
        "stop_words": _checked_stop_words(stop_words),
        "tokenizer_pattern": _checked_pattern(tokenizer_pattern),
        "tokenizer": tokenizer,
        "ngram_range": (shortest, checks.integer("ngram_range[1]", ngram_range[1], shortest, 2**31)),
    }


def _checked_stop_words(words: Any) -> set[str] | str | None:
    if isinstance(words, str) and words != "english":
        raise ValueError(f"stop_words must be 'english' or a collection of words, got {words!r}")
    if words is None or isinstance(words, str):
        return words
    if not isinstance(words, Collection) or not all(isinstance(word, str) for word in words):
        raise TypeError(f"stop_words must be 'english' or a collection of strings, got {words!r:.80}")
    return set(map(str, words))


def _checked_pattern(pattern: Any) -> str | None:
    if pattern is None:
        return None
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):  # as text, it can be saved
        flags = "".join(letter for letter in "aimsx" if pattern.flags & re.RegexFlag[letter.upper()])
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str):
        raise TypeError(f"tokenizer_pattern must be a regular expression, got {pattern!r}")
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"tokenizer_pattern {pattern!r} is not a regular expression: {error}") from None
    if groups > 1:
        raise ValueError(f"tokenizer_pattern {pattern!r} has {groups} capturing groups; at most one may")
    return pattern


_OPTIONS = tuple(_checked())


def _reader(options: dict[str, Any], *, bigrams: bool = True) -> Reader:
    """`options` are `_checked`. Without `bigrams`, each Han or kana character is a token."""
    pattern, words = options["tokenizer_pattern"], options["stop_words"]
    return Reader(
        options["on"],
        options["preprocessor"],
        _without_accents if options["strip_accents"] else None,
        options["lowercase"],
        options["tokenizer"] if pattern is None else re.compile(pattern).findall,
        ENGLISH if words == "english" else words,
        options["ngram_range"][0],
        options["ngram_range"][1],
        bigrams,
    )


def tokenize(text: Any, **options: Any) -> list[Any]:
    """The terms of a document, in order, as an estimator with these text options would find them.

    Parameters
    ----------
    text
        The document.
    options
        Any of `on`, `strip_accents`, `lowercase`, `preprocessor`, `stop_words`, `tokenizer_pattern`,
        `tokenizer` and `ngram_range`.

    Examples
    --------
    >>> import streamfeat
    >>> streamfeat.tokenize("The price of crude", stop_words="english", ngram_range=(1, 2))
    ['price', 'crude', 'price crude']
    >>> streamfeat.tokenize("東京タワー, नमस्ते")
    ['東京', '京タ', 'タワ', 'ワー', 'नमस्ते']

    """
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"tokenize() has no option {min(unknown)!r}; it takes {', '.join(_OPTIONS)}")
    return _reader(_checked(**options)).terms(text)
