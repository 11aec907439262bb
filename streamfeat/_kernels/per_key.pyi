from collections.abc import Hashable
from typing import Any, Final

from .base import Clock, Guard
from .batch import Slice

MAX_KEYS: Final[int]

def key_of(x: object, by: Hashable) -> Hashable: ...
def without(x: object, by: Hashable) -> dict[Any, Any]: ...

class Member:
    key: Final[Hashable]
    model: Final[Any]
    time: Final[float]

class Roster:
    guard: Final[Guard]
    clock: Final[Clock]
    members: Final[dict[Any, Member]]
    estimator: Any
    n_dropped: int
    def __init__(self, estimator: object, *, clock: Clock, max_keys: int) -> None: ...
    def learn(self, key: Hashable, x: object, y: object, w: object, t: object, /) -> None: ...
    def learn_texts(
        self,
        keys: list[Any],
        texts: Slice,
        labels: list[Any] | None,
        weights: bytes,
        times: bytes,
        start: int,
        stop: int,
    ) -> int: ...
    def advance(self, time: float, n_late: int = 0) -> None: ...
    def seen_since(self, time: float) -> list[Member]: ...
    def model(self, key: Hashable, /) -> Any: ...
    def enter(self, key: Hashable, model: object, time: float) -> None: ...
    def absorb(self, other: Roster) -> None: ...
    def oldest_first(self) -> list[Member]: ...
