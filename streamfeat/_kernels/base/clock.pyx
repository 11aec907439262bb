"""An estimator's time, which counts events or microseconds, and how long its memory is.

Decay is forward decay (Cormode, Shkapenyuk, Srivastava and Xu, 2009): an event adds
2^((time − landmark) / half_life), so old counts need no update, and readers divide by today's such weight.
"""

cimport cython
from libc.math cimport INFINITY, isfinite, log2, rint

import datetime as dt
import time as machine
import warnings
from numbers import Real

import numpy as np

MICROSECOND = dt.timedelta(microseconds=1)
cdef object EPOCH = dt.datetime(1970, 1, 1)
cdef object UTC_EPOCH = EPOCH.replace(tzinfo=dt.UTC)
cdef double EARLIEST = (dt.datetime.min - EPOCH).total_seconds()
cdef double LATEST = (dt.datetime.max - EPOCH).total_seconds()
cdef double SKEW = 300  # seconds by which a sound clock may be ahead of this machine's
cdef int MOSTLY_LATE = 50  # the lateness at which a clock warns


class LeapError(ValueError):
    """An event's time lies far ahead of both the estimator's and the machine's."""


class LateWarning(RuntimeWarning):
    """Most recent events have come too late to count."""


def is_future(double seconds, /):
    """Whether a time in epoch seconds is more than five minutes past this machine's."""
    return seconds > machine.time() + SKEW


def microseconds(t, /):
    """An event's time since 1970. Whole microseconds are exact in a double, so a window's edge is too."""
    if type(t) is not float and type(t) is not int:
        if isinstance(t, np.datetime64):
            t = t.astype("M8[us]").item()
        elif type(t) is dt.date:
            t = dt.datetime.combine(t, dt.time())
        if isinstance(t, dt.datetime) and t == t:  # pandas' NaT is a datetime that is unequal to itself
            return float((t - (EPOCH if t.utcoffset() is None else UTC_EPOCH)) // MICROSECOND)
        if t is None or isinstance(t, dt.datetime):
            raise ValueError("t is missing: a span that is given as a timedelta needs each event's time")
        if not isinstance(t, Real) or isinstance(t, bool):
            raise TypeError(f"t must be a datetime or epoch seconds, got {t!r:.60}")
    if not (EARLIEST <= <double>t <= LATEST if type(t) is float else EARLIEST <= t <= LATEST):
        raise ValueError(f"t={t!r} is not a time between the years 1 and 9999 in epoch seconds")
    return rint(float(t) * 1e6) + 0.0  # never −0


def moment(double time):
    """Undoes `microseconds`."""
    return EPOCH + int(time) * MICROSECOND


cdef str spelled(double time):
    return f"{moment(time):%Y-%m-%d %H:%M:%S} UTC"


@cython.final
cdef class Clock:
    def __cinit__(self, *, double window, double half_life, read):
        if not (0 <= window < INFINITY and 0 <= half_life < INFINITY) or (window and half_life):
            raise ValueError("a clock takes a finite window or a finite half-life")
        self.window, self.half_life, self.read = window, half_life, read
        self.now = self.landmark = 0 if read is None else -INFINITY
        self.span = window or half_life or INFINITY
        self.reach = window or -log2(FADED) * half_life or INFINITY

    def blank(self):
        """A clock of the same kind, at its start."""
        return Clock(window=self.window, half_life=self.half_life, read=self.read)

    @property
    def seconds(self):
        """Now in epoch seconds; −inf before the first event, and where the clock counts events."""
        return -INFINITY if self.read is None else self.now / 1e6

    cdef double time_of(self, t) except? -1:
        """This runs Python code, so call it before entering a guard. It is 0 where `t` plays no part."""
        cdef double time = 0 if self.read is None else self.read(t)
        if not isfinite(time):
            raise ValueError("t must be finite")
        return time

    cdef int screen(self, double time) except -1:
        """Refuse a leap into the future, which would wipe out all counts, and keep track of late events.

        A stream that starts in the future, or has been advanced there, is a simulation's, and may leap.
        """
        if time - self.now > self.span and self.now > -INFINITY:
            if is_future(time / 1e6) and not is_future(self.now / 1e6):
                raise LeapError(
                    f"t is {spelled(time)}, which is in the future and far past the stream's "
                    f"{spelled(self.now)}; check its time zone and unit, or if that time has really come, "
                    "call advance(t) first"
                )
        if self.lateness >= 0:
            self.lateness = max(0, self.lateness + (1 if time <= self.now - self.reach else -1))
        if self.lateness == MOSTLY_LATE:
            self.lateness = -1
            warnings.warn(LateWarning(
                f"most recent events come too late to count: the latest is of {spelled(time)}, but the "
                f"stream has reached {spelled(self.now)}; check for a wrong time, or sort the events"
            ), stacklevel=2)
        return 0


cdef class Stream:
    """Counts on a clock: what the streams of text and of tables do alike as time moves on."""

    def __cinit__(self, *, Clock clock not None, **settings):
        """Cython hands the same arguments to each subclass's `__cinit__`, which takes those that it needs."""
        self.guard, self.clock = Guard(), clock

    cdef double total(self) noexcept:
        """The weight held, relative to the landmark."""

    cdef void expire(self) noexcept:
        """Follow the clock, which has just moved, and let go of what its window has passed."""

    cdef void fade(self, double floor) noexcept:
        """Let go of the entries that weigh less."""

    cdef bint is_worn(self) noexcept:
        """Whether most of the memory lies unused, or weights have left that dwarf the rest."""

    cdef int rebuild(self) except -1:
        """Replace the counts by a compact copy."""

    cdef dict times(self):
        """The clock's part of a snapshot."""
        return {"now": self.clock.now, "landmark": self.clock.landmark, "n_late": self.clock.late}

    cdef Move move_to_join(self, dict state, bint loading) except *:
        """The move to the later of our time and a snapshot's. `loading` must alter no count."""
        cdef Clock clock = self.clock
        cdef double now = state["now"], theirs = state["landmark"], landmark = max(theirs, clock.landmark)
        if not -INFINITY <= theirs <= now < INFINITY:
            raise ValueError("the times are out of order")
        now = max(now, clock.now)
        landmark = landmark if loading else next_landmark(clock, now, landmark)
        cdef double ours = decay(clock, clock.landmark, landmark)
        return Move(now, landmark, ours, decay(clock, theirs, landmark), not loading or landmark != theirs)

    cdef int settle(self, Move move) except -1:
        """Move the clock, and let go of what has expired or faded. Only Ctrl-C, after all that, can raise."""
        self.clock.now, self.clock.landmark = move.now, move.landmark
        self.expire()
        if move.sweep and self.clock.half_life:
            # Relative to the total once that is under 1, so that a stream of tiny weights keeps its ranking.
            self.fade(max(SMALLEST, FADED * min(decay(self.clock, move.now, move.landmark), self.total())))
        if self.is_worn():
            try:
                self.rebuild()
            except Exception:  # the old counts are whole, and the next event tries again
                pass
        return 0
