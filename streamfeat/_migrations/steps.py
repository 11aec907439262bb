"""From the content that an earlier release saved to today's, one format version at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _file_format
from .._base.state_checks import State
from . import adapter, table_v1, table_v2, terms_v2

Settings = dict[str, Any]
Content = dict[str, Any]  # an estimator's `kind`, `settings` and `state`


class Step(NamedTuple):
    """It gets content that nothing has checked yet, and what it returns is checked like any other."""

    settings: Callable[[Settings], Settings] = lambda settings: settings
    state: Callable[[State, Settings], State] = lambda state, new_settings: state


# For a version and a kind, what turns its content into the next version's. Other kinds are the same in both.
def _without_default_limit(settings: dict[str, Any]) -> dict[str, Any]:
    """`PerKey` used to drop keys past 10,000 unasked."""
    return settings | {"max_keys": None} if settings.get("max_keys") == 10_000 else settings


STEPS: dict[tuple[int, str], Step] = {
    (1, "FeatureSelector"): Step(table_v1.settings, table_v1.state),
    (2, "FeatureSelector"): Step(table_v2.settings, table_v2.state),
    (2, "TermSelector"): Step(state=terms_v2.state),
    (2, "PerKey"): Step(settings=_without_default_limit),
    (2, "SklearnTransformer"): Step(state=adapter.state),
}


def migrated(content: Content, version: int) -> Content:
    for old in range(version, _file_format.VERSION):
        step = STEPS.get((old, content["kind"]), Step())
        settings = step.settings(content["settings"])
        content = content | {"settings": settings, "state": step.state(content["state"], settings)}
        if content["kind"] == "PerKey":
            content = _each_key(content, old)
    return content


def _each_key(content: Content, version: int) -> Content:
    """A file describes the inner estimator. A pickle holds it as an object, which has migrated itself."""
    inner, state = content["settings"]["estimator"], content["state"]
    if isinstance(inner, dict):
        step = STEPS.get((version, inner["kind"]), Step())
        settings = step.settings(inner["settings"])
        inner = inner | {"settings": settings}
    else:
        step, settings = STEPS.get((version, inner._kind().__name__), Step()), inner._settings(inner._kind())
    return content | {
        "settings": content["settings"] | {"estimator": inner},
        "state": state | {"states": [step.state(one, settings) for one in state["states"]]},
    }
