"""What follows a run as it goes."""

from __future__ import annotations

import sys

import numpy as np
from numpy.typing import NDArray

from .._input.events import Event

ANY_NUMBER = sys.maxsize


class Watcher:
    """A run learns as many rows at once as all its watchers have room for."""

    sees_each = False  # whether it must `see` every document, so that they are learned one at a time

    def before(self, read: int, seconds: float | None) -> None:
        """So many rows are done with, and the clock is about to reach this time, with a row or without."""

    def room(self, rows: NDArray[np.int64], t: NDArray[np.float64] | None, learned: int) -> int:
        """How many of the next rows, which have these numbers and times, may pass unseen. At least 1."""
        return ANY_NUMBER

    def see(self, event: Event) -> None:
        """This document has just been learned."""

    def after(self, learned: int) -> None:
        """So many rows have been learned."""

    def close(self, read: int) -> None:
        """The input has ended after so many rows, or the run was told to stop."""
