"""Labels as they stand in a file."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any

from .._messages import listed, note, quoted
from .records import folded

_MOST = 20_000  # under a window, labels may come and go for ever


def category(text: str) -> str:
    """Padding and the way an accent is stored make no other category."""
    return unicodedata.normalize("NFC", text.strip())


class Labels:
    """Reads one column. The 1 of a JSON file and the "1" of a CSV file are one label, as it first came."""

    def __init__(self, known: Iterable[Hashable]) -> None:
        self._by_text = {str(label): label for label in known}

    def read(self, value: Any) -> Hashable:
        """The label, `None` if there is none, or `ValueError`."""
        if isinstance(value, str):
            value = category(value)
        elif isinstance(value, list | dict):
            raise ValueError(f"a label is one value, got {quoted(value)}")
        if value is None or value == "" or value != value:
            return None
        if len(self._by_text) > _MOST:
            self._by_text.clear()
        return self._by_text.setdefault(str(value), value)

    def report(self) -> None:
        groups: dict[str, list[Hashable]] = {}
        for text, label in self._by_text.items():
            groups.setdefault(folded(text).rstrip("."), []).append(label)
        if alike := next((group for group in groups.values() if len(group) > 1), None):
            note(f"the labels {listed(alike)} look alike but are counted apart")
