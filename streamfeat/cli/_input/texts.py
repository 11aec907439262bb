"""A row's cells as a document."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..._kernels.tokenize import field_terms
from ..._records import columns
from ..._records.fields import Draft
from ..._records.lines import uncolored
from ..._text import options
from .._messages import quoted
from .._read.batch import RawBatch
from . import drafts
from .cells import Cells
from .labels import REACH_IN
from .values import plain

_ESCAPE = "\x1b"  # starts each code that colors a log in a terminal


class Texts:
    """The columns of `--text` and `--fields`, for an estimator with these settings."""

    def __init__(
        self, text: tuple[str, ...], fields: tuple[str, ...], cells: Cells, settings: Mapping[str, Any]
    ) -> None:
        self._text, self._fields, self._cells = text, fields, cells
        self._takes_records = settings.get("analyzer") == "fields"
        self._between = separator(settings)
        self._terms_of = tokenizer(settings) if fields else None

    def stretches(self, batch: RawBatch) -> Iterator[slice]:
        if len(batch):
            yield slice(None)

    def read(self, draft: Draft) -> Any:
        typed = functools.partial(self._cells.fields, delimiter=draft.events.origin.batch.delimiter)
        if self._takes_records:
            return draft.each(typed, drafts.records(draft, (*self._text, *self._fields) or draft.names))
        texts, terms_of = self._texts(draft), self._terms_of
        if terms_of is None:
            return texts
        both = zip(columns.values(texts), drafts.records(draft, self._fields), strict=True)
        return draft.each(lambda row: [*terms_of(row[0]), *field_terms(typed(row[1]))], both)

    def _texts(self, draft: Draft) -> Any:
        names = self._text
        drafts.require(draft, names)
        if not names:
            return [""] * len(draft.events)
        if len(names) > 1:
            return draft.each(
                functools.partial(joined, names, between=self._between), drafts.rows(draft, names)
            )
        if _are_plain(column := draft[names[0]]):
            return column
        return draft.each(functools.partial(_document, names[0]), columns.values(column))


def tokenizer(settings: Mapping[str, Any]) -> Callable[[Any], list[Any]]:
    """What gives a document's terms, as an estimator with these settings finds them."""
    own = {name: value for name, value in settings.items() if name in options.ALL and name != "on"}
    return options.reader(options.checked(**own)).terms


def _are_plain(column: Any) -> bool:
    """Whether each cell of a list or an Arrow array is a document as it stands."""
    if isinstance(column, list):
        try:
            return _ESCAPE not in "".join(column)
        except TypeError:
            return False
    is_text = str(column.type) in ("string", "large_string")
    return is_text and _ESCAPE.encode() not in bytes(column.buffers()[2] or b"")


def _document(name: str, cell: Any) -> Any:
    """Null is an empty document, and a list holds tokens."""
    value = plain(cell)
    if isinstance(value, str | int | float):
        return uncolored(str(value)) if value == value else None
    if value is None or (isinstance(value, list) and all(isinstance(token, str) for token in value)):
        return value
    way_out = REACH_IN if isinstance(value, dict) else ""
    raise ValueError(
        f"a document is a string or a list of strings, got {quoted(value)} in {quoted(name)}{way_out}"
    )


def separator(settings: Mapping[str, Any]) -> str:
    """What stands between joined columns. A line end alone breaks no phrase."""
    return ";\n" if settings.get("breaks") else "\n"


def joined(names: Iterable[str], cells: Iterable[Any], between: str = "\n") -> Any:
    """Several cells as one document, a line each."""
    parts = [part for part in map(_document, names, cells) if part]
    if all(isinstance(part, str) for part in parts):
        return between.join(parts)
    if any(isinstance(part, str) for part in parts):
        raise ValueError("a list of tokens cannot be joined to a text; give --text columns of one kind")
    return [token for part in parts for token in part]
