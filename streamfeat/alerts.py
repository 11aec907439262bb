"""A stream of messages as a few incidents."""

from __future__ import annotations

import datetime as dt
import math
from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any, Self, Unpack

import numpy as np
from river import base

from ._alerts import journal, partitions
from ._alerts.alert import Alert
from ._alerts.journal import Journal
from ._alerts.look import Rule
from ._alerts.lookout import Lookout
from ._base import batches, checks, forgetting, roster_state
from ._base.alignment import check_aligned
from ._base.errors import Setting, SettingError, SettingTypeError
from ._base.forgetting import Time, microseconds
from ._base.keyed_texts import NO_KEY, KeyedTexts
from ._base.state_checks import State, require
from ._base.stateful import Stateful
from ._base.traits import Traits
from ._kernels.base import by_name, moment
from ._kernels.per_key import Roster, key_of, without
from ._kernels.tokenize import field
from ._text import options
from ._text.options import TextOptions
from .trending import Trending

__all__ = ["Alert", "Alerts"]

_FADED = 40  # the half-lives without an event after which a key is let go


@options.takes(options.ALL, analyzer="log")
class Alerts(Stateful, base.Transformer):
    """Turns a stream of messages into incidents, each of which opens once and closes once.

    A *surge* is a term that comes at a far higher rate than it used to. A *silence* is a key that had a
    steady rate and now has no events. What recurs weekly, daily or every few hours is routine from the
    third time, and raises no alert.

    It looks at whole multiples of a fifth of `recent`, in event time, so polling and batching change
    nothing. The first three times `recent` only teach it what is usual. To give examples, it keeps the
    recent documents as they came, also in a saved state.

    Parameters
    ----------
    recent
        The span of event time whose documents are compared with all earlier ones.
    by
        The field that holds a key, such as the service. Each key has rates and incidents of its own.
    half_life
        How fast earlier documents are forgotten, or `None` for never.
    min_count
        A term is hot if at least this many recent documents hold it, and the next two hold too.
    min_ratio
        How many times its expected count that must be.
    min_score
        The least G statistic of the test that the recent and the earlier count have one Poisson rate.
    max_terms
        A hard cap on the terms with an earlier count, for each key. Set it where messages hold
        identifiers. What the cap may have cut from a count is taken as expected.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> alerts = streamfeat.Alerts()
    >>> for second in range(7200):
    ...     alerts.learn_one("disk full" if 3600 <= second < 3900 else "request served", t=second)
    >>> for alert in alerts.poll():
    ...     print(alert.event, f"{alert.time:%H:%M}", alert.kind, alert.terms)
    open 01:01 surge ('disk', 'full')
    close 01:19 surge ('disk', 'full')

    """

    on: Hashable | None
    analyzer: str

    def __init__(
        self,
        recent: dt.timedelta = dt.timedelta(minutes=5),
        *,
        by: Hashable | None = None,
        half_life: dt.timedelta | None = dt.timedelta(days=7),
        min_count: float = 10,
        min_ratio: float = 8,
        min_score: float = 25,
        max_terms: int | None = None,
        **text: Unpack[TextOptions],
    ) -> None:
        if unknown := text.keys() - options.ALL:
            raise TypeError(f"Alerts() got an unexpected keyword argument {min(unknown)!r}")
        self.recent = _checked_span("recent", recent)
        self.half_life = None if half_life is None else _checked_span("half_life", half_life)
        if self.half_life is not None and self.half_life < self.recent:
            raise SettingError("{half_life} must be at least {recent}, or nothing earlier is remembered")
        self.min_count = checks.amount("min_count", min_count)
        self.min_ratio = checks.amount("min_ratio", min_ratio)
        self.min_score = checks.amount("min_score", min_score)
        checked = options.checked(**{"analyzer": "log"} | text)
        vars(self).update(checked)
        self.by = None if by is None else roster_state.checked_by(by, self.on)
        # Each key's counts are those of a clone of this, which gets the document without its record.
        checked["on"] = None
        self._trending = Trending(
            recent=self.recent, half_life=self.half_life, max_terms=max_terms, **checked
        )
        self.max_terms = self._trending.max_terms
        self._lookout = Lookout(self._rule(), is_keyed=by is not None)
        self._roster, self._journal = self._new_roster(), Journal()
        self._guard = self._roster.guard
        self._is_partition = False
        self._cursors: dict[str, int] = {}  # how many events it has taken from each partition that it follows

    def _rule(self) -> Rule:
        recent, half_life = forgetting.length(self.recent), forgetting.length(self.half_life)
        return Rule(recent, half_life, self.min_count, self.min_ratio, self.min_score)

    def _new_roster(self) -> Roster:
        rule = self._lookout.rule
        lifetime = rule.half_life and max(_FADED * rule.half_life, 2 * rule.memory)
        roster = roster_state.blank(self._trending, None, lifetime)
        roster.clock.reach = rule.recent
        return roster

    def _configure(self) -> None:
        self._lookout.rule = self._rule()

    @property
    def _traits(self) -> Traits:
        span = self._trending._traits.span
        return Traits(takes="text", needs_time=True, span=span, on=self.on, by=self.by, alerts=True)

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "min_count", "min_ratio", "min_score"}

    def learn_one(self, x: Any, *, w: float = 1.0, t: Time | None = None) -> None:
        """Count a document of weight `w` at time `t`, after any looks that are due by then."""
        key, document = self._key_and_document(x)
        time = microseconds(t)
        with self._guard:
            self._reach(time, key, document, w)
            self._roster.learn(key, document, None, w, t)
            self._journal.add((key, document, float(w), time))

    def learn_many(self, X: Any, *, w: Any = None, t: Any = None) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        check_aligned(X, w=w, t=t)
        is_plain = type(self) is Alerts and self.analyzer != "fields"
        if is_plain and (rows := KeyedTexts.of(X, self.on, self.by, w, t)) is not None:
            self._learn_rows(rows)
        else:
            records = batches.rows(X, self.on if self.by is None else None)
            batches.learn_each(lambda x, _, w, t: self.learn_one(x, w=w, t=t), records, w=w, t=t)

    def transform_one(self, x: Any) -> Any:
        """The document as it is, so that `Alerts` can watch at any place in a river pipeline."""
        return x

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a document, so that a quiet stream raises its alerts too."""
        with self._guard:
            self._advance(max(microseconds(t), self._roster.clock.now))

    def poll(self) -> list[Alert]:
        """The alerts since the last call, oldest first. Until then they are kept, also in a saved state."""
        with self._guard:
            alerts = list(self._unpolled)
            self._unpolled.clear()
        return alerts

    @property
    def incidents(self) -> list[Alert]:
        """The alert that opened each incident that is still open, oldest first."""
        with self._guard:
            opened = [each.opened for watch in self._lookout.watches.values() for each in watch.incidents]
        return sorted(opened, key=lambda alert: (alert.time, by_name(alert.key)))

    @property
    def n(self) -> float:
        """The total weight of the documents that are remembered, over all keys. O(keys)."""
        with self._guard:
            return math.fsum(self._roster.model(key).n for key in self._roster.members)

    @property
    def n_late(self) -> int:
        """How many documents came too late to be recent. They count as earlier ones."""
        return self._roster.clock.late

    def keys(self) -> list[Any]:
        """The keys that have counts, sorted by `str`; none without `by`."""
        with self._guard:
            return [] if self.by is None else sorted(self._roster.members, key=by_name)

    @property
    def _unpolled(self) -> deque[Alert]:
        return self._lookout.unpolled

    def _key_and_document(self, x: Any) -> tuple[Hashable, Any]:
        """A document that is not text is kept as its terms, which no caller can change."""
        key = NO_KEY if self.by is None else key_of(x, self.by)
        if self.on is not None and x is not None:
            x = field(x, self.on)
        elif self.by is not None:
            x = without(x, self.by)
        return key, str(x) if isinstance(x, str) else tuple(self._trending._reader.terms(x))

    def _reach(self, time: float, key: Hashable, document: Any, w: Any) -> None:
        """Take the looks that come before an event. If the event would be refused, nothing changes."""
        now = self._roster.clock.now
        if time >= self._lookout.look_after(now):
            trial = self._new_roster()
            trial.advance(now)
            trial.learn(key, document, None, w, moment(time))
            self._advance(time)

    def _advance(self, time: float) -> None:
        self._lookout.begin(self._roster.clock.now, time)
        if self._is_partition:
            self._journal.keep_last(partitions.KEPT)
        else:
            self._lookout.look_until(time, self._roster, self._journal)
            self._journal.keep_since(self._lookout.oldest_needed(time))
        self._roster.advance(time)

    def _learn_rows(self, rows: KeyedTexts, *, may_leap: bool = False) -> None:
        """In stretches between looks."""
        clocks, start = np.maximum.accumulate(rows.times), 0
        with self._guard:
            while start < len(rows):
                try:
                    key, weight, time = rows.keys[start], rows.weights.item(start), rows.times.item(start)
                    if may_leap:
                        self._advance(max(time, self._roster.clock.now))
                    self._reach(time, key, rows.documents[start], weight)
                except Exception as error:
                    batches.locate(error, start)
                    raise
                stop = int(clocks.searchsorted(self._lookout.look_after(self._roster.clock.now)))
                try:
                    rows.teach(self._roster, start, stop)
                except BaseException as error:
                    stop = getattr(error, "row", start)
                    raise
                finally:
                    self._journal.extend(rows, start, stop)
                start = stop

    def _partition(self) -> Self:
        """A blank clone for a part of a stream. It takes no looks, but keeps its last events to follow."""
        part = self.clone()
        part._is_partition = True
        return part

    def _follow(self, parts: Mapping[str, Self], until: float) -> bool:
        """Raise the alerts that one process would, up to `until` in epoch seconds.

        Returns whether it had to skip looks, and go on from the merged counts, for want of the events.

        """
        with self._guard:
            journals = {name: part._journal for name, part in parts.items()}
            entries = partitions.unseen(journals, self._cursors, until * 1e6)
            if entries is None:
                self._roster, self._journal = self._new_roster(), Journal()
                for part in parts.values():
                    self._add_counts(part.clone(include_attributes=True))
                self._cursors = {name: own.n_seen for name, own in journals.items()}
            else:
                self._learn_rows(journal.as_rows(entries), may_leap=True)
            if math.isfinite(until) and self._roster.members:
                self.advance(until)
        return entries is None

    def _now(self) -> float:
        return self._roster.clock.seconds

    def _bytes_held(self) -> int:
        with self._guard:
            return roster_state.bytes_held(self._roster) + 200 * len(self._journal)

    def _merge(self, other: Self) -> None:
        theirs = other.clone(include_attributes=True)
        with self._guard:
            self._add_counts(theirs)
            self._lookout.absorb(theirs._lookout)

    def _add_counts(self, theirs: Self) -> None:
        """The other must not be used afterwards."""
        self._roster.absorb(theirs._roster)
        self._journal.absorb(theirs._journal)
        self._lookout.start = min(self._lookout.start, theirs._lookout.start)

    def _snapshot(self) -> State:
        with self._guard:
            if self._is_partition:
                entries = self._journal.entries(partitions.KEPT)
            else:
                since = self._lookout.oldest_needed(self._roster.clock.now)
                entries = [entry for entry in self._journal.entries() if entry[3] >= since]
            return {
                "counts": roster_state.snapshot(self._roster),
                "events": journal.snapshot(entries, self._journal.n_seen),
                "lookout": self._lookout.snapshot(),
                "is_partition": self._is_partition,
                "cursors": dict(self._cursors),
            }

    def _restore(self, state: State) -> None:
        roster_state.restore(self._roster, state["counts"], self._trending)
        self._journal = journal.restored(state["events"], self._roster.clock.now)
        self._lookout.restore(state["lookout"], self._roster)
        self._is_partition, self._cursors = state["is_partition"] is True, dict(state["cursors"])
        require(all(type(taken) is int for taken in self._cursors.values()), "a cursor is not a count")

    def _check(self) -> None:
        super()._check()
        for key in self._roster.members:
            self._roster.model(key)._check()


def _checked_span(name: str, value: Any) -> dt.timedelta:
    span = forgetting.check_duration(name, value)
    if not isinstance(span, dt.timedelta):
        raise SettingTypeError(
            "{} must be a span of time, since alerts compare rates; got {!r}", Setting(name), value
        )
    if span < dt.timedelta(milliseconds=1):
        raise SettingError("{} must be at least a millisecond, got {!r}", Setting(name), value)
    return span
