"""An estimator's settings: which a class has, a user's subclass too, and when two are the same."""

from __future__ import annotations

import functools
import inspect
import pickle
import types
from typing import Any

from river import base

_Parameter = inspect.Parameter
_VARIADIC = (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)


def _parameters(cls: type) -> list[_Parameter]:
    return list(inspect.signature(cls.__init__).parameters.values())[1:]  # type: ignore[misc]


@functools.cache
def own_names(cls: type) -> tuple[str, ...]:
    return tuple(p.name for p in _parameters(cls) if p.kind not in _VARIADIC)


@functools.cache
def inherited(cls: type) -> tuple[_Parameter, ...]:
    """The parameters of its bases that a user's subclass takes through `**kwargs`."""
    found: dict[str, _Parameter] = {}
    for ancestor in (kind for kind in cls.__mro__ if issubclass(kind, base.Base)):
        parameters = _parameters(ancestor)
        found = {p.name: p for p in parameters if p.kind not in _VARIADIC} | found
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            break
    return tuple(p for name, p in found.items() if name not in own_names(cls))


@functools.cache
def all_names(cls: type) -> tuple[str, ...]:
    return (*own_names(cls), *(p.name for p in inherited(cls)))


def are_same(name: str, a: Any, b: Any) -> bool:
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
