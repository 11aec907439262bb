"""Keys in the order in which they were last seen, for dropping the oldest."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Generic, TypeVar

from sortedcontainers import SortedDict

V = TypeVar("V")
Stamp = tuple[float, int]  # a time, and a serial number that orders equal times by arrival


class Member(Generic[V]):
    __slots__ = ("seen", "value")

    def __init__(self, value: V, seen: Stamp) -> None:
        self.value, self.seen = value, seen


class Roster(Generic[V]):
    """Seeing a key is O(1): it keeps its old place in the order until that place comes first.

    So each key stands in the order once, under a stamp that is no later than when it was last seen.

    """

    def __init__(self) -> None:
        self.members: dict[Hashable, Member[V]] = {}
        self._order = SortedDict()
        self._serials = itertools.count()

    def see(self, member: Member[V], time: float) -> None:
        if time >= member.seen[0]:
            member.seen = (time, next(self._serials))

    def add(self, key: Hashable, value: V, time: float) -> None:
        """Enter a new key. O(log keys)."""
        member = Member(value, (time, next(self._serials)))
        self._order[member.seen] = key
        self.members[key] = member

    def earliest(self) -> float:
        """A time before which no key was last seen."""
        return float(self._order.peekitem(0)[0][0]) if self._order else float("inf")

    def drop_oldest(self, until: float) -> bool:
        """Drop the key seen longest ago, if that was at `until` or before. Amortised O(log keys)."""
        while self._order and self.earliest() <= until:
            stamp, key = self._order.peekitem(0)
            member = self.members.get(key)
            dropped = member is not None and member.seen == stamp
            if dropped:
                del self.members[key]
            elif member is not None:
                self._order[member.seen] = key
            del self._order[stamp]
            if dropped:
                return True
        return False

    def oldest_first(self) -> list[tuple[Hashable, V, float]]:
        ordered = sorted(self.members.items(), key=lambda item: item[1].seen)
        return [(key, member.value, member.seen[0]) for key, member in ordered]
