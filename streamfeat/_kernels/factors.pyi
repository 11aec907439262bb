from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Codes: TypeAlias = NDArray[np.int32]
_Valid: TypeAlias = NDArray[np.bool_] | None

def of_words(words: NDArray[np.uint64], valid: _Valid) -> tuple[_Codes, list[int]]: ...
def of_offsets(offsets: NDArray[Any], data: NDArray[np.uint8], valid: _Valid) -> tuple[_Codes, list[str]]: ...
def of_views(
    views: NDArray[np.uint64], buffers: Iterable[NDArray[np.uint8]], valid: _Valid
) -> tuple[_Codes, list[str]]: ...
def of_objects(cells: Iterable[Any]) -> tuple[_Codes, list[Any]]: ...
