"""What both engines share: which estimators they take, and how a record is learned."""

from __future__ import annotations

import datetime as dt
import inspect
from collections.abc import Hashable, Mapping
from typing import Any

from .._base.times import Times

_TIMES = Times(in_order=False)


class Fields:
    """Where a record keeps its label and time. Creating one refuses an estimator that cannot be spread."""

    def __init__(self, estimator: Any, label: Hashable, time: Hashable) -> None:
        kind = type(estimator).__name__
        methods = ("learn_one", "clone", "merge", "save")
        if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in methods):
            raise TypeError(
                f"estimator must be a streamfeat estimator such as TFIDF(), got {estimator!r:.80}"
            )
        # Otherwise the data would decide, after the work is done, whether the parts can merge.
        if getattr(estimator, "discrete", True) is not True:
            raise ValueError(
                f"cannot merge a {kind} with discrete={estimator.discrete!r}: only counts merge, not "
                "neighbour estimates; pass discrete=True, and bin any numbers"
            )
        estimator.clone().merge(estimator.clone())
        supervised = "y" in inspect.signature(estimator.learn_one).parameters
        if supervised and label is None:
            raise ValueError(f"{kind} learns from labels: name their field with label=")
        if label is not None and not supervised:
            raise ValueError(f"{kind} takes no label, got label={label!r}; use TermSelector or leave it out")
        memory = getattr(estimator, "window", None) or getattr(estimator, "half_life", None)
        self.timed = isinstance(memory, dt.timedelta)
        self.on: Hashable = getattr(estimator, "on", None)
        self.label = label
        self.time = time
        self.names = list(dict.fromkeys(name for name in (self.on, label, time) if name is not None))

    def learn(self, estimator: Any, record: Any, t: Any = None) -> None:
        """Learn one record, or raise and change nothing. `t` serves where no field holds the time."""
        x = record
        if self.names:
            if not isinstance(record, Mapping):
                raise TypeError(f"a record must be a dict with the fields {self.names}, got {record!r:.60}")
            for name in self.names:
                if name not in record:
                    raise ValueError(f"the record has no field {name!r}; it has {list(record)!r:.200}")
            if self.on is None:
                x = {name: value for name, value in record.items() if name not in self.names}
        arguments = (x,) if self.label is None else (x, record[self.label])
        if self.timed:
            estimator.learn_one(*arguments, t=t if self.time is None else _TIMES.read(record[self.time]))
        else:
            estimator.learn_one(*arguments)
