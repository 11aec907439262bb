"""Dotted names, which reach into nested records. A key that is spelled just so always comes first."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

ABSENT: Any = object()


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
    try:
        return _flattened(record)
    except RecursionError:
        raise ValueError("the record is nested too deeply") from None


def _flattened(record: Mapping[Any, Any]) -> dict[Any, Any]:
    flat = {}
    for key, value in record.items():
        if not isinstance(value, Mapping):
            flat[key] = value
            continue
        for inner, leaf in _flattened(value).items():
            name = f"{key}.{inner}"
            if name not in flat:
                flat[name] = leaf
            elif not isinstance(first := find(record, name), Mapping) and first is not ABSENT:
                flat[name] = first
    return flat
