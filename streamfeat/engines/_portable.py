"""An estimator's functions, in a form that reaches a Dask worker and works there."""

from __future__ import annotations

import io
import pickle
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle

from .._base.contract import Estimator


def blank(estimator: Estimator) -> Estimator:
    """An empty clone that can be sent to a worker."""
    nested = {name: blank(getattr(estimator, name)) for name in estimator._nested}
    return estimator.clone(nested or {name: _Function(f) for name, f in estimator._callables().items()})


class _Function:
    """It is pickled once and unpickled only to be called, so a merge does not pay for a large tokenizer."""

    def __init__(self, function: Callable[..., Any] | None, packed: bytes = b"") -> None:
        self._function, self._packed = function, packed

    def __call__(self, text: str) -> Any:
        if self._function is None:
            self._function = pickle.loads(self._packed)
        return self._function(text)

    def __reduce__(self) -> tuple[Any, ...]:
        self._packed = self._packed or _packed(self._function)
        return _Function, (None, self._packed)


def _packed(function: Any) -> bytes:
    try:
        return _Pickler.dumps(function)
    except (TypeError, pickle.PicklingError):  # jieba.lcut is the method of an object that holds a lock
        if (name := _name_of(function)) is None:
            raise
        return _Pickler.dumps(_Imported(name))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # A bare object serves only to be recognised, as in NLTK's tokenizers, and a copy would not be.
        if type(value) is object and (name := _name_of(value)):
            return _Imported(name).__reduce__()
        return super().reducer_override(value)

    @classmethod
    def dumps(cls, value: Any) -> bytes:
        cls(file := io.BytesIO()).dump(value)
        return file.getvalue()


class _Imported:
    """Unpickles as whatever has this name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._name,)


def _name_of(value: Any) -> str | None:
    """`module:attribute`, if a module that a worker can import holds this very value; its own first."""
    for module in (getattr(value, "__module__", None), *sys.modules):
        if module not in (None, "__main__", "__mp_main__"):
            for name, held in list(getattr(sys.modules.get(module), "__dict__", {}).items()):
                if held is value:
                    return f"{module}:{name}"
    return None
