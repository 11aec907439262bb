from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final

from .counts import Vocabulary

IDEOGRAPHS: tuple[tuple[int, int], ...]
HANGULS: tuple[tuple[int, int], ...]
SELECTORS: tuple[tuple[int, int], ...]
JOINERS: tuple[tuple[int, int], ...]
JOINTS: str
LINKS: str

MAX_NGRAMS: int
MAX_NGRAM_BYTES: int

def field(x: object, on: Hashable) -> Any: ...
def field_terms(record: object) -> list[str]: ...
def word_set(words: Iterable[str]) -> Vocabulary: ...

class Reader:
    on: Hashable | None
    analyzer: Final[str]
    built_in: Final[bool]
    expansion: Final[int]
    def __init__(
        self,
        *,
        on: Hashable | None,
        preprocessor: Callable[[str], str] | None,
        strip_accents: Callable[[str], str] | None,
        lowercase: bool,
        tokenizer: Callable[[str], Iterable[Hashable]] | None,
        stop_words: Vocabulary | None,
        keep_numbers: bool,
        analyzer: str,
        shortest: int,
        longest: int,
        bigrams: bool,
        breaks: bool,
    ) -> None: ...
    def copy(self) -> Reader: ...
    def terms(self, x: object) -> list[Hashable]: ...
    def fold(self, text: str) -> str: ...

class TermFilter:
    def __init__(self, *, reader: Reader, terms: Iterable[Hashable] | None) -> None: ...
    def transform(self, x: object) -> dict[Any, Any]: ...
