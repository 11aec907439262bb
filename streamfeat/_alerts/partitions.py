"""The events of several partitions, put back in the order in which one process would have met them."""

from __future__ import annotations

import heapq
import itertools
import operator
from collections.abc import Mapping

from .journal import Entry, Journal

KEPT = 100_000  # the latest events that a partition keeps for whoever follows it


def unseen(journals: Mapping[str, Journal], cursors: dict[str, int], until: float) -> list[Entry] | None:
    """Each partition's events from its cursor on, until its clock passes `until`. The cursors move on.

    `None`, and nothing changes, if a partition no longer holds them all.

    """
    behind = {name: journal.n_seen - cursors.get(name, 0) for name, journal in journals.items()}
    if not all(0 <= behind[name] <= len(journal) for name, journal in journals.items()):
        return None
    runs = []
    for name, journal in sorted(journals.items()):
        entries = journal.entries(behind[name])
        # A late event goes by its partition's clock, and so stays late.
        clocks = itertools.accumulate((entry[3] for entry in entries), max)
        runs.append([pair for pair in zip(clocks, entries, strict=True) if pair[0] <= until])
        cursors[name] = cursors.get(name, 0) + len(runs[-1])
    return [entry for _, entry in heapq.merge(*runs, key=operator.itemgetter(0))]
