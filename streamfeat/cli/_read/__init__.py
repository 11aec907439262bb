"""The one way in: each source as batches of raw columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._records.lines import DEFAULT_COLUMNS, LOG_FORMATS, columns_of
from .._messages import note
from . import formats
from .batch import RawBatch, Reading
from .names import Wanted
from .options import ReadOptions
from .positions import Positions
from .source import FORMATS, Source


def read(
    source: Source, wanted: Wanted, options: ReadOptions, positions: Positions | None = None
) -> Iterator[RawBatch]:
    """The source's rows, less those that `positions` has. It waits while a stream is quiet."""
    reading, is_new = Reading(source, wanted, options, positions), False
    for batch in formats.batches(reading):
        if not is_new and (lines := [*batch.lines[:1], *(row.line for row in batch.bad[:1])]):
            is_new = True
            if reading.is_resumed:
                note(f"reading on from {batch.place(min(lines))}; the state holds the rest")
        yield batch
    if reading.is_resumed and not is_new:
        note(f"nothing new in {source.name}; the state holds it already")
    source.skip()


def default_columns(sources: Sequence[Source], options: ReadOptions) -> dict[str, str]:
    """The columns that the format suggests for options that were not given."""
    form = options.input_format
    if options.pattern is not None or form in LOG_FORMATS:
        columns = columns_of(form, options.pattern)
        defaults = {
            f"--{role}": name for role, name in DEFAULT_COLUMNS.items() if not columns or name in columns
        }
        return {"--text": "path" if form == "access" else DEFAULT_COLUMNS["text"]} | defaults
    forms = {form or FORMATS.get(source.suffix) for source in sources}
    if forms == {"fasttext"}:
        return {"--text": "text", "--label": "label"}
    return {"--label": "label"} if forms == {"libsvm"} else {}
