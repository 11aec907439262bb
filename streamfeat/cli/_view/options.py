"""What is to be shown, and how. `--help` reads this, so it imports nothing heavy."""

from __future__ import annotations

from typing import Literal, NamedTuple

# In any language, a term that more than one document in ten holds is seldom what they are about.
UNLABELLED_MAX_DF = 0.1


class ViewOptions(NamedTuple):
    k: int | Literal["auto"] | None = None
    per_label: bool = False
    groups: bool = False
    format: str | None = None
    changes: bool = False
    follow: bool = False
    plot: str | None = None
    plot_ranks: str | None = None
    given: frozenset[str] = frozenset()  # the settings that were typed, as opposed to defaults
