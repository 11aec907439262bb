"""Saved state: the versioned dictionary that files and pickles share, and the way back from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamfeat

from . import _file_format
from ._base.migrations import migrated
from ._file_format import VERSION, StateError

__all__ = ["StateError", "load"]

_KINDS = (
    "TFIDF",
    "HashingTFIDF",
    "Cooccurrence",
    "TermSelector",
    "FeatureSelector",
    "MutualInfo",
    "KNNMutualInfo",
)


def _save(path: str | os.PathLike[str], estimator: Any) -> None:
    kind = estimator._kind()
    settings = estimator._settings(kind)
    needed = sorted(name for name, value in settings.items() if callable(value))
    content = {
        "kind": kind.__name__,
        "settings": {name: value for name, value in settings.items() if name not in needed},
        "callables": needed,
        "state": estimator._snapshot(),
    }
    _file_format.write(path, content)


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
    for name, value in callables.items():
        if not callable(value):
            raise TypeError(f"{name} must be callable, got {value!r}")
    source = os.fspath(path)
    content = _file_format.read(source)
    with _refusing(source):
        content = migrated(content, content["version"])
        kind, needed = content["kind"], set(content["callables"])
        if kind not in _KINDS:
            raise StateError(f"{source} holds an unknown kind of estimator, {kind!r}")
        if missing := sorted(needed - callables.keys()):
            arguments = ", ".join(f"{name}=..." for name in missing)
            raise StateError(f"{source} was saved with a callable; pass it back: load(path, {arguments})")
        if unused := sorted(callables.keys() - needed):
            raise StateError(f"{source} was saved without a callable {' or '.join(unused)}; leave it out")
        estimator = getattr(streamfeat, kind)(**content["settings"], **callables)
        estimator._restore(content["state"])
    return estimator


def _pickled(estimator: Any) -> dict[str, Any]:
    return {
        "version": VERSION,
        "settings": estimator._settings(),
        "state": estimator._snapshot(),
        "attributes": estimator._foreign_attributes(),
    }


def _unpickle(estimator: Any, content: dict[str, Any]) -> None:
    with _refusing("the pickle"):
        _file_format.check_version("the pickle", content["version"])
        content = migrated(content | {"kind": estimator._kind().__name__}, content["version"])
        estimator.__init__(**content["settings"])
        estimator._restore(content["state"])
        vars(estimator).update(content["attributes"])


@contextmanager
def _refusing(source: str) -> Iterator[None]:
    """Report whatever is wrong with the content of a state as a `StateError`."""
    try:
        yield
    except StateError:
        raise
    except KeyError as error:
        raise StateError(f"{source} is inconsistent: it lacks {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise StateError(f"{source} is inconsistent: {error}") from error
