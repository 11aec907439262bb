"""What follows a run row by row."""

from __future__ import annotations

from .._input.events import Event


class Watcher:
    def before(self, seconds: float | None) -> None:
        """A row is about to be learned, or time has passed without one. Any thread may call this."""

    def after(self, event: Event, learned: int) -> None:
        """This row has been learned, and makes so many."""

    def close(self) -> None:
        """The input has ended, or the run was told to stop."""
