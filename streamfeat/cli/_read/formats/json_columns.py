"""A clean block of JSON Lines straight to its wanted columns, without a dict for each record.

A block is taken only if reading it line by line would find the same values and have nothing to say.

"""

from __future__ import annotations

import operator
from collections.abc import Collection, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

_FEED, _RETURN, _OPEN, _CLOSE = b"\n\r{}"


class JsonColumns:
    def __init__(self, names: Collection[str]) -> None:
        self._fields: dict[str, str] = {}  # a key may be any text, but an attribute must be an identifier
        paths = [name.split(".") for name in names]
        self._decode = msgspec.json.Decoder(self._struct(paths)).decode_lines
        self._getters = {
            name: operator.attrgetter(".".join(map(self._field, path)))
            for name, path in zip(names, paths, strict=True)
        }

    @staticmethod
    def suits(names: Collection[str]) -> bool:
        """Whether msgspec takes these keys, and none of them is within another."""
        is_plain = all(name.isprintable() and not set(name) & set('"\\') for name in names)
        return is_plain and not any(other.startswith(f"{name}.") for name in names for other in names)

    def __call__(self, block: bytes) -> tuple[int, dict[str, list[Any]]] | None:
        """The number of lines and the columns."""
        try:
            records = self._decode(block)
            if not block.isascii():
                block.decode()  # msgspec does not check what it skips
        except (ValueError, RecursionError):
            return None
        if not records or len(records) != _n_objects(block):
            return None
        return len(records), {name: list(map(getter, records)) for name, getter in self._getters.items()}

    def _field(self, key: str) -> str:
        return self._fields.setdefault(key, f"f{len(self._fields)}")

    def _struct(self, paths: Sequence[list[str]]) -> Any:
        types: dict[str, tuple[Any, ...]] = {}
        for key in dict.fromkeys(path[0] for path in paths):
            inner = [path[1:] for path in paths if path[0] == key and path[1:]]
            types[key] = (self._struct(inner) if inner else Any,)
        # A key that is spelled with its dots would come first, so it is given a type that fails.
        for path in paths:
            types |= {".".join(path[:n]): (Literal["\0"], "\0") for n in range(2, len(path) + 1)}
        fields: list[Any] = [(self._field(key), *kind) for key, kind in types.items()]
        return msgspec.defstruct("Record", fields, rename={self._field(key): key for key in types}, gc=False)


def _n_objects(block: bytes) -> int | None:
    """The number of lines, if each is within braces. No object can then run over two of them."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == _FEED)
    has_returns = _RETURN in block
    if has_returns and (block.count(_RETURN) != len(ends) or (data[ends - 1] != _RETURN).any()):
        return None
    is_whole = len(ends) and ends[-1] == len(block) - 1 and (data[ends[:-1] + 1] == _OPEN).all()
    return len(ends) if is_whole and (data[ends - 1 - has_returns] == _CLOSE).all() else None
