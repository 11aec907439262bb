"""The columns that a run asks for, and how they are found among those of an input."""

from __future__ import annotations

import dataclasses
import functools
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from .._messages import Failure, listed, quoted

_LONGEST_FOLDED = 256  # characters; normalizing can take quadratic time, and the cache keeps what it is given


def folded(name: str) -> str:
    """A column's name, whatever its case or padding."""
    return _folded(name) if len(name) <= _LONGEST_FOLDED else name.strip()


@functools.lru_cache(1 << 17)
def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching(name: str, names: Iterable[str]) -> list[str]:
    """The columns that go by `name`: those spelled just so, if there are any."""
    key = folded(name)
    alike = [other for other in names if folded(other) == key]
    return [other for other in alike if other == name] or alike


def keys_of(record: Mapping[Any, Any], most: int = 100) -> list[str]:
    """The first dotted names of a nested record, for a message."""
    found: list[str] = []
    stack: list[tuple[str, Iterator[tuple[Any, Any]]]] = [("", iter(record.items()))]
    while stack and len(found) < most:
        prefix, items = stack[-1]
        if (item := next(items, None)) is None:
            stack.pop()
        elif isinstance(item[1], dict) and item[1]:
            stack.append((f"{prefix}{item[0]}."[:_LONGEST_FOLDED], iter(item[1].items())))
        else:
            found.append(f"{prefix}{item[0]}")
    return found


@dataclasses.dataclass
class Wanted:
    """These columns are keyed as they were asked for, however the input spells them."""

    names: dict[str, str]  # the option that names each column, as "--text" or "--text title" → the name
    are_named: bool  # whether the user named any
    others: bool  # whether the other columns are needed too, as features
    own: bool  # whether each record is needed as it stands
    # The columns that are known by now to hold plain numbers, which a reader may then give as floats.
    numbers: set[str] = dataclasses.field(default_factory=set)

    def named_by(self, flag: str) -> list[str]:
        return [name for option, name in self.names.items() if option.split()[0] == flag]

    def lacking(self, header: Collection[str]) -> dict[str, str]:
        return {option: name for option, name in self.names.items() if not matching(name, header)}

    def places(self, header: Sequence[str], source: str) -> dict[str, int]:
        """Each column to read, with its position in a header that lacks none."""
        places = {}
        for name in self.names.values():
            found = matching(name, header)
            if len(found) > 1:
                raise _repeated(source, name)
            places[name] = header.index(found[0])
        taken = set(places.values())
        for place, name in enumerate(header if self.others else ()):
            if name and place not in taken and places.setdefault(name, place) != place:
                raise _repeated(source, name)
        return places


def unknown(source: str, lacking: dict[str, str], header: Iterable[str]) -> str:
    absent = " or ".join(f"{quoted(name)} ({option.split()[0]})" for option, name in lacking.items())
    return f"{source} has no column {absent}; its columns are {listed(filter(None, header)) or 'unnamed'}"


def _repeated(source: str, name: str) -> Failure:
    return Failure(f"{source} has more than one column named {quoted(name)}; rename one")
