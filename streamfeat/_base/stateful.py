"""What every estimator and statistic shares: settings, copies, merging and saving."""

from __future__ import annotations

import abc
import copy
import functools
import math
import os
from typing import Any, ClassVar, Self

from river import base

from .. import _file_format
from . import parameters, saving
from .errors import Setting, SettingError
from .learner import ByLearnOne, Learner
from .state_checks import State as State
from .traits import Traits


class Stateful(base.Base, metaclass=abc.ABCMeta):
    """A subclass stores each checked constructor argument once, under its own name."""

    _nested: ClassVar[tuple[str, ...]] = ()  # the settings that are estimators themselves

    @property
    @abc.abstractmethod
    def _traits(self) -> Traits:
        """What follows from the class and its settings, whatever has been learned."""

    @abc.abstractmethod
    def _snapshot(self) -> State:
        """A consistent copy of all that was learned, in the types that `_file_format.write` takes."""

    @abc.abstractmethod
    def _restore(self, state: State) -> None:
        """Fill a new estimator from an untrusted snapshot; raise `ValueError` if it is inconsistent."""

    def _merge(self, other: Self) -> None:
        """Add an estimator with the same settings, which may be this one, unless the traits rule it out."""
        raise NotImplementedError

    def _configure(self) -> None:
        """Take note that a mutable setting has changed."""

    def _blank_clone(self) -> Self:
        """`clone()`, for a caller that makes thousands."""
        return self.clone()

    def _event_learner(self) -> Learner:
        """What does a transformer's `learn_one` by the shortest way."""
        return ByLearnOne(self)

    def _now(self) -> float:
        """Event time in epoch seconds; −inf before the first event, or without such a clock."""
        return -math.inf

    def _bytes_held(self) -> int:
        """Roughly the memory in use. It may be asked often, so a large estimator should answer in O(1)."""
        return int(self._raw_memory_usage)

    def _check(self) -> None:
        """Verify the invariants: at least those that loading does."""
        self.clone(include_attributes=True)

    def merge(self, other: Self) -> None:
        """Add what `other` has learned to this estimator, leaving `other` as it is.

        Raises `ValueError` if their settings differ, or are of a kind that cannot merge.

        """
        if not isinstance(other, Stateful):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        if type(other) is not type(self):
            raise ValueError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        if differences := [
            SettingError("{} is {!r} here and {!r} there", Setting(name), mine, theirs)
            for name, mine, theirs in self._differences(other)
        ]:
            listed = "; ".join(["{}"] * len(differences))
            raise SettingError(f"cannot merge estimators with different settings: {listed}", *differences)
        traits = self._traits
        if traits.merge_obstacle is not None and not traits.merges_sometimes:
            raise traits.merge_obstacle
        self._merge(other)

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        """Each setting in which another estimator of this class differs: its name, ours and theirs."""
        settings = (
            (name, getattr(self, name), getattr(other, name)) for name in parameters.all_names(type(self))
        )
        return [setting for setting in settings if not _same_setting(*setting)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the settings and counts to one file, atomically. `streamfeat.load` opens it."""
        self._save(path, None)

    def _save(self, path: str | os.PathLike[str], progress: Any) -> None:
        """Also keep, in the same write, how far the caller has got; see `storage.load_with_progress`."""
        _file_format.write(path, self._described() | {"state": self._snapshot(), "progress": progress})

    def _described(self) -> saving.Content:
        """The kind and settings, as a file holds them. A nested estimator is described in turn."""
        kind, needed = self._kind(), sorted(self._callables())
        settings = {name: value for name, value in self._settings(kind).items() if name not in needed}
        nested = {name: settings[name]._described() for name in self._nested}
        return {"kind": kind.__name__, "settings": settings | nested, "callables": needed}

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """An estimator with the same settings; with `include_attributes`, also the same counts."""
        # Unlike river's, this shares callables: a bound method such as jieba.lcut cannot be deep-copied.
        if include_attributes:
            twin = self.clone()
            twin._restore(self._snapshot())
            vars(twin).update(copy.deepcopy(self._foreign_attributes()))
            twin.mutate(new_params or {})
            return twin
        settings = self._settings() | (new_params or {})
        for name in self._nested:  # river gives one as its new parameters, or as its class and parameters
            match settings[name]:
                case dict(params):
                    settings[name] = getattr(self, name).clone(params)
                case (type() as kind, dict(params)):
                    settings[name] = kind(**params)
        return type(self)(**settings)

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
        if name in parameters.all_names(type(self)) and name in vars(self):
            self.mutate({name: value})
        else:
            super().__setattr__(name, value)

    def _settings(self, cls: type | None = None) -> dict[str, Any]:
        """The arguments with which `cls`, by default this estimator's own class, makes one like it."""
        if cls is not None:
            return {name: getattr(self, name) for name in parameters.own_names(cls)}
        cls, settings = type(self), self._settings(type(self))
        if inherited := parameters.inherited(cls):
            # A subclass may fix some of what it passes on, so only what it would not set itself is given.
            settings |= {p.name: getattr(self, p.name) for p in inherited if p.default is p.empty}
            plain = cls(**settings)
            settings |= {name: ours for name, ours, _ in Stateful._differences(self, plain)}
        return settings

    def _callables(self) -> dict[str, Any]:
        """The settings that are functions, which a file cannot hold, with those of nested estimators."""
        found = {name: value for name, value in self._settings(self._kind()).items() if callable(value)}
        for name in self._nested:
            found |= getattr(self, name)._callables()
        return found

    @classmethod
    @functools.cache
    def _kind(cls) -> type:
        """This class, or for a user's subclass the one of ours that it extends."""
        return next(kind for kind in cls.__mro__ if kind.__module__.startswith("streamfeat."))

    def _foreign_attributes(self) -> dict[str, Any]:
        """What a user's subclass has stored beside its settings."""
        kind = self._kind()
        if type(self) is kind:
            return {}
        known = {*vars(kind(**self._settings(kind))), *parameters.all_names(type(self))}
        return {name: value for name, value in vars(self).items() if name not in known}

    def __getstate__(self) -> saving.Content:
        return {
            "version": _file_format.VERSION,
            "settings": self._settings(),
            "state": self._snapshot(),
            "attributes": self._foreign_attributes(),
        }

    def __setstate__(self, state: saving.Content) -> None:
        with saving.opened("the pickle", state | {"kind": self._kind().__name__}) as content:
            taken = parameters.all_names(type(self))  # a subclass may lack a setting that came after it
            type(self).__init__(self, **{name: v for name, v in content["settings"].items() if name in taken})
            self._restore(content["state"])
            vars(self).update(content["attributes"])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone(include_attributes=True)


def _same_setting(name: str, a: Any, b: Any) -> bool:
    if isinstance(a, Stateful):
        return type(a) is type(b) and not a._differences(b)
    return parameters.are_same(name, a, b)
