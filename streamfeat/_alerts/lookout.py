"""When `Alerts` looks, and at which keys."""

from __future__ import annotations

import collections
import math
from collections.abc import Hashable

from .._base.state_checks import State, require
from .._file_format import Keys
from .._kernels.base import by_name
from .._kernels.per_key import Roster
from . import alert as alerts
from .alert import Alert
from .journal import Journal
from .look import LOOKS, WARM_UP, Look, Rule
from .watch import Watch


class Lookout:
    """All that `Alerts` knows beside the counts. Times are microseconds."""

    def __init__(self, rule: Rule, is_keyed: bool) -> None:
        self.rule, self.is_keyed = rule, is_keyed
        self.start = math.inf  # the stream's first time
        self.watches: dict[Hashable, Watch] = {}
        self.unpolled: collections.deque[Alert] = collections.deque()

    def begin(self, now: float, time: float) -> None:
        """Take note of where the stream starts. A stray first time, such as 0, must not pass for history."""
        if now - self.start < WARM_UP * self.rule.recent and time - now > self.rule.memory:
            self.start = time

    def look_after(self, time: float) -> float:
        """The first whole multiple of a fifth of `recent` that is later than `time`."""
        if not math.isfinite(time):
            return time
        step = int(self.rule.recent) // LOOKS
        return float((int(time) // step + 1) * step)

    def look_until(self, end: float, roster: Roster, journal: Journal) -> None:
        """Take the looks between the roster's time and `end`, but for those that can change nothing."""
        time = self.look_after(roster.clock.now)
        while -math.inf < time <= end:
            self._look(time, roster, journal)
            due = min((watch.due for watch in self.watches.values()), default=math.inf)
            time = self.look_after(max(time, due - 1))

    def _look(self, time: float, roster: Roster, journal: Journal) -> None:
        rule, watches = self.rule, self.watches
        # An event of this very time belongs to the next look, since more of them may yet come.
        roster.advance(time - 1)
        journal.keep_since(self.oldest_needed(time))
        keys = {member.key for member in roster.seen_since(time - rule.recent)}
        keys.update(key for key, watch in watches.items() if watch.due <= time)
        for key in keys - roster.members.keys():  # its counts have faded away between two looks
            del watches[key]
        for key in sorted(keys & roster.members.keys(), key=by_name):
            last_seen = roster.members[key].time
            watch = watches.get(key) or watches.setdefault(key, Watch(last_seen))
            look = Look(rule, time, self.start, key, self.is_keyed, roster.model(key), last_seen, journal)
            watch.review(look, self.unpolled.append)
            if time - last_seen >= rule.memory and not watch.incidents:
                del watches[key]

    def oldest_needed(self, now: float) -> float:
        """Of the events from which an alert can still take its example."""
        return now - self.rule.recent * (1 + 1 / LOOKS)

    def absorb(self, other: Lookout) -> None:
        """The other must not be used afterwards."""
        for key, theirs in other.watches.items():
            self.watches.setdefault(key, theirs).absorb(theirs)
        known = {(alert.id, alert.event) for alert in self.unpolled}
        both = [*self.unpolled, *(alert for alert in other.unpolled if (alert.id, alert.event) not in known)]
        self.unpolled.clear()
        self.unpolled.extend(sorted(both, key=lambda alert: alert.time))

    def snapshot(self) -> State:
        return {
            "start": self.start,
            "keys": Keys(self.watches),
            "watches": [watch.snapshot() for watch in self.watches.values()],
            "unpolled": [alerts.snapshot(alert) for alert in self.unpolled],
        }

    def restore(self, state: State, roster: Roster) -> None:
        start, now = state["start"], roster.clock.now
        is_sound = type(start) is float and (start == math.inf if now == -math.inf else -1e18 <= start <= now)
        require(is_sound, "the stream's start is out of range")
        self.start = start
        self.watches = dict(zip(state["keys"], map(Watch.restored, state["watches"]), strict=True))
        self.unpolled.extend(map(alerts.restored, state["unpolled"]))
