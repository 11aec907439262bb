"""Which feature each column of the output holds, and what it is called."""

from __future__ import annotations

import dataclasses
import itertools
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._base.contract import Estimator, members
from .._kernels.batch import MatrixColumns, column_order
from . import _encoding
from ._encoding import Category


class ColumnsChangedWarning(UserWarning):
    """Between two transforms, `partial_fit` has given a column to a new feature."""

    __module__ = "streamfeat.compat"


class OutputColumns(NamedTuple):
    features: Sequence[Hashable]  # all that a transform can give, in the estimator's order
    places: Sequence[int]  # the column of each
    width: int  # beyond the number of features where columns have been freed

    @classmethod
    def in_order(cls, features: Sequence[Hashable]) -> OutputColumns:
        return cls(features, range(len(features)), len(features))

    def updated(self, features: Sequence[Hashable]) -> OutputColumns:
        """Features that stay keep their columns. A new one takes a free column, or else one at the end."""
        if features == self.features:
            return self
        held = dict(zip(self.features, self.places, strict=True))
        taken = {held[feature] for feature in features if feature in held}
        free = (place for place in itertools.count() if place not in taken)
        places = [held[feature] if feature in held else next(free) for feature in features]
        return OutputColumns(features, places, max(self.width, len(features)))

    def arranged(self, matrix: Any) -> Any:
        """From a matrix with a column for each of `features` in turn to the output."""
        if self.places == range(self.width):
            return matrix
        parts = (matrix.data, np.asarray(self.places, int)[matrix.indices], matrix.indptr)
        return sparse.csr_matrix(parts, shape=(matrix.shape[0], self.width)).sorted_indices()

    def names(self, estimator: Estimator, inputs: Mapping[Hashable, Any]) -> list[str]:
        """Each column's name. `inputs` gives those of features that came without one."""
        held: Mapping[int, Hashable] = dict(zip(self.places, self.features, strict=True))
        if estimator._traits.buckets:
            # Each key of a PerKey may have another term in a bucket.
            buckets = held if estimator._traits.by is None else ()
            held = {bucket: term for bucket in buckets if (term := estimator.term(bucket)) is not None}
        return [_name(held[place], inputs) if place in held else f"#{place}" for place in range(self.width)]

    def saved(self) -> dict[str, Any]:
        """In built-in types alone. A category is a pair, and is told from a feature by its position."""
        features, categories = self.features, []
        if not isinstance(features, range):
            categories = [i for i, feature in enumerate(features) if isinstance(feature, Category)]
            features = [tuple(feature) if isinstance(feature, Category) else feature for feature in features]
        return {"features": features, "categories": categories, "places": self.places, "width": self.width}

    @classmethod
    def restored(cls, saved: dict[str, Any], estimator: Estimator) -> OutputColumns:
        features = saved["features"]
        if estimator._traits.takes == "rows":
            pairs = set(saved["categories"])
            features = [Category(*feature) if i in pairs else feature for i, feature in enumerate(features)]
        elif not estimator._traits.buckets:
            features = MatrixColumns(features)
        return cls(features, saved["places"], saved["width"])


@dataclasses.dataclass
class Watch:
    """Warns once, when a transform has a feature in a column that did not hold it in the last."""

    last: OutputColumns | None = None
    warned: bool = False

    def see(self, columns: OutputColumns) -> None:
        last, self.last = self.last, columns
        if self.warned or last is None or last is columns:
            return
        before = dict(zip(last.places, last.features, strict=True))
        for place, feature in zip(columns.places, columns.features, strict=True):
            if place not in before or before[place] != feature:
                self.warned = True
                was = f"{_name(before[place], {})!r:.60}" if place in before else "absent"
                warning = ColumnsChangedWarning(
                    f"new features have taken columns since the last transform: column {place} was {was} and "
                    f"is {_name(feature, {})!r:.60}. The others keep theirs, but a model must learn these "
                    "anew. For fixed columns, wrap a selector's freeze() or a HashingTFIDF; in a river "
                    "pipeline, models find features by name"
                )
                warnings.warn(warning, stacklevel=5)  # past scikit-learn's wrapper
                return


def chosen(estimator: Estimator) -> Sequence[Hashable]:
    """The features that a transform can give at this moment, sorted."""
    # A key that is not held is transformed by the blank estimator, so that one counts too.
    traits, models = estimator._traits, members(estimator)
    if traits.takes == "rows":
        return _encoding.columns(models)
    if len(models) == 1 or traits.buckets:
        return models[0]._matrix_columns()
    features = {feature for model in models for feature in model._matrix_columns()}
    return MatrixColumns(sorted(features, key=column_order))


def require_two_labels(estimator: Estimator) -> None:
    """Say why there is no column, if that is for want of labels."""
    traits = estimator._traits
    if not traits.needs_label or traits.by is not None:
        return
    if traits.target == "category" and len(estimator.labels) < 2:
        raise ValueError(f"a selector needs two labels to choose columns, but holds {estimator.labels}")
    if traits.target == "number" and estimator._selection() is None:
        raise ValueError("a selector needs two different values of y to choose columns, but y has not varied")


def _name(feature: Hashable, inputs: Mapping[Hashable, Any]) -> str:
    if isinstance(feature, Category):
        return f"{inputs.get(feature.feature, feature.feature)}={feature.value}"
    return str(inputs.get(feature, feature))
