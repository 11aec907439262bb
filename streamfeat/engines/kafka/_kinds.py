"""The kind of each feature of a table, on which all partitions must agree if they are to merge."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from ..._kernels.base import is_missing
from ..._tabular.samples import is_number
from .._records import Event
from ._directory import settled
from ._messages import check_savable

_USUAL = {float: True, int: True, str: False, bool: False}  # whether a value of the type is a number


class Kinds:
    """The starting counts, or else the first value that any worker meets, make a feature numeric or not."""

    def __init__(self, directory: Path, base: Any) -> None:
        self._folder = directory / "kinds"
        self._by = by = base._traits.by
        self._discrete = (base if by is None else base.estimator).discrete
        self._is_numeric: dict[Hashable, bool] = {}
        for model in [base] if by is None else [base[key] for key in base]:
            self._is_numeric |= model._kinds()

    def conform(self, event: Event) -> Event:
        """The event as a partition may learn it, even one that has yet to meet its features."""
        if is_missing(event.y):
            return event
        return event._replace(x={name: self._cell(name, value) for name, value in event.x.items()})

    def _cell(self, name: Hashable, value: Any) -> Any:
        if _USUAL.get(type(value), ...) is self._is_numeric.get(name):
            return value
        if is_missing(value):
            return None
        if self._is_declared(name):
            self._is_numeric[name] = False
        elif name not in self._is_numeric:
            path = self._folder / hashlib.sha256(ascii(name).encode()).hexdigest()[:32]
            self._is_numeric[name] = settled(path, "numeric" if is_number(value) else "counted") == "numeric"
        if self._is_numeric[name]:
            if not is_number(value):
                raise TypeError(
                    f"feature {name!r} must be a number, as its first value was; got {value!r:.60}"
                )
            return value
        check_savable(value)
        # In a tuple a number is as distinct as before, but a category even where it comes first.
        return (value,) if is_number(value) and not self._is_declared(name) else value

    def _is_declared(self, name: Hashable) -> bool:
        discrete = self._discrete
        return discrete is True or name == self._by or (isinstance(discrete, tuple) and name in discrete)
