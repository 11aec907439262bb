"""scikit-learn's `X` in the forms that `learn_many` takes."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array

from .._base import batches
from .._base.traits import Traits
from .._tabular import frames

NUMERIC = "biuf"  # numpy's kinds of real number


class Matrix(NamedTuple):
    """Cells that come without names, and the feature that each of their columns stands for."""

    cells: Any  # a two-dimensional array, or a CSR matrix whose zeros are absent
    features: Sequence[Hashable]

    def rows(self) -> list[batches.Row]:
        if not is_sparse(self.cells):
            return [dict(zip(self.features, row, strict=True)) for row in self.cells.tolist()]
        features = [self.features[position] for position in self.cells.indices.tolist()]
        values, spans = self.cells.data.tolist(), itertools.pairwise(self.cells.indptr.tolist())
        return [dict(zip(features[a:b], values[a:b], strict=True)) for a, b in spans]


def is_sparse(data: Any) -> bool:
    """Unlike scipy's, this leaves type checkers their view of `data`."""
    return sparse.issparse(data)


def takes_matrices(traits: Traits) -> bool:
    """Whether bare cells can make a row: they hold no word order, and no field of a given name."""
    return not traits.needs_order and traits.on is None and traits.by is None


def frame_of(data: Any) -> Any:
    """`data` as a narwhals data frame, or `None` if it is not one."""
    import narwhals.stable.v2 as nw

    frame = batches.native(data)
    return frame if isinstance(frame, nw.DataFrame) else None


def read(X: Any, traits: Traits) -> Any:
    """A `Matrix` whose features are its positions, or else `X` as the estimator takes it."""
    if (frame := frame_of(X)) is not None:
        if traits.buckets and takes_matrices(traits) and list(frame.columns) == list(range(frame.shape[1])):
            return matrix(frame.to_numpy(), traits)  # its columns have no names that could be hashed
        return frame[:, 0].to_native() if _is_lone_text(frame, traits) else X
    X = realized(X)
    if traits.takes == "rows" and is_nested(X, list | tuple | np.ndarray):
        X = np.array(X, object)
    elif traits.takes == "text" and _holds_counts(X, traits):
        X = np.array(X, float)
    if is_sparse(X):
        return matrix(X, traits)
    if not isinstance(X, np.ndarray):
        return X
    if X.ndim == 2 and (traits.takes == "rows" or X.dtype.kind in NUMERIC + "c"):
        return matrix(X, traits)
    if X.ndim == 1 and X.dtype.kind in NUMERIC and not np.isnan(X).all():  # NaN is a missing document
        check_array(X, ensure_all_finite=False)  # says how to reshape
    # A column of texts comes from ColumnTransformer or SimpleImputer.
    return X[:, 0] if X.shape[1:] == (1,) else X


def matrix(cells: Any, traits: Traits) -> Matrix:
    cells = check_array(
        cells,
        accept_sparse="csr",
        dtype=None,
        copy=is_sparse(cells),
        ensure_all_finite=traits.takes == "text",
        ensure_min_samples=0,
    )
    if is_sparse(cells):
        cells.sum_duplicates()
        cells.eliminate_zeros()
    if traits.takes == "text" and cells.dtype.kind in NUMERIC and (cells < 0).sum():
        raise ValueError(
            "Negative values in data passed to a text estimator, which reads a matrix as counts of terms; "
            "FeatureSelector takes any numbers"
        )
    return Matrix(cells, features(cells.shape[1], traits))


def features(width: int, traits: Traits) -> Sequence[Hashable]:
    """What the columns of a matrix stand for: their positions, or names if they are to be hashed."""
    return unnamed(width) if traits.buckets else range(width)


def unnamed(width: int) -> list[str]:
    """What scikit-learn calls the columns of a matrix."""
    return [f"x{position}" for position in range(width)]


def batch(data: Any, traits: Traits) -> Any:
    """What `read` gave, as `learn_many` takes it."""
    if not isinstance(data, Matrix):
        return data
    by_column = traits.takes == "rows" and isinstance(data.features, range) and not is_sparse(data.cells)
    return frames.Matrix(data.cells) if by_column else data.rows()


def realized(data: Any) -> Any:
    """scikit-learn takes any object that can turn into an array."""
    return (
        np.asarray(data)
        if hasattr(data, "__array__") and not isinstance(data, Iterable | np.generic)
        else data
    )


def is_nested(data: Any, row_type: Any) -> bool:
    return isinstance(data, list | tuple) and len(data) > 0 and isinstance(data[0], row_type)


def _holds_counts(X: Any, traits: Traits) -> bool:
    """Whether equal rows hold only numbers that cannot be tokens. Integers can, unless they are hashed."""
    if not (is_nested(X, list) or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == object)):
        return False
    kind, width = (numbers.Real if traits.buckets else float), len(X[0]) if len(X) else 0
    return width > 0 and all(
        isinstance(row, list | np.ndarray)
        and len(row) == width
        and all(isinstance(cell, kind) and cell == cell for cell in row)
        for row in X
    )


def _is_lone_text(frame: Any, traits: Traits) -> bool:
    import narwhals.stable.v2 as nw

    wants_text = traits.takes == "text" and traits.on is None and traits.by is None
    return wants_text and frame.shape[1] == 1 and frame[:, 0].dtype == nw.String
