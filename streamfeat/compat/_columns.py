"""What an estimator's columns are, what they are called, and whether they have changed."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from .._base.traits import Traits
from .._kernels.batch import MatrixColumns, column_order
from . import _tables
from ._tables import Category


class ColumnsChangedWarning(UserWarning):
    """`partial_fit` has changed what the columns mean, between two transforms."""

    __module__ = "streamfeat.compat"


def chosen(estimator: Any) -> Sequence[Hashable]:
    """The keys that a transform can give at this moment, in the order of their columns."""
    traits = estimator._traits
    # A key that is not held is transformed by the empty estimator, which has columns if it is frozen.
    models = (
        [estimator] if traits.by is None else [estimator.estimator, *(estimator[key] for key in estimator)]
    )
    if traits.takes == "rows":
        return _tables.columns(models)
    if len(models) == 1 or traits.buckets:
        return models[0]._matrix_columns()  # type: ignore[no-any-return]
    return MatrixColumns(
        sorted({key for model in models for key in model._matrix_columns()}, key=column_order)
    )


def of_keys(traits: Traits, keys: Iterable[Hashable]) -> Sequence[Hashable]:
    """Keys that are in order already, in the form that `chosen` gives."""
    if traits.buckets:
        return range(traits.buckets)
    return MatrixColumns(keys) if traits.takes == "text" else list(keys)


def require_two_labels(estimator: Any, columns: Sequence[Hashable]) -> None:
    traits = estimator._traits
    compares_labels = traits.needs_label and traits.target == "category" and traits.by is None
    if compares_labels and not columns and len(estimator.labels) < 2:
        raise ValueError(f"a selector needs two labels to choose columns, but holds {estimator.labels}")
    if traits.target == "number" and traits.by is None and not columns and estimator._selection() is None:
        raise ValueError("a selector needs two different values of y to choose columns, but y has not varied")


def names(estimator: Any, columns: Sequence[Hashable], inputs: Mapping[Hashable, Any]) -> list[str]:
    """Each column's name. `inputs` gives those of features that came without one."""
    if estimator._traits.buckets:
        # Each key of a PerKey may have another term in a bucket.
        terms = map(estimator.term, columns) if estimator._traits.by is None else [None] * len(columns)
        return [f"#{i}" if term is None else str(inputs.get(term, term)) for i, term in enumerate(terms)]
    return [_name(column, inputs) for column in columns]


def _name(column: Hashable, inputs: Mapping[Hashable, Any]) -> str:
    if isinstance(column, Category):
        return f"{inputs.get(column.feature, column.feature)}={column.value}"
    return str(inputs.get(column, column))


class Watch:
    """Compares each transform's columns with the first one's, and warns once when they differ."""

    def __init__(self) -> None:
        self._first: Sequence[Hashable] | None = None
        self._warned = False

    def see(self, columns: Sequence[Hashable]) -> None:
        if self._first is None:
            self._first = columns
        if self._warned or columns is self._first:
            return
        before, self._first = self._first, columns  # so that the next call need not compare them again
        if before != columns:
            self._warned = True
            warnings.warn(_changed(before, columns), stacklevel=5)  # past scikit-learn's wrapper


def _changed(before: Sequence[Hashable], after: Sequence[Hashable]) -> ColumnsChangedWarning:
    pairs = enumerate(itertools.zip_longest(before, after, fillvalue=...))
    position, pair = next((position, pair) for position, pair in pairs if pair[0] != pair[1])
    was, is_ = ("absent" if column is ... else f"{_name(column, {})!r:.60}" for column in pair)
    return ColumnsChangedWarning(
        f"the columns have changed meaning since the last transform: column {position} was {was} and is "
        f"{is_}, so a model that learned from the earlier ones will misread these. For fixed columns, wrap a "
        "selector's freeze() or a HashingTFIDF, or stop calling partial_fit; for a selection that keeps "
        "moving, use a river pipeline"
    )
