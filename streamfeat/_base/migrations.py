"""From the content that an earlier release saved to today's, one format version at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _file_format
from . import table_migration

Content = dict[str, Any]  # an estimator's `kind`, `settings` and `state`

# For a version and a kind, what turns its content into the next version's. Other kinds are the same in both.
STEPS: dict[tuple[int, str], Callable[[Content], Content]] = {
    (1, "FeatureSelector"): table_migration.from_version_1
}


def migrated(content: Content, version: int) -> Content:
    """A step gets content that nothing has checked yet, and what it returns is checked like any other."""
    for old in range(version, _file_format.VERSION):
        if step := STEPS.get((old, content["kind"])):
            content = step(content)
    return content
