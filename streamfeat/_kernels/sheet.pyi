from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import NDArray

class Column:
    def __init__(self, name: Hashable, cells: NDArray[Any], values: Iterable[Any] | None) -> None: ...

class Sheet: ...
