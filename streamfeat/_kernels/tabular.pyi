from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .base import Clock

MAX_FEATURES: int
TOP_LEVEL: int
NUMERIC: int
HASHED: int
RECORDS: dict[str, np.dtype[np.void]]

_Floats: TypeAlias = NDArray[np.float64]
_Codes: TypeAlias = NDArray[np.int32]
_Names: TypeAlias = frozenset[Hashable]

class Rules:
    auto: Final[bool]
    neighbors: Final[bool]
    numeric_target: Final[bool]
    windowed: Final[bool]
    decays: Final[bool]
    def __init__(
        self,
        *,
        method: str,
        numeric_target: bool,
        windowed: bool,
        decays: bool,
        n_neighbors: int,
        capacity: int,
        seed: int,
        declared: Literal[True] | _Names,
        is_number: Callable[[Any], bool],
        as_number: Callable[[Hashable, Any], float],
    ) -> None: ...
    def declares(self, name: Hashable) -> bool: ...

class Split:
    keys: Final[list[Any]]
    highs: Final[list[float]]
    own: Final[list[float]]
    rest: Final[list[float]]
    own_total: Final[float]
    rest_total: Final[float]
    n_rows: Final[float]
    def ceiling(self) -> float: ...

class Draft:
    def add_numbers(self, name: Hashable, numbers: _Floats) -> None: ...
    def add_codes(self, name: Hashable, codes: _Codes, values: Iterable[Any]) -> None: ...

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
    def __init__(self, *, rules: Rules, clock: Clock) -> None: ...
    def learn(
        self, x: dict[Any, Any], y: Any, weight: float, time: float, categories: _Names | None = None
    ) -> None: ...
    def learn_rows(
        self,
        columns: Iterable[Column],
        labels: Iterable[Any],
        weights: _Floats,
        times: _Floats,
        categories: _Names,
    ) -> None: ...
    def draft(self, y: NDArray[Any], keys: list[Any] | None, weights: _Floats | None) -> Draft: ...
    def adopt(self, draft: Draft) -> None: ...
    def advance(self, time: float) -> None: ...
    def score(self, name: Hashable) -> float: ...
    def evidence(self, name: Hashable) -> float: ...
    def top(self, k: int, entry: type[_Entry]) -> list[_Entry] | None: ...
    def rank(self, names: _Names, entry: type[_Entry]) -> list[_Entry] | None: ...
    def discoveries(self, rate: float) -> _Names: ...
    def keep_discoveries(self, rate: float) -> None: ...
    def kept(self) -> _Names: ...
    def split(self, name: Hashable, label: Hashable) -> Split | None: ...
    def labels(self) -> list[Any]: ...
    def kinds(self, names: Iterable[Hashable] | None = None) -> dict[Hashable, bool]: ...
    def categories(self, name: Hashable) -> list[Any] | None: ...
    def snapshot(self) -> dict[str, Any]: ...
    def absorb(self, state: dict[str, Any], *, loading: bool = False) -> None: ...

def kept_cells(row: dict[Any, Any], names: frozenset[Hashable] | None) -> dict[Any, Any]: ...
def positions(numbers: _Floats) -> NDArray[np.uint64]: ...

_Valid: TypeAlias = NDArray[np.bool_] | None

def of_words(words: NDArray[np.uint64], valid: _Valid) -> tuple[_Codes, list[int]]: ...
def of_offsets(
    starts: NDArray[Any], stops: NDArray[Any], data: NDArray[np.uint8], valid: _Valid
) -> tuple[_Codes, list[str]]: ...
def of_views(
    views: NDArray[np.uint64], buffers: Iterable[NDArray[np.uint8]], valid: _Valid
) -> tuple[_Codes, list[str]]: ...
def of_objects(cells: Iterable[Any]) -> tuple[_Codes, list[Any]]: ...
