"""The settings of `k="auto"`, which both selectors take. The rule itself is in the base kernel."""

from __future__ import annotations

from typing import Any, Literal

from . import checks
from .errors import SettingError, SettingTypeError

K = int | Literal["auto"]


def is_auto(k: object) -> bool:
    return isinstance(k, str) and k == "auto"


def check_k(k: Any, strategy: str) -> K:
    """A selector's `k`, given its checked `strategy`."""
    if not isinstance(k, str):
        return checks.integer("k", k, 1)
    if k != "auto":
        raise SettingTypeError("{k} must be an integer or 'auto', got {!r}", k)
    if strategy != "best":
        raise SettingError(
            "{k} 'auto' keeps every feature that is beyond chance, so {strategy} {!r} has nothing to choose; "
            "give {k} a number",
            strategy,
        )
    return "auto"


def check_rate(rate: Any) -> float:
    if checks.is_number(rate) and not 0 < rate < 1:
        raise SettingError("{false_discovery_rate} must lie above 0 and below 1, got {!r}", rate)
    return float(checks.amount("false_discovery_rate", rate))
