from collections.abc import Callable, Hashable
from typing import Any, Final, Literal

MAX_FEATURES: int
MAX_VALUES: int
SHORT: int

class Rules:
    bins: Final[bool]
    neighbors: Final[bool]
    numeric_target: Final[bool]
    windowed: Final[bool]
    most_buckets: Final[int]
    def __init__(
        self,
        *,
        bins: bool,
        neighbors: bool,
        numeric_target: bool,
        windowed: bool,
        sampling: dict[str, int],
        declared: Literal[True] | frozenset[Hashable],
        is_number: Callable[[Any], bool],
        as_number: Callable[[Hashable, Any], float],
    ) -> None: ...
    def declares(self, name: Hashable) -> bool: ...

class Feature: ...
