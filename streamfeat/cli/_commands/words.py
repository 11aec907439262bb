"""What `--tokenizer` and `--stop-words` name."""

from __future__ import annotations

import functools
import warnings
from typing import Any

from .._messages import Failure, quoted, require
from .._read.content import whole_text
from .._read.source import Source


def jieba(text: str) -> list[str]:
    """Chinese text as words, without its spaces and punctuation."""
    return [word for word in segmenter()(text) if any(map(str.isalnum, word))]


@functools.cache
def segmenter() -> Any:
    require("jieba", "chinese", "--tokenizer jieba")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its source is older than several deprecations
        import jieba as library
    library.setLogLevel("WARNING")
    return library.cut


def stop_words(given: str) -> set[str] | str | None:
    if given in ("english", "none"):
        return None if given == "none" else given
    try:
        source = Source(given)
    except FileNotFoundError:
        raise Failure(
            f"--stop-words takes english, none or a file, and there is no file {quoted(given)}"
        ) from None
    return set(whole_text(source).split())
