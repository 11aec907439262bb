"""scikit-learn's `y` and `sample_weight` in the forms that `learn_many` takes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .._base import batches
from .._base.contract import Estimator
from .._base.traits import Traits
from ._inputs import NUMERIC, Matrix, frame_of, is_nested, is_sparse, realized


def read(estimator: Estimator, y: Any, sample_weight: Any, t: Any) -> dict[str, Any]:
    """The arguments of `learn_many` that come with `X`."""
    arguments = {"w": _weights(sample_weight), "t": t}
    if not estimator._traits.needs_label:
        return arguments
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    return arguments | {"y": _labels(y, estimator._traits)}


def refuse_nothing(data: Any, lesson: dict[str, Any]) -> None:
    """scikit-learn has `fit` refuse these two. A stream may well bring them to `partial_fit`."""
    if isinstance(data, Matrix) and not data.cells.shape[0]:
        raise ValueError(f"X has no rows to fit on: its shape is {data.cells.shape}")
    w = list(batches.column("sample_weight", lesson["w"])) if isinstance(lesson["w"], Iterable) else []
    if w and all(weight == 0 for weight in w):
        raise ValueError("every sample_weight is zero, which leaves no rows to fit on")


def _weights(sample_weight: Any) -> Any:
    w = list(sample_weight) if isinstance(sample_weight, Iterator) else realized(sample_weight)
    if isinstance(w, np.ndarray) and w.ndim > 1:
        raise ValueError(f"sample_weight must hold one number a row, but has the shape {w.shape}")
    return w


def _labels(y: Any, traits: Traits) -> Any:
    """One label a row or, where a row may have several, one collection of them."""
    several = traits.target == "categories"
    if (frame := frame_of(y)) is not None:
        if several and all(dtype.is_numeric() or dtype.is_boolean() for dtype in frame.schema.values()):
            return _indicated(frame.to_numpy().astype(float), frame.columns)
        return frame[:, 0].to_native() if frame.shape[1] == 1 else _refuse_columns(frame.shape)
    y = realized(y)
    if several:
        return _indicated(y, range(np.shape(y)[1])) if _is_indicator(y) else y
    if is_nested(y, list | np.ndarray) and all(np.shape(row) == (1,) for row in y):
        return [row[0] for row in y]
    if is_sparse(y) or (isinstance(y, np.ndarray) and y.ndim > 1):
        return y[:, 0] if y.shape[1:] == (1,) and not is_sparse(y) else _refuse_columns(y.shape)
    return y


def _is_indicator(y: Any) -> bool:
    """Read as labels, equal rows of zeros and ones would repeat one, or give all rows the same two."""
    if is_sparse(y) or (isinstance(y, np.ndarray) and y.dtype.kind in NUMERIC):
        return bool(y.ndim == 2)
    return (
        is_nested(y, list | np.ndarray)
        and len(y[0]) > 1
        and all(isinstance(row, list | np.ndarray) and len(row) == len(y[0]) for row in y)
        and all(cell in (0, 1) for row in y for cell in row)
    )


def _indicated(y: Any, names: Sequence[Hashable]) -> list[list[Hashable]]:
    marks = sparse.csr_matrix(y, copy=True)
    marks.eliminate_zeros()
    if (others := marks.data[marks.data != 1]).size:
        raise ValueError(f"y as a matrix marks each row's labels with 0 and 1, but holds {others[0]}")
    return [list(row) for row in Matrix(marks, names).rows()]


def _refuse_columns(shape: tuple[int, ...]) -> Any:
    raise ValueError(
        f"y must hold one label a row, but has the shape {shape}; "
        "TermSelector(multilabel=True) takes several labels a row"
    )
