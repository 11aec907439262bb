from collections.abc import Hashable
from typing import Any

from .stream import Stream

class TfidfStream(Stream):
    def configure(
        self,
        *,
        normalize: bool,
        plain: bool = ...,
        sublinear: bool = ...,
        k: int = ...,
        min_count: float = ...,
        min_share: float = ...,
        max_count: float = ...,
        max_share: float = ...,
    ) -> None: ...
    def frequencies(self, term: Hashable) -> tuple[float, float]: ...
    def transform(self, x: object, selected: bool) -> dict[Any, float]: ...
