from collections.abc import Callable, Collection, Hashable, Iterable

class Reader:
    on: Hashable | None
    def __init__(
        self,
        *,
        on: Hashable | None,
        preprocessor: Callable[[str], str] | None,
        strip_accents: Callable[[str], str] | None,
        lowercase: bool,
        tokenizer: Callable[[str], Iterable[Hashable]] | None,
        stop_words: Collection[str] | None,
        shortest: int,
        longest: int,
        bigrams: bool,
    ) -> None: ...
    def terms(self, x: object) -> list[Hashable]: ...
