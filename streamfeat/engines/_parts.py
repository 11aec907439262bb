"""What is learned from a Dask partition: how it travels between workers, and how the parts add up."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn, cast

import numpy as np
from dask.delayed import delayed
from dask.sizeof import sizeof

from .._base.contract import Estimator
from .._base.stateful import Stateful
from .._records import Events, Leaps
from .._records.leaps import WITNESSES

# A wider tree copies less in all, but leaves more to the last task, which runs alone.
_FAN_IN = 4


class Edges(NamedTuple):
    """The two ends of a partition. Only the next partition can tell whether a leap at its end is real."""

    head: list[float]  # the first times that it learned
    clock: float
    tail: list[Events]  # its last events, which are yet to be judged


@dataclasses.dataclass
class Part:
    """The counts of one or more partitions. Events that it is given hold their records as `origin`."""

    counts: Estimator
    edges: list[Edges] = dataclasses.field(default_factory=list)
    n_set_aside: int = 0
    first_set_aside: str = ""  # the reason, and the record

    def learn(self, batches: Iterable[Events], now: float) -> None:
        """Learn one partition of a stream whose clock starts at `now`."""
        leaps = Leaps.of(self.counts, self._set_aside)
        leaps.now = now
        head: list[float] = []
        for events in batches:
            for taken in leaps.screen(events):
                self._teach(taken)
                head += [] if taken.t is None else taken.t[: WITNESSES - len(head)].tolist()
        tail = [
            dataclasses.replace(events, origin={row: events.origin[row] for row in events.rows.tolist()})
            for events in leaps.waiting
        ]
        self.edges.append(Edges(head, self.counts._now(), tail))

    def learn_tails(self) -> None:
        """Judge the end of each partition, now that the counts of all are here."""
        leaps, clock = Leaps.of(self.counts, self._set_aside), -math.inf
        taken: list[Events] = []
        for edges in self.edges:
            # A partition that starts its time anew, such as another host's file, is no witness.
            if edges.head and edges.head[0] >= clock - leaps.span:
                taken += leaps.screen(Events(np.arange(len(edges.head)), None, t=np.array(edges.head)))
            for events in edges.tail:
                taken += leaps.screen(events)
            clock = edges.clock
        for events in taken + leaps.release():
            if events.origin is not None:  # the witnesses have been learned already
                self._teach(events)

    def _teach(self, events: Events) -> None:
        events.teach(self.counts, functools.partial(refuse, events.origin))

    def _set_aside(self, events: Events, reason: str) -> None:
        if not self.n_set_aside:
            self.first_set_aside = f"{reason}: {events.origin[int(events.rows[0])]!r:.200}"
        self.n_set_aside += len(events)


def refuse(records: Any, row: int, error: Exception) -> NoReturn:
    kind = TypeError if isinstance(error, TypeError) else ValueError
    raise kind(f"{error}, in the record {records[row]!r:.200}") from error


def total(parts: list[Any]) -> Part:
    """The sum of delayed parts, computed as a tree. Each is in a list, as a bag's partitions are."""
    while len(parts) > 1:
        parts = [delayed(_merged)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return cast(Part, parts[0].compute()[0])


def _merged(*parts: list[Part]) -> list[Part]:
    # Dask may hand the same inputs to a second run of this task, so they must not change.
    merged = Part(parts[0][0].counts.clone())
    for (part,) in parts:
        absorb(merged.counts, part.counts)
        merged.edges += part.edges
        merged.n_set_aside += part.n_set_aside
        merged.first_set_aside = merged.first_set_aside or part.first_set_aside
    return [merged]


def absorb(estimator: Estimator, clone: Estimator) -> None:
    """Merge a clone that has been on a worker. A function's copy need not compare equal to it any more."""
    if estimator._callables():
        estimator._merge(clone)
    else:
        estimator.merge(clone)


# Without a size, the scheduler would take counts to be free to move and to keep.
cast(Any, sizeof).register(Stateful, lambda estimator: estimator._bytes_held())
cast(Any, sizeof).register(Part, lambda part: part.counts._bytes_held())
