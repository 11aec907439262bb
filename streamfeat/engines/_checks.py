"""Which estimators the engines take."""

from __future__ import annotations

from collections.abc import Hashable

from .._base.contract import Estimator, as_estimator


def mergeable(candidate: object, label: Hashable) -> Estimator:
    """The estimator, unless its partitions could not be learned apart and then merged."""
    estimator = as_estimator(candidate)
    kind, traits = type(estimator).__name__, estimator._traits
    if traits.fixed is not None:
        raise ValueError(f"a {kind} learns nothing; spread the selector, and freeze the result")
    # Even an obstacle that may not apply: the data would decide that, after the work is done.
    if traits.merge_obstacle is not None:
        raise traits.merge_obstacle
    if traits.needs_label and label is None:
        raise ValueError(f"{kind} learns from labels: name their field with label=")
    if label is not None and not traits.needs_label:
        raise ValueError(f"{kind} takes no label, got label={label!r}; use TermSelector or leave it out")
    return estimator
