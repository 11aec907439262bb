from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

MAX_CODE: int

class Cmim:
    def __init__(
        self, *, rows: Sequence[Collection[Hashable]], labels: Iterable[Hashable], weights: Sequence[float]
    ) -> None: ...
    def pick(self, pool: Sequence[tuple[Any, float]], k: int) -> dict[Hashable, float]: ...
