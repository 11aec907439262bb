"""The text options: written once here, and taken by every estimator that reads text."""

from __future__ import annotations

import functools
import inspect
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, TypedDict, TypeVar

from .._base import checks
from .._base.errors import Setting, SettingError, SettingTypeError
from .._kernels.counts import Vocabulary
from .._kernels.tokenize import Reader, word_set
from .stop_words import ENGLISH

C = TypeVar("C", bound=type)


class WordOptions(TypedDict, total=False):
    on: Hashable | None
    strip_accents: bool
    lowercase: bool
    preprocessor: Callable[[str], str] | None
    stop_words: Collection[str] | str | None
    tokenizer_pattern: str | None
    tokenizer: Callable[[str], Iterable[Hashable]] | None
    keep_numbers: bool


class TextOptions(WordOptions, total=False):
    ngram_range: tuple[int, int]
    analyzer: str


WORDS, ALL = tuple(WordOptions.__annotations__), tuple(TextOptions.__annotations__)
_HELP = {
    "on": "The field that holds the text, if each document is a dict.",
    "strip_accents": "Whether to remove the marks from Latin and Greek letters, and split ligatures.",
    "lowercase": "Whether to lowercase the text.",
    "preprocessor": "A function from string to string, in place of `strip_accents` and `lowercase`.",
    "stop_words": 'Words to leave out: a collection, or `"english"`.',
    "tokenizer_pattern": "A regular expression whose matches are the tokens.",
    "tokenizer": "A function from string to tokens, such as `jieba.lcut`, in place of the built-in rule.",
    "ngram_range": "The fewest and the most words, or characters, in a term.",
    "keep_numbers": "Whether to keep the tokens that hold a digit.",
    "analyzer": (
        '`"word"`; `"log"` for words that keep an inner `.`, `-`, `:` or `/`; `"char_wb"` for the character '
        'n-grams of each word, padded with spaces; or `"fields"` for a record, as in `region=eu`.'
    ),
}
# The options that make no sense with each analyzer.
_UNSUITED = {
    "word": (),
    "log": (),
    "char_wb": ("stop_words", "tokenizer", "tokenizer_pattern"),
    "fields": tuple(name for name in ALL if name not in ("on", "lowercase", "analyzer")),
}


def takes(names: tuple[str, ...], **defaults: Any) -> Callable[[C], C]:
    """Spell out the options that a constructor takes as `**text`, for river, `help` and editors.

    They go into its signature, and into its class's docstring in place of the line `**text`.

    """

    def spell_out(cls: Any) -> Any:
        signature = inspect.signature(cls.__init__)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        added = [
            p.replace(kind=p.KEYWORD_ONLY, default=defaults.get(p.name, p.default))
            for p in map(_PARAMETERS.__getitem__, names)
        ]
        cls.__init__.__signature__ = signature.replace(parameters=own + added)
        entries = "".join(f"{name}\n    {_HELP[name]}\n" for name in names)
        cls.__doc__ = re.sub(r"( *)\*\*text\n", lambda m: textwrap.indent(entries, m[1]), cls.__doc__ or "")
        cls._text_options = names
        return cls

    return spell_out


_LATIN_AND_GREEK = "A-Za-z\u00c0-\u02af\u0370-\u03e1\u03f0-\u03ff\u1e00-\u1fff\u2c60-\u2c7f\ua720-\ua7ff"
_ACCENTS = re.compile(f"(?<=[{_LATIN_AND_GREEK}])[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]+")
_LIGATURES = re.compile("[\u0132\u0133\u01c4-\u01cc\u01f1-\u01f3\ufb00-\ufb06]")


def _without_accents(text: str) -> str:
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKD", found[0]), text)
    # In other scripts a mark makes another letter: й is not и, nor バ ハ.
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text))


def checked(
    on: Hashable | None = None,
    strip_accents: bool = False,
    lowercase: bool = True,
    preprocessor: Callable[[str], str] | None = None,
    stop_words: Collection[str] | str | None = None,
    tokenizer_pattern: str | None = None,
    tokenizer: Callable[[str], Iterable[Hashable]] | None = None,
    ngram_range: tuple[int, int] = (1, 1),
    keep_numbers: bool = True,
    analyzer: str = "word",
) -> dict[str, Any]:
    """The text options in the form that an estimator stores."""
    if not isinstance(on, Hashable) or callable(on):
        raise TypeError(f"on must be the name of a field, got {on!r}")
    for name, function in (("preprocessor", preprocessor), ("tokenizer", tokenizer)):
        if function is not None and not callable(function):
            raise SettingTypeError("{} must be a function or None, got {!r}", Setting(name), function)
    if tokenizer is not None and tokenizer_pattern is not None:
        raise SettingError("give {tokenizer} or {tokenizer_pattern}, not both")
    if not isinstance(ngram_range, tuple | list) or len(ngram_range) != 2:
        raise SettingTypeError("{ngram_range} must be a pair such as (1, 2), got {!r}", ngram_range)
    shortest = checks.integer("ngram_range[0]", ngram_range[0], 1, 2**31)
    options = {
        "on": on,
        "strip_accents": checks.flag("strip_accents", strip_accents),
        "lowercase": checks.flag("lowercase", lowercase),
        "preprocessor": preprocessor,
        "stop_words": _checked_stop_words(stop_words),
        "tokenizer_pattern": _checked_pattern(tokenizer_pattern),
        "tokenizer": tokenizer,
        "ngram_range": (shortest, checks.integer("ngram_range[1]", ngram_range[1], shortest, 2**31)),
        "keep_numbers": checks.flag("keep_numbers", keep_numbers),
        "analyzer": checks.choice("analyzer", analyzer, *_UNSUITED),
    }
    for name in _UNSUITED[analyzer]:
        if options[name] != _PARAMETERS[name].default:
            raise SettingError(
                "{} does not apply with {analyzer} {!r}; set {analyzer} to 'word'", Setting(name), analyzer
            )
    return options


