"""What a run gets from its input: events, alone or in batches."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple


class Event(NamedTuple):
    x: Any  # as `learn_one` takes it
    y: Any  # a label, a list of labels or a number; `None` if no label was asked for
    t: Any
    source: str
    line: int
    seconds: float | None = None  # `t` since 1970
    key: Hashable = None
    fields: dict[str, Any] | None = None  # the record as it stood in the input, if that was asked for


@dataclasses.dataclass
class Batch:
    """Successive rows of a file, which have no time or key."""

    X: Any
    y: Sequence[Any] | None
    source: str
    lines: Sequence[int]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, part: slice) -> Batch:
        return Batch(self.X[part], self.y and self.y[part], self.source, self.lines[part])

    def __iter__(self) -> Iterator[Event]:
        for i, x in enumerate(self.X):
            yield Event(x, self.y and self.y[i], None, self.source, self.lines[i])

    def teach(self, estimator: Any, tally: Any) -> int:
        """Have the estimator learn the rows. Returns how many it did."""
        estimator.learn_many(self.X, *([] if self.y is None else [self.y]))
        return len(self)
