"""The terms that are unusually common now."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Unpack

import numpy as np

from ._base import checks, forgetting
from ._base.errors import Setting, SettingError, SettingTypeError
from ._base.forgetting import Duration, Time
from ._base.state_checks import State, require
from ._base.traits import Traits
from ._file_format import Keys
from ._kernels.base import Clock
from ._kernels.estimators import EarlierStream, TrendStream
from ._kernels.tokenize import Reader
from ._text import consistency, options
from ._text.estimator import UnlabelledEstimator
from ._text.options import TextOptions
from .ranking import Entry, Ranking

__all__ = ["Trending"]

_GROUPED = 100  # how many of the top terms `groups` looks at
# The least shares of their documents that a term and its leader have in common.
_OF_TERM, _OF_LEADER = 0.6, 0.2


@options.takes(options.ALL)
class Trending(UnlabelledEstimator[TrendStream]):
    """Ranks terms by how much more common they are in recent documents than in earlier ones.

    A term's score is the G statistic, 2 N × MI, of present or absent against recent or earlier. Only
    terms that are more common among the recent are listed. A late document goes to the period that its time
    belongs to. To be woken by a change, use `Alerts`, which compares rates and not shares.

    Parameters
    ----------
    k
        How many terms a ranking lists by default, and a transform keeps.
    recent
        Which documents are recent: a number of them, or a `timedelta` of event time. All others are earlier.
    window, half_life
        How earlier documents are forgotten, by their age from now. Of the same kind as `recent`; a
        window must be longer.
    max_terms
        A hard cap on the terms with an earlier count; see `error_bound`.
    min_score
        Rankings and transforms leave out terms that score less. By chance alone, a term passes 10.8 about
        once in a thousand times, if documents are independent.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> trends = streamfeat.Trending(k=3, recent=2)
    >>> trends.learn_many(["request served"] * 8 + ["request failed: disk full", "disk full"])
    >>> dict(trends.top_k())
    {'disk': 10.008, 'full': 10.008, 'failed': 3.729}
    >>> trends.count("request")
    (1.0, 8.0)
    >>> dict(trends.groups())
    {('disk', 'full', 'failed'): 10.008}

    References
    ----------
    Dunning (1993). Accurate methods for the statistics of surprise and coincidence.

    """

    max_terms: int | None
    _earlier: EarlierStream

    def __init__(
        self,
        k: int = 10,
        *,
        recent: Duration = 1000,
        window: Duration | None = None,
        half_life: Duration | None = None,
        max_terms: int | None = None,
        min_score: float = 0.0,
        **text: Unpack[TextOptions],
    ) -> None:
        self.k = checks.integer("k", k, 1)
        self.min_score = checks.amount("min_score", min_score)
        memory = forgetting.check_memory(window, half_life, "max_terms", max_terms)
        self.recent = _checked_recent(recent, memory["window"], memory["half_life"])
        vars(self).update(memory)
        self._take_text(text)
        self._earlier_clock = forgetting.clock(self.window, self.half_life)
        self._start_empty(self._reader, forgetting.clock(self.recent, None))
        self._configure()

    def _start_empty(self, reader: Reader, clock: Clock) -> None:
        earlier_clock = self._earlier_clock.blank()
        earlier = EarlierStream(reader=reader, clock=earlier_clock, cap=self.max_terms or 0)
        stream = TrendStream(reader=reader, clock=clock, earlier=earlier)
        vars(self).update(
            _reader=reader, _clock=clock, _earlier_clock=earlier_clock, _earlier=earlier, _stream=stream
        )

    @property
    def _traits(self) -> Traits:
        return super()._traits._replace(
            needs_time=forgetting.is_timed(self.recent),
            span=forgetting.shortest(self.recent, self.half_life),
            measure="G statistic",
            ranks_groups=True,
            merge_obstacle=forgetting.merge_obstacle(recent=self.recent),
        )

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on", "k", "min_score"}

    def _scoring_options(self) -> dict[str, Any]:
        return {"k": checks.cut(self.k, 0), "min_score": self.min_score}

    def _bytes_held(self) -> int:
        return super()._bytes_held() + 200 * self._earlier.n_terms

    @property
    def n(self) -> float:
        """The total weight of the documents that are remembered, recent and earlier."""
        return sum(self._stream.totals())

    @property
    def n_recent(self) -> float:
        """The total weight of the recent documents."""
        return self._stream.totals()[0]

    @property
    def n_terms(self) -> int:
        """How many terms are held, in either period. O(recent terms)."""
        shared = self._stream.n_shared()
        return self._stream.n_terms + self._earlier.n_terms - shared

    @property
    def n_late(self) -> int:
        """How many documents came when `window` had already passed them."""
        return self._earlier_clock.late

    @property
    def error_bound(self) -> float:
        """The most by which `max_terms` has made any earlier count fall short."""
        return self._earlier.error_bound

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a document. An earlier `t` changes nothing."""
        forgetting.check_advance(self.recent)
        self._stream.advance(t)

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The document's terms that are in the current top k, with their counts."""
        return self._stream.transform(x)

    def count(self, term: Hashable) -> tuple[float, float]:
        """The weight of the recent documents that hold `term`, and that of the earlier ones."""
        return self._stream.measure_term(term)[:2]

    def expected(self, term: Hashable) -> float:
        """The recent count that `term` would have at its earlier rate; 0 without earlier documents."""
        n_recent, n_earlier = self._stream.totals()
        return self.count(term)[1] / n_earlier * n_recent if n_earlier else 0.0

    def score(self, term: Hashable) -> float:
        """The term's G statistic, whatever `min_score`; 0 unless it is more common among the recent."""
        return self._stream.measure_term(term)[2]

    def top_k(self, k: int | None = None) -> Ranking:
        """The terms that stand out most now. It is empty while either period has no documents."""
        ranking = self._ranking(k, self.k)
        if ranking and ranking[-1][1] < self.min_score:
            return Ranking(entry for entry in ranking if entry[1] >= self.min_score)
        return ranking

    def groups(self, k: int | None = None) -> Ranking:
        """The top 100 terms as tuples, one story each, scored by their first term. O(recent text).

        A term joins the first group whose leader is in at least 60% of the term's recent documents, these
        being at least 20% of the leader's. Otherwise it leads a new one.

        """
        k, scores = checks.cut(k, self.k), dict(self.top_k(_GROUPED))
        return Ranking(Entry(tuple(story), scores[story[0]]) for story in self._stories(list(scores))[:k])

    def _stories(self, terms: list[Hashable]) -> list[list[Hashable]]:
        """These terms, which come best first, in groups."""
        shared = self._overlaps(terms)
        counts = np.diag(shared) * (1 - 1e-12)  # a share that is on a limit passes, despite rounding
        follows = (shared >= _OF_TERM * counts[:, None]) & (shared >= _OF_LEADER * counts[None, :])
        members: dict[int, list[Hashable]] = {}
        for place, term in enumerate(terms):
            leader = next((leader for leader in members if follows[place, leader]), place)
            members.setdefault(leader, []).append(term)
        return list(members.values())

    def _overlaps(self, terms: list[Hashable]) -> Any:
        """For each two of at most 128 terms, the weight of the recent documents that hold both."""
        return self._stream.overlaps(terms)

    def _frequent(self, least: float, ratio: float) -> list[tuple[Hashable, float, float]]:
        """Each term with its two counts, where the recent reaches `least`, and `ratio` times the earlier."""
        return self._stream.frequent(least, ratio)

    def _snapshot(self) -> State:
        state = self._stream.snapshot()
        for period in state.values():
            period["terms"]["keys"] = Keys(period["terms"]["keys"])
        return state

    def _restore(self, state: State) -> None:
        self._check_state(state)
        self._stream.absorb(state)

    def _check(self) -> None:
        self._check_state(self._stream.snapshot())
        self._stream.check()

    def _check_state(self, state: State) -> None:
        recent, earlier = state["recent"], state["earlier"]
        consistency.check(recent, {"window": self.recent, "half_life": None})
        consistency.check(earlier, self._settings(Trending))
        if self.window is not None or self.half_life is not None:
            require(earlier["now"] == recent["now"], "the two periods differ in their time")
        if self.window is not None:
            edge = recent["now"] - self._clock.window
            require(np.all(earlier["documents"]["time"] <= edge), "a recent document is among the earlier")


def _checked_recent(recent: Any, window: Duration | None, half_life: Duration | None) -> Duration:
    span = forgetting.check_duration("recent", recent)
    if span is None:
        raise SettingTypeError("{recent} must be a number of documents or a timedelta, got None")
    for name, other in (("window", window), ("half_life", half_life)):
        if other is not None and forgetting.is_timed(other) != forgetting.is_timed(span):
            raise SettingError(
                "{recent} and {} must both be numbers of documents, or both spans of time; {recent} is {}",
                Setting(name),
                "a span of time" if forgetting.is_timed(span) else f"{span:,} documents",
            )
    if window is not None and forgetting.length(span) >= forgetting.length(window):
        raise SettingError("{recent} must be shorter than {window}, which holds the earlier documents too")
    return span
