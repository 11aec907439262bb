from collections.abc import Callable, Hashable, Iterable
from typing import Final

from .vocabulary import Vocabulary

def word_set(words: Iterable[str]) -> Vocabulary: ...

class Reader:
    on: Hashable | None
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
        characters: bool,
        shortest: int,
        longest: int,
        bigrams: bool,
        breaks: bool,
    ) -> None: ...
    def copy(self) -> Reader: ...
    def terms(self, x: object) -> list[Hashable]: ...
    def fold(self, text: str) -> str: ...
