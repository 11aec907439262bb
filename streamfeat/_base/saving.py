"""An estimator as the versioned content that files and pickles share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .. import _file_format
from .._file_format import StateError
from .migrations import Content, migrated

if TYPE_CHECKING:
    from .stateful import Stateful


class MissingCallables(StateError):
    """A file was saved with functions among its settings. `names` are those that must be handed back."""

    names: tuple[str, ...] = ()


def described(estimator: Stateful) -> Content:
    """The kind and settings, as a file holds them. A setting that is an estimator is described in turn."""
    kind, needed = estimator._kind(), sorted(estimator._callables())
    settings = {name: value for name, value in estimator._settings(kind).items() if name not in needed}
    nested = {name: described(settings[name]) for name in estimator._nested}
    return {"kind": kind.__name__, "settings": settings | nested, "callables": needed}


def pickled(estimator: Stateful) -> Content:
    return {
        "version": _file_format.VERSION,
        "settings": estimator._settings(),
        "state": estimator._snapshot(),
        "attributes": estimator._foreign_attributes(),
    }


def unpickle(estimator: Any, content: Content) -> None:
    with refusing("the pickle"):
        _file_format.check_version("the pickle", content["version"])
        content = migrated(content | {"kind": estimator._kind().__name__}, content["version"])
        estimator.__init__(**content["settings"])
        estimator._restore(content["state"])
        vars(estimator).update(content["attributes"])


@contextmanager
def refusing(source: str) -> Iterator[None]:
    """Report whatever is wrong with the content of a state as a `StateError`."""
    try:
        yield
    except StateError:
        raise
    except KeyError as error:
        raise StateError(f"{source} is inconsistent: it lacks {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise StateError(f"{source} is inconsistent: {error}") from error
