"""Live streams on Kafka: one estimator for each partition, in a directory that workers share."""

from __future__ import annotations

import importlib
import warnings
from typing import TYPE_CHECKING, Any

from ._progress import Progress
from ._reader import progress, read

if TYPE_CHECKING:
    from ._sink import Sink
    from ._worker import run

__all__ = ["Progress", "Sink", "progress", "read", "run"]

# Reading a directory works without a Kafka client, so what needs one loads on first use.
_HOMES = {"Sink": "._sink", "run": "._worker"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            # Quix's dependencies warn of each other's deprecations, which no user can act on.
            with warnings.catch_warnings(record=True):
                return getattr(importlib.import_module(_HOMES[name], __name__), name)
        except ModuleNotFoundError as error:
            raise ImportError(
                "a Kafka worker needs streamfeat's extra 'kafka': pip install 'streamfeat[kafka]'"
            ) from error
