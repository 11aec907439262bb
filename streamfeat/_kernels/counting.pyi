from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Codes: TypeAlias = NDArray[np.int32]

def histogram(
    numbers: _Floats, labels: _Codes, weights: _Floats | None, n_labels: int, most: int
) -> tuple[int, NDArray[np.uint64], _Floats, int]: ...
def positions(numbers: _Floats) -> NDArray[np.uint64]: ...
def cells(
    codes: _Codes, labels: _Codes, weights: _Floats | None, n_codes: int, n_labels: int
) -> tuple[NDArray[np.intp], _Floats, _Floats]: ...
