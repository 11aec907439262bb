"""A batch's parts are matched by position, which pandas users expect to be by index."""

from __future__ import annotations

import sys
from typing import Any


def check_aligned(X: Any, **companions: Any) -> None:
    """Refuse a series that has the rows of `X` in another order, as after sorting one of them."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(X, pandas.DataFrame | pandas.Series):
        return
    for name, other in companions.items():
        if not isinstance(other, pandas.DataFrame | pandas.Series) or X.index.equals(other.index):
            continue
        if len(X) == len(other) and set(X.index) == set(other.index):
            raise ValueError(
                f"X and {name} have the same index labels in another order, but rows are matched by place; "
                f"pass {name}.loc[X.index] to match them by index, or {name}.to_numpy() to keep this order"
            )
