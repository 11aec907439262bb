"""The rule for one key: when an incident opens, what belongs to it, and when it closes."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Hashable

import numpy as np

from .._base.state_checks import State, checked_array, require
from .._file_format import Keys
from .._kernels.base import microseconds
from . import alert as alerts
from .alert import Alert
from .look import COMPARED, LOOKS, Hot, Look, Rule, is_word
from .routine import DAY, WEEK, Routine, Spell

Report = Callable[[Alert], None]

_SILENCE = ()  # as a subject of the routine


@dataclasses.dataclass(slots=True)
class Incident:
    opened: Alert
    held: float  # the last look at which it was going on
    terms: dict[Hashable, float] = dataclasses.field(default_factory=dict)  # when each was last hot

    def age(self, time: float) -> float:
        return time - microseconds(self.opened.time)

    def take(self, hot: list[Hot], time: float) -> None:
        if hot:
            self.held = time
            self.terms.update((entry.term, time) for entry in hot)

    def renew(self, hot: list[Hot], look: Look) -> None:
        """A surge goes on while one of its terms is hot, or for a day while its first stays as high."""
        rule, time = look.rule, look.time
        self.take([entry for entry in hot if entry.term in self.terms], time)
        # Its own events raise the earlier rate, which must not end it. So this is by the rate before it.
        leader, bar = self.opened.terms[0], max(rule.min_count, rule.min_ratio * self.opened.expected)
        if self.age(time) <= DAY and look.counts.count(leader)[0] >= bar:
            self.held = self.terms[leader] = time
        self.terms = {term: last for term, last in self.terms.items() if time - last < 2 * rule.recent}


@dataclasses.dataclass(slots=True)
class Pulse:
    """How steady a key's events are, those during a surge apart."""

    last_seen: float
    usual: float = 0.0  # its recent count, smoothed over three times `recent`
    active: float = 0.0  # for how long it has had events without a pause, in all; this fades
    pauses: float = 0.0  # how often it had no event for `recent`; this fades too

    def beat(self, look: Look, is_surging: bool) -> None:
        elapsed, self.last_seen = look.last_seen - self.last_seen, look.last_seen
        fading = 2 ** (-max(elapsed, 0) / WEEK)
        self.active, self.pauses = self.active * fading, self.pauses * fading
        if not is_surging:
            self.active += elapsed if 0 < elapsed <= look.rule.recent else 0
            self.usual += (look.counts.n_recent - self.usual) / (3 * LOOKS)

    def bearable_gap(self, rule: Rule) -> float:
        """For how long the key can be without events before that is a silence."""
        # Each pause makes the next less of a surprise: the mean run must be three `recent` for each.
        if not self.usual or self.active < 3 * rule.recent * self.pauses**2:
            return math.inf
        # Where there are no events, G is twice the expected count.
        return max(rule.min_count, rule.min_score / 2) / self.usual * rule.recent


