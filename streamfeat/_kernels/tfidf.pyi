from collections.abc import Hashable, Sequence
from typing import Any

from .bags import Bags
from .columns import Columns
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
    def transform_bags(self, bags: Bags, columns: Sequence[Any] | None) -> None: ...
    def columns(self) -> Columns: ...
