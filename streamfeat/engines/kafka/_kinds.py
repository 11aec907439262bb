"""The kind of each feature of a table, on which all partitions must agree if they are to merge."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Hashable
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from ..._base.contract import Estimator, members
from ..._kernels.base import is_missing
from ..._records import Events, Reject
from ..._tabular.samples import is_number
from ._directory import settled
from ._messages import MALFORMED, check_savable

_USUAL = {float: True, int: True, str: False, bool: False}  # whether a value of the type is a number


class Kinds:
    """The starting counts, or else the first value that any worker meets, make a feature numeric or not."""

    def __init__(self, directory: Path, base: Estimator) -> None:
        self._folder = directory / "kinds"
        self._discrete = members(base)[0]._settings()["discrete"]
        self._is_numeric: dict[Hashable, bool] = {}
        for model in members(base):
            self._is_numeric |= model._kinds()

    def conform(self, events: Events, reject: Reject) -> Events:
        """The events as a partition may learn them, even one that has yet to meet their features."""
        if self._are_usual(events.X):
            return events
        rows, is_sound = list(events.X), np.ones(len(events), bool)
        for i, (row, label) in enumerate(zip(rows, events.y or (), strict=True)):
            try:
                if not (self._are_usual([row]) or is_missing(label)):
                    rows[i] = {name: self._cell(name, value) for name, value in row.items()}
            except MALFORMED as error:
                is_sound[i] = False
                reject(int(events.rows[i]), error)
        return dataclasses.replace(events, X=rows)[is_sound]

    def _are_usual(self, rows: list[dict[Hashable, Any]]) -> bool:
        """Whether each cell is `None`, or a plain value of its feature's known kind."""
        types = map(type, chain.from_iterable(map(dict.values, rows)))
        pairs = set(zip(chain.from_iterable(rows), types, strict=True))
        return all(
            kind is NoneType or _USUAL.get(kind, ...) is self._is_numeric.get(name) for name, kind in pairs
        )

    def _cell(self, name: Hashable, value: Any) -> Any:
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
        return self._discrete is True or (isinstance(self._discrete, tuple) and name in self._discrete)