class Watch:
    def __init__(self, last_seen: float) -> None:
        self.incidents: list[Incident] = []
        self.routine = Routine()
        self.pulse = Pulse(last_seen)
        self.last_words: str | None = None  # the document before a pause; `None` outside one
        self.due = -math.inf  # without new events, no look before this can change anything

    def review(self, look: Look, report: Report) -> None:
        """Bring the incidents up to this look, and report those that open or close."""
        rule, gap = look.rule, look.time - look.last_seen
        if gap <= rule.recent:
            self._end_pause(look)
            self.pulse.beat(look, is_surging=self._review_terms(look, report))
            self.due = look.time
        else:
            self._review_pause(look, report)
        for incident in list(self.incidents):
            if incident.opened.kind == "silence":
                is_over = not rule.recent < gap < rule.memory
            else:
                is_over, self.due = look.time - incident.held >= 2 * rule.recent, look.time
            if is_over:
                report(look.closing(incident.opened))
                self.incidents.remove(incident)

    def _open(self, alert: Alert, time: float, report: Report) -> Incident:
        self.incidents.append(Incident(alert, time))
        report(alert)
        return self.incidents[-1]

    def _review_terms(self, look: Look, report: Report) -> bool:
        """Returns whether the key is surging."""
        time, recent = look.time, look.rule.recent
        hot = look.hot(self.routine.spells.get(_SILENCE, ()))
        surges = [incident for incident in self.incidents if incident.opened.kind == "surge"]
        for incident in surges:
            incident.renew(hot, look)
        fresh = [entry for entry in hot if not any(entry.term in incident.terms for incident in surges)]
        if usual := [e for e in fresh if self.routine.explains(e.term, time, e.documents, recent)]:
            # A routine brings its rarer terms along, so those must now stand out by their share.
            fresh = [entry for entry in fresh if entry not in usual and look.has_grown_in_share(entry)]
        for entry in hot[:COMPARED]:
            if 2 * entry.documents >= hot[0].documents or is_word(entry.term):
                self.routine.note(entry.term, Spell(time, time, entry.documents), 2 * recent)

        # Words that turn up in an incident's own documents are part of it.
        for incident in surges:
            incident.take(look.sharing(fresh, list(incident.terms)), time)
            fresh = [entry for entry in fresh if entry.term not in incident.terms]
        # A new address or identifier is a detail of what is going on already, unless it dwarfs that.
        going_on = [entry.documents for entry in set(hot).difference(fresh)]
        bar = 2 * max([0, *going_on, *(look.counts.count(each.opened.terms[0])[0] for each in surges)])
        news = [entry for entry in fresh if is_word(entry.term) or entry.documents > bar]
        news = [entry for entry in news if not look.is_carried_along(entry)]
        # One fault tends to bring several messages, within a short while.
        if news and (not surges or surges[-1].age(time) > recent):
            surges.append(self._open(look.surge(list(dict.fromkeys(news + fresh))), time, report))
        if surges:
            surges[-1].take(fresh, time)
        return bool(hot or surges)

    def _review_pause(self, look: Look, report: Report) -> None:
        rule, pulse, gap = look.rule, self.pulse, look.time - look.last_seen
        if self.last_words is None:
            pulse.pauses += 1
            self.last_words = look.last_words() if pulse.bearable_gap(rule) < math.inf else ""
        bearable, self.due = pulse.bearable_gap(rule), look.last_seen + rule.memory
        if gap >= rule.memory or any(incident.opened.kind == "silence" for incident in self.incidents):
            return
        if gap < bearable:
            self.due = min(self.due, look.last_seen + bearable)
        elif self.routine.explains(_SILENCE, look.time, 0, rule.recent):
            self.due = look.time
        else:
            self._open(
                look.silence(pulse.usual * gap / rule.recent, self.last_words or None), look.time, report
            )

    def _end_pause(self, look: Look) -> None:
        start, end = self.pulse.last_seen, look.time - look.rule.recent / LOOKS
        if self.last_words is not None and end - start >= self.pulse.bearable_gap(look.rule):
            self.routine.note(_SILENCE, Spell(start, end, 0), 0)
        self.last_words = None

    def absorb(self, other: Watch) -> None:
        """Take over the other's incidents, and its memory if that is the longer."""
        ours = {incident.opened.id for incident in self.incidents}
        self.incidents += [incident for incident in other.incidents if incident.opened.id not in ours]
        if other.pulse.active > self.pulse.active:
            self.routine, self.pulse, self.last_words = other.routine, other.pulse, other.last_words
        self.due = -math.inf

    def snapshot(self) -> State:
        spells = self.routine.spells
        return {
            "incidents": [
                {
                    "opened": alerts.snapshot(incident.opened),
                    "held": incident.held,
                    "terms": Keys(incident.terms),
                    "last_hot": np.array(list(incident.terms.values()), np.float64),
                }
                for incident in self.incidents
            ],
            "subjects": Keys(subject for subject, own in spells.items() for _ in own),
            "spells": np.array([spell for own in spells.values() for spell in own], np.float64).ravel(),
            "pulse": np.array(dataclasses.astuple(self.pulse), np.float64),
            "last_words": self.last_words,
        }

    @classmethod
    def restored(cls, state: State) -> Watch:
        last_seen, *rates = checked_array(state, "pulse", np.float64, 4, -1e18, 1e150).tolist()
        require(min(rates) >= 0 and isinstance(state["last_words"], str | None), "a key's pulse is wrong")
        watch = cls(last_seen)
        watch.pulse, watch.last_words = Pulse(last_seen, *rates), state["last_words"]
        spells = checked_array(state, "spells", np.float64, 3 * len(state["subjects"]), -1e18, 1e150)
        for subject, spell in zip(state["subjects"], spells.reshape(-1, 3).tolist(), strict=True):
            watch.routine.spells.setdefault(subject, []).append(Spell(*spell))
        for part in state["incidents"]:
            require(type(part["held"]) is float and abs(part["held"]) <= 1e18, "an incident's time is wrong")
            last_hot = checked_array(part, "last_hot", np.float64, len(part["terms"]), -1e18, 1e18).tolist()
            terms = dict(zip(part["terms"], last_hot, strict=True))
            watch.incidents.append(Incident(alerts.restored(part["opened"]), part["held"], terms))
        return watch
