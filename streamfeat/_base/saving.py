"""Saved content on its way back in, from a file or a pickle."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import _file_format
from .._file_format import StateError

Content = dict[str, Any]  # a `version`, and an estimator's `kind`, `settings` and `state`


class MissingCallables(StateError):
    """A file was saved with functions among its settings. `names` are those that must be handed back."""

    names: tuple[str, ...] = ()


@contextmanager
def opened(source: str, content: Content) -> Iterator[Content]:
    """The content in today's format. Whatever turns out to be wrong with it is raised as a `StateError`."""
    with refusing(source):
        _file_format.check_version(source, content["version"])
        if content["version"] < _file_format.VERSION:
            from .._migrations.steps import migrated

            content = migrated(content, content["version"])
        yield content


@contextmanager
def refusing(source: str) -> Iterator[None]:
    try:
        yield
    except StateError:
        raise
    except KeyError as error:
        raise StateError(f"{source} is inconsistent: it lacks {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise StateError(f"{source} is inconsistent: {error}") from error
