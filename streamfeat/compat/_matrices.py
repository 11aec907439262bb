"""Learning and transforming by the quickest way that each kind of estimator has."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from .._base import batches
from .._base.contract import Estimator
from .._base.traits import Traits
from . import _encoding, _inputs


def learn(estimator: Estimator, data: Any, lesson: dict[str, Any], n_jobs: Any) -> None:
    traits, n_threads = estimator._traits, batches.n_threads(n_jobs)
    threads = {"n_jobs": n_threads} if reads_batches(traits) else {}
    estimator.learn_many(_inputs.batch(data, traits), **lesson, **threads)


def transform(estimator: Estimator, data: Any, columns: Sequence[Hashable], n_jobs: Any) -> Any:
    traits, n_threads = estimator._traits, batches.n_threads(n_jobs)
    if traits.takes == "rows":
        return _encoding.matrix(estimator, data, columns)
    X = _inputs.batch(data, traits)
    if reads_batches(traits):
        return estimator._matrix(X, columns, n_threads)
    results = batches.transform_each(estimator.transform_one, estimator._rows(X))
    return batches.sparse_rows(results, columns)


def reads_batches(traits: Traits) -> bool:
    """Whether text goes to a matrix inside the kernels. With keys, each row goes to another estimator."""
    return traits.takes == "text" and traits.by is None
