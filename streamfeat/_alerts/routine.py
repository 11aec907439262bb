"""What a key does by the clock, such as a nightly job or a quiet weekend, and so is no news."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

HOUR = 3600e6  # times are microseconds
DAY = 24 * HOUR
WEEK = 7 * DAY
MEMORY = 2 * WEEK + DAY

_MAX_SUBJECTS = 1000
_PERIODS = (*(hours * HOUR for hours in (1, 2, 3, 4, 6, 8, 12)), DAY, WEEK)  # as in a crontab


class Spell(NamedTuple):
    """A stretch of time in which a term was hot, or a key silent."""

    start: float
    end: float
    peak: float  # the greatest recent count


class Routine:
    """The spells of the last two weeks, for each term. Those of silence are under the empty tuple."""

    def __init__(self) -> None:
        self.spells: dict[Hashable, list[Spell]] = {}  # the subject noted longest ago comes first

    def note(self, subject: Hashable, spell: Spell, slack: float) -> None:
        """Add a spell, or lengthen the last one if that ended at most `slack` before."""
        spells = self.spells.pop(subject, [])
        if spells and spell.start - spells[-1].end <= slack:
            last = spells.pop()
            spell = Spell(last.start, spell.end, max(last.peak, spell.peak))
        self.spells[subject] = [old for old in spells if old.end > spell.end - MEMORY] + [spell]
        if len(self.spells) > _MAX_SUBJECTS:
            del self.spells[next(iter(self.spells))]

    def explains(self, subject: Hashable, time: float, count: float, slack: float) -> bool:
        """Whether the same happened one and two periods ago, give or take `slack`.

        Both times it must have been at least half as strong.

        """
        spells = [spell for spell in self.spells.get(subject, ()) if count <= 2 * spell.peak]

        def spell_at(then: float) -> Spell | None:
            return next((spell for spell in spells if spell.start - slack <= then <= spell.end + slack), None)

        for period in _PERIODS:
            once, twice = spell_at(time - period), spell_at(time - 2 * period)
            if once and twice and once != twice and period >= 6 * slack:
                return True
        return False
