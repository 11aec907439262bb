"""The columns that a run asks for, and how they are found among those of an input."""

from __future__ import annotations

import dataclasses
import functools
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from .._messages import Failure, listed, quoted


@functools.lru_cache(1 << 17)
def folded(name: str) -> str:
    """A column's name, whatever its case or padding."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching(name: str, names: Iterable[str]) -> list[str]:
    """The columns that go by `name`: those spelled just so, if there are any."""
    alike = [other for other in names if folded(other) == folded(name)]
    return [other for other in alike if other == name] or alike


@dataclasses.dataclass
class Wanted:
    """These columns are keyed as they were asked for, however the input spells them."""

    names: dict[str, str]  # the option that names each column → the name
    are_named: bool  # whether the user named any
    others: bool  # whether the other columns are needed too, as features
    own: bool  # whether each record is needed as it stands

    def __post_init__(self) -> None:
        if len(set(map(folded, self.names.values()))) < len(self.names):
            raise Failure(f"one column is named twice among {listed(self.names.values())}")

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
    absent = " or ".join(f"{quoted(name)} ({option})" for option, name in lacking.items())
    return f"{source} has no column {absent}; its columns are {listed(filter(None, header)) or 'unnamed'}"


def _repeated(source: str, name: str) -> Failure:
    return Failure(f"{source} has more than one column named {quoted(name)}; rename one")
