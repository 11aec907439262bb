"""What a run gets from its input: events, alone or in batches."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from .tally import Tally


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

    X: Any  # a list or an Arrow array of documents, or an Arrow table
    y: list[Any] | None
    source: str
    lines: Sequence[int]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, part: slice) -> Batch:
        return Batch(self.X[part], self.y and self.y[part], self.source, self.lines[part])

    def __iter__(self) -> Iterator[Event]:
        for i, x in enumerate(self.X if isinstance(self.X, list) else self.X.to_pylist()):
            if isinstance(x, dict):
                x = {name: value for name, value in x.items() if value is not None and value == value}
            yield Event(x, self.y[i] if self.y else None, None, self.source, int(self.lines[i]))

    def teach(self, estimator: Any, tally: Tally) -> int:
        """Have the estimator learn the rows, and return how many it did. A row that it refuses is bad."""
        try:
            estimator.learn_many(self.X, *([] if self.y is None else [self.y]))
        except (ValueError, TypeError) as error:
            learned: int = vars(error).get("row", 0)
        else:
            return len(self)
        for x, y, _, source, line, *_ in self[learned:]:
            try:
                estimator.learn_one(x, *([] if y is None else [y]))
            except (ValueError, TypeError) as error:
                tally.reject(source, line, error)
            else:
                learned += 1
        return learned
