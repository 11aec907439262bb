"""An estimator's settings as scikit-learn's nested parameters."""

from __future__ import annotations

from typing import Any

from .._base.contract import Estimator


def flattened(estimator: Estimator) -> dict[str, Any]:
    """Each setting by name and, where one is an estimator itself, each of its own as `outer__inner`."""
    settings = estimator._settings()
    for outer in estimator._nested:
        settings |= {f"{outer}__{name}": value for name, value in flattened(settings[outer]).items()}
    return settings


def changed(estimator: Estimator, changes: dict[str, Any]) -> Estimator:
    """A clone with other settings. A name that it lacks goes to the estimator that it holds, if any."""
    settings = estimator._settings()
    own = {name: value for name, value in changes.items() if name in settings}
    others = {name: value for name, value in changes.items() if name not in settings}
    if others and not estimator._nested:
        raise ValueError(
            f"{type(estimator).__name__} has no parameter {min(others)!r}; it has {', '.join(settings)}"
        )
    if others:
        (outer,) = estimator._nested
        inner = {name.removeprefix(f"{outer}__"): value for name, value in others.items()}
        own[outer] = changed(own.get(outer, settings[outer]), inner)
    return estimator.clone(own)
