"""The warning that both selectors give when their labels are not categories."""

from __future__ import annotations

import warnings

_TRIAL_ROWS = 100


def warn_if_too_many(n_labels: int, n: float) -> bool:
    """Whether over 80% of the rows brought a new label. A feature then scores only its own entropy."""
    too_many = _TRIAL_ROWS <= n < n_labels / 0.8
    if too_many:
        warnings.warn(
            f"{n_labels:,} labels in {n:,.0f} rows are too many for the scores to mean much; labels are "
            "categories, so put a numeric target into bins",
            stacklevel=3,
        )
    return too_many
