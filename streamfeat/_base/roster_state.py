"""The roster of an estimator's keys: a new one, and its saved state."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable

import numpy as np

from .._file_format import Keys
from .._kernels.base import Clock, is_missing
from .._kernels.per_key import Roster
from . import forgetting
from .errors import SettingError, SettingTypeError
from .state_checks import State, checked_array, require
from .stateful import Stateful

_SAMPLED = 64  # how many keys `bytes_held` looks at


def checked_by(by: object, on: Hashable) -> Hashable:
    if by is None or not isinstance(by, Hashable) or callable(by):
        raise SettingTypeError("{by} must be the name of a field, got {!r}", by)
    if by == on:
        raise SettingError("{by} and {on} both name the field {!r}; the key must be another", by)
    return by


def blank(estimator: Stateful, max_keys: int | None, window: float = 0) -> Roster:
    """Spans that count documents are each key's own, so the shared clock has only those of event time.

    A key is dropped after the estimator's window without events, or else after `window` microseconds.

    """
    traits = estimator._traits
    window = forgetting.length(traits.window) if traits.needs_time and traits.window else window
    clock = Clock(window=window, half_life=0, read=forgetting.microseconds if traits.needs_time else None)
    clock.span = round(traits.span * 1e6) or math.inf
    return Roster(estimator, clock=clock, max_keys=min(max_keys or 0, sys.maxsize))


def bytes_held(roster: Roster) -> int:
    members = list(roster.members.values())
    sample = members[:: len(members) // _SAMPLED + 1]
    return len(members) * sum(4000 + int(m.model._bytes_held()) for m in sample) // max(len(sample), 1)


def snapshot(roster: Roster) -> State:
    members = roster.oldest_first()
    return {
        "now": roster.clock.now,
        "n_dropped": roster.n_dropped,
        "n_late": roster.clock.late,
        "keys": Keys(member.key for member in members),
        "seen": np.array([member.time for member in members], np.float64),
        "states": [member.model._snapshot() for member in members],
    }


def restore(roster: Roster, state: State, estimator: Stateful) -> None:
    """Fill an empty roster with clones of `estimator`."""
    now, keys = state["now"], state["keys"]
    limit = 1e18 if estimator._traits.needs_time else 0
    require(type(now) is float and (now == roster.clock.now or abs(now) <= limit), "the time is out of range")
    for name in ("n_dropped", "n_late"):
        require(type(state[name]) is int and 0 <= state[name] < 2**63, f"{name} is not a count")
    require(isinstance(keys, list) and len(set(keys)) == len(keys), "the keys are not distinct")
    require(not any(map(is_missing, keys)), "a key is missing")
    seen = checked_array(state, "seen", np.float64, len(keys), -limit, limit).tolist()
    for key, time, inner in zip(keys, seen, state["states"], strict=True):
        model = estimator._blank_clone()
        model._restore(inner)
        roster.enter(key, model, time)
    roster.n_dropped = state["n_dropped"]
    roster.advance(max([now, *seen]), state["n_late"])
