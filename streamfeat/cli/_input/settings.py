"""What a run was told of its input."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from .._messages import Failure, listed
from .._read.names import folded
from .._read.options import ReadOptions


@dataclasses.dataclass(frozen=True)
class InputSettings:
    """Each is the option of that name. Where an option names several columns, their cells are joined."""

    reading: ReadOptions
    text: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    label: str | None = None
    time: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    weight: str | None = None
    ignore: tuple[str, ...] = ()
    multilabel: str = ""  # the separator, if there is one
    time_format: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    skip_bad_rows: bool = False
    keeps_records: bool = False  # whether each record is needed as it stood, to be written out again

    def __post_init__(self) -> None:
        # A field may also be the key, say, but a label among the features would only find itself.
        for names in ([*self._parts().values(), *self.ignore], [*self.fields, *filter(None, [self.label])]):
            if len(set(map(folded, names))) < len(names):
                raise Failure(f"one column is named twice among {listed(names)}")

    def named(self) -> dict[str, str]:
        """The columns that have a part to play, each under the option that names it."""
        return self._parts() | dict(numbered("--fields", self.fields))

    def _parts(self) -> dict[str, str]:
        single = {"--label": self.label, "--weight": self.weight}
        parts = {option: name for option, name in single.items() if name is not None}
        return dict(
            [
                *numbered("--text", self.text),
                *parts.items(),
                *numbered("--time", self.time),
                *numbered("--by", self.by),
            ]
        )


def numbered(option: str, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """A key of `Wanted.names` for each of an option's columns."""
    return ((f"{option} {place}" if place else option, name) for place, name in enumerate(names))
