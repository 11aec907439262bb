"""The warning that both selectors give when their labels are not categories."""

from __future__ import annotations

import warnings

from .errors import SettingWarning

_TRIAL_ROWS = 100


def warn_if_too_many(n_labels: int, n: float, *, has_target: bool = False, stacklevel: int = 3) -> bool:
    """Whether over 80% of the rows brought a new label. A feature then scores only its own entropy."""
    too_many = _TRIAL_ROWS <= n < n_labels / 0.8
    if too_many:
        way_out = (
            'pass {target}="number" for a numeric one, or put it' if has_target else "put a numeric target"
        )
        message = (
            "{:,} labels in {:,.0f} rows are too many for the scores to mean much; labels are categories, so "
        )
        warnings.warn(SettingWarning(f"{message}{way_out} into bins", n_labels, n), stacklevel=stacklevel)
    return too_many
