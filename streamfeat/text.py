"""The tokenizer, as a function."""

from __future__ import annotations

from typing import Any

from ._text import options as text_options

__all__ = ["tokenize"]


def tokenize(text: Any, **options: Any) -> list[Any]:
    """The terms of a document, in order, as an estimator with these text options would find them.

    Parameters
    ----------
    text
        The document.
    options
        Any of the text options that `TFIDF` takes, such as `stop_words` and `ngram_range`.

    Examples
    --------
    >>> import streamfeat
    >>> streamfeat.tokenize("The price of crude", stop_words="english", ngram_range=(1, 2))
    ['price', 'crude', 'price crude']
    >>> streamfeat.tokenize({"region": "eu", "ms": 230.5}, analyzer="fields")
    ['region=eu', 'ms=200..500']
    >>> streamfeat.tokenize("東京タワー, नमस्ते")
    ['東京', '京タ', 'タワ', 'ワー', 'नमस्ते']

    """
    if unknown := options.keys() - text_options.ALL:
        raise TypeError(f"tokenize() has no option {min(unknown)!r}; it takes {', '.join(text_options.ALL)}")
    return text_options.reader(text_options.checked(**options)).terms(text)
