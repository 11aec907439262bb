import numpy as np
from numpy.typing import NDArray

ROW: np.dtype[np.void]

def whole_rows(data: bytes, delimiter: str, quote: str | None) -> NDArray[np.void]: ...
