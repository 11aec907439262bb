"""A roster as saved state."""

from __future__ import annotations

import numpy as np

from .._file_format import Keys
from .._kernels.base import is_missing
from .._kernels.per_key import Roster
from .state_checks import State, checked_array, require
from .stateful import Stateful


def snapshot(roster: Roster) -> State:
    members = roster.oldest_first()
    return {
        "now": roster.now,
        "n_dropped": roster.n_dropped,
        "n_late": roster.n_late,
        "keys": Keys(member.key for member in members),
        "seen": np.array([member.time for member in members], np.float64),
        "states": [member.model._snapshot() for member in members],
    }


def restore(roster: Roster, state: State, estimator: Stateful) -> None:
    """Fill an empty roster with clones of `estimator`."""
    now, keys = state["now"], state["keys"]
    limit = 1e18 if estimator._traits.needs_time else 0
    require(type(now) is float and (now == roster.now or abs(now) <= limit), "the time is out of range")
    for name in ("n_dropped", "n_late"):
        require(type(state[name]) is int and state[name] >= 0, f"{name} is not a count")
    require(isinstance(keys, list) and len(set(keys)) == len(keys), "the keys are not distinct")
    require(not any(map(is_missing, keys)), "a key is missing")
    seen = checked_array(state, "seen", np.float64, len(keys), -limit, limit).tolist()
    for key, time, inner in zip(keys, seen, state["states"], strict=True):
        model = estimator._blank_clone()
        model._restore(inner)
        roster.enter(key, model, time)
    roster.now = max([now, *seen])
    roster.n_dropped, roster.n_late = state["n_dropped"], state["n_late"]
    roster.drop()
