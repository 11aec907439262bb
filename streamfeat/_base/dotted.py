"""Dotted names, which reach into nested records. A key that is spelled just so always comes first."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

ABSENT: Any = object()

SCALARS = frozenset({str, float, int, bool, type(None)})
_LONGEST_PREFIX = 1000  # characters; each value within a nested record repeats them in its name


def find(record: Mapping[Any, Any], name: Hashable) -> Any:
    """The value that `name` leads to, or `ABSENT`. The keys on the way may hold dots themselves.

    >>> find({"pod": {"labels": {"k8s.io/app": "auth"}}}, "pod.labels.k8s.io/app")
    'auth'

    """
    if name in record:
        return record[name]
    if isinstance(name, str):
        dot = len(name)
        while (dot := name.rfind(".", 0, dot)) >= 0:
            inner = record.get(name[:dot])
            if isinstance(inner, Mapping) and (value := find(inner, name[dot + 1 :])) is not ABSENT:
                return value
    return ABSENT


def flattened(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """Each value that is not a record itself, under the name by which `find` gives it.

    >>> flattened({"status": 200, "client": {"os": "linux", "geo": {"city": "Oslo"}}})
    {'status': 200, 'client.os': 'linux', 'client.geo.city': 'Oslo'}

    """
    flat: dict[Any, Any] = {}
    try:
        _flatten(record, "", record, flat)
    except RecursionError:
        raise ValueError("the record is nested too deeply") from None
    return flat


def _flatten(part: Mapping[Any, Any], prefix: str, record: Mapping[Any, Any], flat: dict[Any, Any]) -> None:
    if len(prefix) > _LONGEST_PREFIX:
        raise ValueError(f"the nested key {prefix!r:.50}... is longer than {_LONGEST_PREFIX:,} characters")
    for key, value in part.items():
        name = f"{prefix}{key}" if prefix else key
        if type(value) not in SCALARS and isinstance(value, Mapping):
            _flatten(value, f"{name}.", record, flat)
        elif name not in flat:
            flat[name] = value
        elif not isinstance(first := find(record, name), Mapping) and first is not ABSENT:
            flat[name] = first
