"""Labels and keys as they stand in a file."""

from __future__ import annotations

import ast
import contextlib
import csv
import json
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from .._messages import listed, note, quoted
from .._read.names import folded
from .values import plain

REACH_IN = "; reach into an object with a dotted name, or have pandas write orient='records'"

_MOST = 20_000  # under a window, labels may come and go for ever
_WHOLE = re.compile(r"^(-?\d+)\.0+$")  # as pandas writes the integers of a column that has a gap


def category(text: str) -> str:
    """Padding and the way an accent is stored make no other category."""
    return unicodedata.normalize("NFC", text.strip())


def report_alike(values: Iterable[Hashable], what: str, where: str = "") -> None:
    """Name the first few values that differ only in case, or as 1 and 1.0 do."""
    groups: dict[str, list[Hashable]] = {}
    for value in values:
        groups.setdefault(_WHOLE.sub(r"\1", folded(str(value))).rstrip("."), []).append(value)
    if alike := next((group for group in groups.values() if len(group) > 1), None):
        note(f"the {what} {listed(alike)}{where} look alike but are counted apart")


class Labels:
    """Reads one column. The 1 of a JSON file and the "1" of a CSV file are one label, as it first came.

    Python holds true, 1 and 1.0 to be equal, so of those the later ones become their text.

    """

    def __init__(self, known: Iterable[Hashable], noun: str = "label") -> None:
        self._by_text = {str(label): label for label in known}
        self._by_value = {label: label for label in self._by_text.values() if not isinstance(label, str)}
        self._noun = noun

    def __contains__(self, text: str) -> bool:
        return text in self._by_text

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._by_text.values())

    def agree_with(self, labels: Iterable[Hashable]) -> bool:
        """Whether each would be read as itself."""
        held = ((label, self._by_text.get(str(label), self._by_value.get(label, label))) for label in labels)
        return all(repr(label) == repr(known) for label, known in held)

    def read(self, value: Any) -> Hashable:
        """The label, `None` if there is none, or `ValueError`."""
        if type(value) is str and value and value in self._by_text:
            return self._by_text[value]
        value = plain(value)
        if isinstance(value, str):
            value = category(value)
        elif isinstance(value, list | dict):
            way_out = REACH_IN if isinstance(value, dict) else ""
            if self._noun == "label" and isinstance(value, list):
                way_out = "; terms takes several with --multilabel"
            raise ValueError(f"a {self._noun} is one value, got {quoted(value)}{way_out}")
        if value is None or value == "" or value != value:
            return None
        if len(self._by_text) > _MOST:
            self._by_text.clear()
            self._by_value.clear()
        if (text := str(value)) not in self._by_text and not isinstance(value, str):
            is_first = str(self._by_value.setdefault(value, value)) == text
            value = value if is_first else text.lower()
        return self._by_text.setdefault(str(value), value)

    def read_key(self, names: Iterable[str], values: Iterable[Any]) -> Hashable:
        """The key in one or more columns, or `ValueError`. Several are joined as `api/eu`."""
        parts = []
        for name, value in zip(names, values, strict=True):
            parts.append(part := self.read(value))
            if part is None:
                raise ValueError(f"the key in {quoted(name)} is missing")
        if len(parts) == 1:
            return parts[0]
        # So that no two keys join alike.
        escaped = [str(part).replace("\\", "\\\\").replace("/", "\\/") for part in parts[:-1]]
        return "/".join([*escaped, str(parts[-1])])

    def read_several(self, value: Any, separator: str) -> list[Hashable]:
        """The labels of a list, of an object of label → bool, or of a cell with a list or separators."""
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = _list_in(value.strip())
        elif isinstance(value, str) and value.lstrip().startswith("{") and value.rstrip().endswith("}"):
            value = _in_braces(value.strip())
        if isinstance(value, dict) and all(flag in (True, False) for flag in value.values()):
            value = [label for label, flag in value.items() if flag]
        if not isinstance(value, list):
            if not separator and self.read(value) is not None:
                raise ValueError(
                    f"{quoted(value)} is not a list of labels; to split a cell, pass a separator, as in "
                    "--multilabel ';'"
                )
            value = value.split(separator) if separator and isinstance(value, str) else [value]
        return [label for label in dict.fromkeys(map(self.read, value)) if label is not None]

    def report(self) -> None:
        report_alike(self, f"{self._noun}s")


def _list_in(cell: str) -> Any:
    """The list that a cell holds as JSON, or as pandas writes it; else the cell."""
    for parse in (json.loads, ast.literal_eval) if "' '" not in cell else (json.loads,):
        try:
            if isinstance(found := parse(cell), list):
                return found
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    if cell.endswith("]") and cell[1:2] in "'\"":
        raise ValueError(f"{quoted(cell)} is not a JSON list of labels")
    return cell


def _in_braces(cell: str) -> Any:
    """The JSON object, Python set or PostgreSQL array that a cell holds."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    if cell.startswith("{'"):
        return _list_in(f"[{cell[1:-1]}]")
    try:
        return next(csv.reader([cell[1:-1]], escapechar="\\", strict=True))
    except csv.Error:
        raise ValueError(f"{quoted(cell)} is not a list of labels") from None
