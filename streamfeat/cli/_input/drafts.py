"""Ways through the columns of a batch that is being read."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..._base.dotted import ABSENT
from ..._records import columns
from ..._records.fields import Draft
from .._messages import listed, quoted
from .._read.names import keys_of


def rows(draft: Draft, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*(columns.values(draft[name]) for name in names), strict=True)


def records(draft: Draft, names: Sequence[str]) -> list[dict[str, Any]]:
    """A dict for each row, of these columns and of any fields that no column holds."""
    found = [dict(others) for others in draft.rest or [{}] * len(draft.events)]
    for name in names:
        for record, cell in zip(found, columns.values(draft[name]), strict=True):
            if cell is not ABSENT:
                record[name] = cell
    return found


def require(draft: Draft, names: Sequence[str]) -> None:
    """A record that lacks one of these keys is a bad row. A batch in which one may has kept its records."""
    origin = draft.events.origin
    for name in () if origin.batch.records is None else names:
        if isinstance(cells := draft[name], list) and ABSENT in cells:
            lacking = {i: draft.events.rows[i] for i, cell in enumerate(cells) if cell is ABSENT}
            keys = {i: listed(keys_of(origin.record(row))) for i, row in lacking.items()}
            draft.drop({i: ValueError(f"there is no key {quoted(name)}, only {keys[i]}") for i in keys})


def each_distinct(draft: Draft, read: Callable[[Any], Any], name: Any) -> list[Any]:
    """As `draft.each` over a column, but a value that repeats is read once."""
    column = draft[name]
    with contextlib.suppress(ValueError, TypeError):  # a value is bad, or is a list
        if columns.is_arrow(column):
            from . import arrays

            if (coded := arrays.coded(column)) is not None:
                return list(map([read(value) for value in coded[0]].__getitem__, coded[1]))
        distinct = dict.fromkeys(column := columns.values(column))
        # In a dict, true, 1 and 1.0 are one.
        if (
            all(type(value) is str for value in distinct)
            or len({*map(type, column)} & {bool, int, float}) < 2
        ):
            return list(map({value: read(value) for value in distinct}.__getitem__, column))
    return draft.each(read, columns.values(column))
