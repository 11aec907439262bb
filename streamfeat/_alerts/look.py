"""One look at a key's counts: which terms are hot, and how an alert about them reads."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from .._kernels.base import by_name
from ..trending import Trending
from .alert import Alert, utc
from .journal import Journal, as_text
from .routine import MEMORY, Spell

LOOKS = 5  # in each `recent`
WARM_UP = 3  # times `recent`
COMPARED = 60  # of a key's hot terms, how many are compared by their documents

_TOLD = 20  # terms in an alert
_CROWD = 4  # stories


class Rule(NamedTuple):
    """The settings, with spans in microseconds."""

    recent: float
    half_life: float  # 0 for none
    min_count: float
    min_ratio: float
    min_score: float

    @property
    def memory(self) -> float:
        """For how long a key without events is kept in mind."""
        return MEMORY + 100 * self.recent


class Hot(NamedTuple):
    term: Hashable
    documents: float  # recent ones that hold it
    expected: float
    score: float


def poisson_g(count: float, expected: float) -> float:
    """Twice the log-likelihood ratio of a Poisson count's own rate against an expected one."""
    return max(0.0, 2 * ((count * math.log(count / expected) if count else 0) - (count - expected)))


def is_word(term: Hashable) -> bool:
    """A term with a digit is mostly an address or an identifier: a detail of a story, and not a story."""
    return not any(map(str.isdigit, str(term)))


@dataclasses.dataclass(slots=True)
class Look:
    """A key at one time. Its recent documents are those from `time − recent` up to just before `time`."""

    rule: Rule
    time: float
    start: float  # of the stream
    key: Hashable
    is_keyed: bool
    counts: Trending
    last_seen: float
    journal: Journal

    def hot(self, silences: Iterable[Spell]) -> list[Hot]:
        """Best first. The earlier rate is over all of the stream's time but the key's `silences`."""
        rule, edge = self.rule, self.time - self.rule.recent
        if self.time - self.start < WARM_UP * rule.recent:
            return []
        exposure = self._weighted_time(self.start, edge)
        exposure -= sum(self._weighted_time(spell.start, min(spell.end, edge)) for spell in silences)
        share = rule.recent / max(exposure, rule.recent / 2)  # of an earlier count that is expected now
        found = []
        for term, count, earlier in self.counts._frequent(rule.min_count, rule.min_ratio * share):
            # Both counts against their common rate, since early in a stream the earlier one is uncertain too.
            common = (count + earlier) / (1 + share)
            score = poisson_g(count, common * share) + poisson_g(earlier, common) if count else 0.0
            if score >= rule.min_score and count > earlier * share:
                found.append(Hot(term, count, earlier * share, score))
        found.sort(key=lambda hot: (*_rank(hot), by_name(hot.term)))
        return self._without_crowd(found)

    def _without_crowd(self, hot: list[Hot]) -> list[Hot]:
        """Where each request logs many lines, new identifiers are always hot. They come in a crowd."""
        details = {entry.term: entry.documents for entry in hot if not is_word(entry.term)}
        stories = self.counts._stories(list(details)[:COMPARED]) if len(details) >= _CROWD else []
        bar = 2 * details[stories[_CROWD - 1][0]] if len(stories) >= _CROWD else 0
        return [entry for entry in hot if details.get(entry.term, math.inf) > bar]

    def has_grown_in_share(self, hot: Hot) -> bool:
        return hot.documents >= self.rule.min_ratio * self.counts.expected(hot.term)

    def is_carried_along(self, hot: Hot) -> bool:
        """Whether it only keeps its share, up to chance, of a traffic that has not risen enough to alert."""
        at_its_share, rule = self.counts.expected(hot.term), self.rule
        if not 0 < at_its_share < rule.min_ratio * hot.expected:
            return False
        return poisson_g(hot.documents, at_its_share) < rule.min_score

    def sharing(self, candidates: list[Hot], terms: list[Hashable]) -> list[Hot]:
        """The candidates of whose recent documents at least half hold one and the same of these terms."""
        candidates, terms = candidates[:COMPARED], terms[:COMPARED]
        if not candidates or not terms:
            return []
        shared = self.counts._overlaps([*terms, *(entry.term for entry in candidates)])
        most = shared[len(terms) :, : len(terms)].max(axis=1)
        return [entry for entry, both in zip(candidates, most, strict=True) if 2 * both >= entry.documents]

    def _weighted_time(self, start: float, end: float) -> float:
        """What documents would weigh now that had come one a microsecond from `start` to `end`."""
        if not (life := self.rule.half_life / math.log(2)) or end <= start:
            return max(0, end - start)
        return -life * math.exp((end - self.time) / life) * math.expm1((start - end) / life)

    def surge(self, hot: list[Hot]) -> Alert:
        """The opening of an incident, told by the story of the best of these terms."""
        story, terms_of = self.counts._stories([e.term for e in hot[:COMPARED]])[0], self.counts._reader.terms
        example = self.journal.latest(self.key, lambda document: story[0] in terms_of(document)) or ()
        # Terms that rose alike read best in the order of the message.
        places = {term: place for place, term in enumerate(dict.fromkeys(terms_of(example)))}
        told = [entry for entry in hot if entry.term in story]
        told.sort(key=lambda entry: (*_rank(entry), places.get(entry.term, math.inf)))
        terms = tuple(entry.term for entry in told[:_TOLD])
        return self._opening("surge", terms, *told[0][1:], as_text(example))

    def last_words(self) -> str:
        return as_text(self.journal.latest(self.key, lambda _: True) or ())

    def silence(self, expected: float, example: str | None) -> Alert:
        return self._opening("silence", (), 0.0, expected, poisson_g(0, expected), example)

    def closing(self, opened: Alert) -> Alert:
        count = self.counts.count(opened.terms[0])[0] if opened.terms else self.counts.n_recent
        score = poisson_g(count, opened.expected) if opened.terms and count > opened.expected > 0 else 0.0
        return opened._replace(event="close", time=utc(self.time), count=count, score=score)

    def _opening(self, kind: Any, terms: tuple[Hashable, ...], *numbers_and_example: Any) -> Alert:
        import hashlib  # it loads OpenSSL, which a run without alerts can do without

        key = self.key if self.is_keyed else None
        name = hashlib.sha256(ascii((kind, key, self.time)).encode()).hexdigest()[:16]
        return Alert("open", name, kind, utc(self.time), key, terms, *numbers_and_example)


def _rank(hot: Hot) -> tuple[float, bool]:
    """Scores are rounded, since merging may change their last digits."""
    return -float(f"{hot.score:.9g}"), not is_word(hot.term)
