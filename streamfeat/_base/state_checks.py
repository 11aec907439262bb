"""Checks of saved state, which nobody has vouched for. Each raises `ValueError`."""

from __future__ import annotations

from typing import Any

import numpy as np

State = dict[str, Any]


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def checked_array(part: State, name: str, dtype: type, size: int | None, least: float, most: float) -> Any:
    values = part[name]
    require(
        isinstance(values, np.ndarray) and values.dtype == dtype and values.ndim == 1,
        f"{name!r} is not an array of {dtype.__name__}",
    )
    require(size in (None, len(values)), f"{name!r} has {len(values)} items where {size} belong")
    require(np.all((values >= least) & (values <= most)), f"{name!r} holds a value that is out of range")
    return values
