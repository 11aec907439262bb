"""One way in which the rows of a label differ from the rest."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import NamedTuple

__all__ = ["Contrast"]


class Contrast(NamedTuple):
    """A condition on one column, which a label's rows meet more often than the others do.

    `FeatureSelector.explain` gives these. The condition is that the column has a `value`, or that
    `low <= x < high`, or, where all three are `None`, that the column is absent.

    Attributes
    ----------
    column
        The feature's name.
    value
        A category's value.
    low, high
        The ends of a range of numbers. Either may be infinite.
    share
        The share of the label's rows that meet the condition.
    rest
        The share of all other rows that meet it, which is smaller.
    score
        The mutual information, in nats, of meeting the condition and having the label.

    Examples
    --------
    >>> import math, streamfeat
    >>> streamfeat.Contrast("ms", None, 250.0, math.inf, share=0.9, rest=0.2, score=0.11).condition
    'ms >= 250'

    """

    column: Hashable
    value: Hashable
    low: float | None
    high: float | None
    share: float
    rest: float
    score: float

    @property
    def condition(self) -> str:
        """The condition in words, such as `region = eu`, `10 <= ms < 20` or `ms is absent`."""
        if self.low is None or self.high is None:
            return f"{self.column} is absent" if self.value is None else f"{self.column} = {self.value}"
        (low, after_low), (high, after_high) = _shown(self.low), _shown(self.high)
        below = f"{self.column} {'<=' if after_high else '<'} {high}"
        if self.low == -math.inf:
            return f"{self.column} is present" if self.high == math.inf else below
        if self.high == math.inf:
            return f"{self.column} {'>' if after_low else '>='} {low}"
        return f"{low} {'<' if after_low else '<='} {below}"


Contrast.__module__ = "streamfeat"


def _shown(edge: float) -> tuple[str, bool]:
    """An edge as text, and whether it lies just after that number, as -1.9999999999999998 does after -2."""
    own, before = (repr(float(x)).removesuffix(".0") for x in (edge, math.nextafter(edge, -math.inf)))
    return (before, True) if len(before) + 3 < len(own) else (own, False)
