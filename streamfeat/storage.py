"""Opening saved state."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import streamfeat

from . import _file_format
from ._base.saving import Content, MissingCallables, opened
from ._base.stateful import Stateful
from ._file_format import StateError

__all__ = ["StateError", "load"]


def load(path: str | os.PathLike[str], **callables: Callable[..., Any]) -> Any:
    """Open an estimator that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path
        The file.
    callables
        Settings that were functions, which a file cannot hold: `load(path, tokenizer=jieba.lcut)`.

    Raises
    ------
    StateError
        If the file is damaged, foreign, from a newer release, or needs a callable that was not given.

    """
    return load_with_progress(path, callables)[0]


def load_with_progress(path: str | os.PathLike[str], callables: dict[str, Any]) -> tuple[Any, Any]:
    """The estimator, and how far whoever saved it had got, or `None`."""
    for name, value in callables.items():
        if not callable(value):
            raise TypeError(f"{name} must be callable, got {value!r}")
    source = os.fspath(path)
    with opened(source, _file_format.read(source)) as content:
        needed = set(content["callables"])
        if missing := sorted(needed - callables.keys()):
            arguments = ", ".join(f"{name}=..." for name in missing)
            error = MissingCallables(
                f"{source} was saved with a callable; pass it back: load(path, {arguments})"
            )
            error.names = tuple(missing)
            raise error
        if unused := sorted(callables.keys() - needed):
            raise StateError(f"{source} was saved without a callable {' or '.join(unused)}; leave it out")
        estimator = _blank(content, callables)
        estimator._restore(content["state"])
    return estimator, content.get("progress")


def _blank(content: Content, callables: dict[str, Any]) -> Any:
    """An empty estimator of the kind and settings that `Stateful._described` gave."""
    name = content["kind"]
    kind = getattr(streamfeat, name) if name in streamfeat._HOMES else None
    if not (isinstance(kind, type) and issubclass(kind, Stateful)):
        raise ValueError(f"it holds an unknown kind of estimator, {name!r}")
    settings = content["settings"]
    nested = {name: _blank(settings[name], callables) for name in kind._nested}
    return kind(**settings | nested, **({} if nested else callables))
