from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .base import Clock

TARGET_BUCKETS: int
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

class Column:
    def __init__(self, name: Hashable, cells: NDArray[Any], values: Iterable[Any] | None) -> None: ...

_Entry = TypeVar("_Entry")

class TableStream:
    rules: Final[Rules]
    clock: Final[Clock]
    n_calls: Final[int]
    weight: Final[float]
    n_labels: Final[int]
    n_keys: Final[int]
    n_features: Final[int]
    def __init__(self, *, rules: Rules, clock: Clock, warn: Callable[[Hashable], None]) -> None: ...
    def learn(self, x: dict[Any, Any], y: Any, weight: float, time: float) -> None: ...
    def learn_rows(
        self,
        columns: Iterable[Column],
        labels: Iterable[Any],
        weights: NDArray[np.float64],
        times: NDArray[np.float64],
    ) -> None: ...
    def advance(self, time: float) -> None: ...
    def score(self, name: Hashable) -> float: ...
    def top(self, k: int, entry: type[_Entry]) -> list[_Entry] | None: ...
    def labels(self) -> list[Any]: ...
    def kinds(self, names: Iterable[Hashable] | None = None) -> dict[Hashable, bool]: ...
    def categories(self, name: Hashable) -> list[Any] | None: ...
    def snapshot(self) -> dict[str, Any]: ...
    def absorb(self, state: dict[str, Any], *, loading: bool = False) -> None: ...

def kept_cells(row: dict[Any, Any], names: frozenset[Hashable] | None) -> dict[Any, Any]: ...

_Floats: TypeAlias = NDArray[np.float64]
_Codes: TypeAlias = NDArray[np.int32]

def histogram(
    numbers: _Floats, labels: _Codes, weights: _Floats | None, n_labels: int, most: int
) -> tuple[int, NDArray[np.uint64], _Floats, int]: ...
def positions(numbers: _Floats) -> NDArray[np.uint64]: ...
def cells(
    codes: _Codes, labels: _Codes, weights: _Floats | None, n_codes: int, n_labels: int
) -> tuple[NDArray[np.intp], _Floats, _Floats]: ...

_Valid: TypeAlias = NDArray[np.bool_] | None

def of_words(words: NDArray[np.uint64], valid: _Valid) -> tuple[_Codes, list[int]]: ...
def of_offsets(offsets: NDArray[Any], data: NDArray[np.uint8], valid: _Valid) -> tuple[_Codes, list[str]]: ...
def of_views(
    views: NDArray[np.uint64], buffers: Iterable[NDArray[np.uint8]], valid: _Valid
) -> tuple[_Codes, list[str]]: ...
def of_objects(cells: Iterable[Any]) -> tuple[_Codes, list[Any]]: ...
