"""What every estimator and statistic shares: settings, copies, merging and saving."""

from __future__ import annotations

import abc
import copy
import functools
import inspect
import os
import pickle
import types
from typing import Any, Self

from river import base

from .. import storage

State = dict[str, Any]


class Stateful(base.Base, metaclass=abc.ABCMeta):
    """A subclass stores each checked constructor argument once, under its own name."""

    @abc.abstractmethod
    def _snapshot(self) -> State:
        """A consistent copy of all that was learned, in the types that `_file_format.write` takes."""

    @abc.abstractmethod
    def _restore(self, state: State) -> None:
        """Fill a new estimator from an untrusted snapshot; raise `ValueError` if it is inconsistent."""

    @abc.abstractmethod
    def _merge(self, other: Self) -> None:
        """Add an estimator with the same settings, which may be this one."""

    def _configure(self) -> None:
        """Take note that a mutable setting has changed."""

    def merge(self, other: Self) -> None:
        """Add what `other` has learned to this estimator, leaving `other` as it is.

        Raises `ValueError` if their settings differ, or are of a kind that cannot merge.

        """
        if not isinstance(other, Stateful):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        if type(other) is not type(self):
            raise ValueError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        theirs = other._settings()
        if differences := [
            f"{name} is {mine!r} here and {theirs[name]!r} there"
            for name, mine in self._settings().items()
            if not _same_setting(name, mine, theirs[name])
        ]:
            raise ValueError(f"cannot merge estimators with different settings: {'; '.join(differences)}")
        self._merge(other)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the settings and counts to one file, atomically. `streamfeat.load` opens it."""
        storage._save(path, self)

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """An estimator with the same settings; with `include_attributes`, also the same counts."""
        # Unlike river's, this shares callables: a bound method such as jieba.lcut cannot be deep-copied.
        if include_attributes:
            twin = self.clone()
            twin._restore(self._snapshot())
            vars(twin).update(copy.deepcopy(self._foreign_attributes()))
            twin.mutate(new_params or {})
            return twin
        return type(self)(**self._settings() | (new_params or {}))

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change settings that affect scoring but not counting: all of those given, or none."""
        for name in new_attrs:
            if name not in self._mutable_attributes:
                allowed = ", ".join(sorted(self._mutable_attributes)) or "none"
                raise ValueError(
                    f"{name!r} is not a mutable attribute of {type(self).__name__} (mutable: {allowed})"
                )
        if new_attrs:
            checked = self.clone(new_attrs)
            vars(self).update({name: getattr(checked, name) for name in new_attrs})
            self._configure()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _setting_names(type(self)) and name in vars(self):
            self.mutate({name: value})
        else:
            super().__setattr__(name, value)

    def _settings(self, cls: type | None = None) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _setting_names(cls or type(self))}

    @classmethod
    def _kind(cls) -> type:
        """This class, or for a user's subclass the one of ours that it extends."""
        return next(kind for kind in cls.__mro__ if kind.__module__.startswith("streamfeat."))

    def _foreign_attributes(self) -> dict[str, Any]:
        """What a user's subclass has stored beside its settings."""
        kind = self._kind()
        if type(self) is kind:
            return {}
        known = {*vars(kind(**self._settings(kind))), *_setting_names(type(self))}
        return {name: value for name, value in vars(self).items() if name not in known}

    def __getstate__(self) -> dict[str, Any]:
        return storage._pickled(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        storage._unpickle(self, state)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone(include_attributes=True)


@functools.cache
def _setting_names(cls: type) -> tuple[str, ...]:
    parameters = inspect.signature(cls.__init__).parameters.values()  # type: ignore[misc]
    return tuple(p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))[1:]


def _same_setting(name: str, a: Any, b: Any) -> bool:
    """Equality under which the count 1 is not the share 1.0, and a callable equals its pickled copy."""
    if a == b:
        return bool(not name.endswith("_df") or a != 1 or type(a) is type(b))
    if isinstance(a, types.FunctionType) and isinstance(b, types.FunctionType):
        ours, theirs = (
            (f.__code__, f.__defaults__, f.__kwdefaults__, [c.cell_contents for c in f.__closure__ or ()])
            for f in (a, b)
        )
        return ours == theirs
    try:
        return callable(a) and pickle.dumps(a) == pickle.dumps(b)
    except (pickle.PicklingError, TypeError, AttributeError):
        return False