_PARAMETERS = inspect.signature(checked).parameters


def _checked_stop_words(words: Any) -> set[str] | str | None:
    if isinstance(words, str) and words != "english":
        raise SettingError("{stop_words} must be 'english' or a collection of words, got {!r}", words)
    if words is None or isinstance(words, str):
        return words
    if not isinstance(words, Collection) or not all(isinstance(word, str) for word in words):
        raise SettingTypeError(
            "{stop_words} must be 'english' or a collection of strings, got {!r:.80}", words
        )
    return set(map(str, words))


def _checked_pattern(pattern: Any) -> str | None:
    if pattern is None:
        return None
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):  # as text, it can be saved
        flags = "".join(letter for letter in "aimsx" if pattern.flags & re.RegexFlag[letter.upper()])
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str):
        raise SettingTypeError("{tokenizer_pattern} must be a regular expression, got {!r}", pattern)
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise SettingError(
            "{tokenizer_pattern} {!r} is not a regular expression: {}", pattern, error
        ) from None
    if groups > 1:
        raise SettingError(
            "{tokenizer_pattern} {!r} has {} capturing groups; at most one may", pattern, groups
        )
    return pattern


def reader(options: dict[str, Any], *, bigrams: bool = True, breaks: bool = False) -> Reader:
    """`options` are `checked`. Without `bigrams`, each Han or kana character is a token.

    With `breaks`, each token is marked that follows punctuation or a dropped token.

    """
    stop_words = None
    if words := options["stop_words"]:
        names = ("lowercase", "strip_accents", "tokenizer_pattern", "analyzer")
        splitting = {name: options[name] for name in names}
        if options["preprocessor"] is not None:
            splitting |= {"lowercase": False, "strip_accents": False}
        stop_words, unmatched = _stop_words(
            ENGLISH if words == "english" else frozenset(words), bigrams, **splitting
        )
        if unmatched and options["preprocessor"] is options["tokenizer"] is None:
            warnings.warn(unmatched, stacklevel=2)
    return _reader(options, stop_words, bigrams, breaks)


def _reader(options: dict[str, Any], stop_words: Vocabulary | None, bigrams: bool, breaks: bool) -> Reader:
    pattern = options["tokenizer_pattern"]
    return Reader(
        on=options["on"],
        preprocessor=options["preprocessor"],
        strip_accents=_without_accents if options["strip_accents"] else None,
        lowercase=options["lowercase"],
        tokenizer=options["tokenizer"] if pattern is None else re.compile(pattern).findall,
        stop_words=stop_words,
        keep_numbers=options["keep_numbers"],
        analyzer=options["analyzer"],
        shortest=options["ngram_range"][0],
        longest=options["ngram_range"][1],
        bigrams=bigrams,
        breaks=breaks,
    )


@functools.lru_cache(maxsize=16)  # so that clones share one table
def _stop_words(words: frozenset[str], bigrams: bool, **splitting: Any) -> tuple[Vocabulary, str]:
    """The stop words as tokens spell them, and a warning if the tokenizer splits some into other words."""
    plain = _reader(checked(**splitting), None, bigrams, False)
    tokens = {word: plain.terms(word) for word in words}
    spellings = {*words, *map(plain.fold, words)}
    for word, found in tokens.items():
        if len(found) == 1 and _visible(plain.fold(word)).strip() == found[0]:
            spellings.add(str(found[0]))
    missed = sorted(word for word, found in tokens.items() if not spellings.issuperset(found))
    if not missed:
        return word_set(spellings), ""
    listed = ", ".join(f"{word!r} gives {tokens[word]}" for word in missed[:3])
    return word_set(spellings), (
        f"{len(missed)} of the stop words can never match, as the tokenizer splits them ({listed}); "
        "list those tokens too, or give a tokenizer pattern that keeps such words whole"
    )


def _visible(word: str) -> str:
    return "".join(character for character in word if unicodedata.category(character) != "Cf")
