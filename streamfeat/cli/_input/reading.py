"""What the reader of each format is given, and what it gives."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from .events import Batch
from .names import Wanted
from .source import Source
from .tally import Tally

# The file and the line where it starts; the wanted fields; and all of them as they stand, if that is wanted.
Record = tuple[str, int, dict[str, Any], dict[str, Any] | None]

BATCH_CHARACTERS = 4_000_000  # of text; with more, fresh memory costs what the larger batch saves
_WORTH_BATCHES = 1 << 19  # bytes; a smaller file is read in less time than pyarrow takes to load


@dataclasses.dataclass
class Reading:
    """One pass over one source."""

    source: Source
    wanted: Wanted
    options: argparse.Namespace
    tally: Tally
    # Takes the wanted columns as Arrow arrays, and their lines. It declines rows that must be read singly.
    batch: Callable[[Reading, dict[str, Any], Sequence[int]], Batch | None] | None = None
    delimiter: str | None = None  # once it is known; it hints at the decimal mark
    has_header: bool = False

    @property
    def is_worth_batches(self) -> bool:
        """A pipe never is, since its next line may be long in coming."""
        return self.batch is not None and self.source.size is not None and self.source.size >= _WORTH_BATCHES

    def reject(self, line: int, reason: object) -> None:
        self.tally.reject(self.source.name, line, reason)
