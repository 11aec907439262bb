"""The counts of a Dask partition: how they travel between workers, and how they add up."""

from __future__ import annotations

import dataclasses
from typing import Any, cast

from dask.delayed import delayed
from dask.sizeof import sizeof

from .._base.stateful import Stateful

# A wider tree copies less in all, but leaves more to the last task, which runs alone.
_FAN_IN = 4


@dataclasses.dataclass
class Part:
    """Records from the far future are counted apart, since only the whole shows whether they are strays."""

    near: Any
    far: Any = None
    n_far: int = 0
    first_far: str = ""  # that record, quoted


def total(parts: list[Any]) -> Part:
    """The sum of delayed parts, computed as a tree. Each is in a list, as a bag's partitions are."""
    while len(parts) > 1:
        parts = [delayed(_merged)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return cast(Part, parts[0].compute()[0])


def _merged(*parts: list[Part]) -> list[Part]:
    # Dask may hand the same inputs to a second run of this task, so they must not change.
    merged = Part(parts[0][0].near.clone())
    for (part,) in parts:
        absorb(merged.near, part.near)
        if part.n_far:
            if not merged.n_far:
                merged.far, merged.first_far = part.far.clone(), part.first_far
            absorb(merged.far, part.far)
            merged.n_far += part.n_far
    return [merged]


def absorb(estimator: Stateful, clone: Stateful) -> None:
    """Merge a clone that has been on a worker. A function's copy need not compare equal to it any more."""
    if estimator._callables():
        estimator._merge(clone)
    else:
        estimator.merge(clone)


# Without a size, the scheduler would take counts to be free to move and to keep.
cast(Any, sizeof).register(Stateful, lambda estimator: estimator._bytes_held())
cast(Any, sizeof).register(Part, lambda part: cast(Any, sizeof)([part.near, part.far]))
