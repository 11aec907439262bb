from collections.abc import Hashable, Iterable
from typing import Any

from .reader import Reader

class Kept:
    def __init__(self, *, reader: Reader, terms: Iterable[Hashable] | None) -> None: ...
    def transform(self, x: object) -> dict[Any, Any]: ...
