"""An estimator's time, which counts events or microseconds, and how long its memory is.

Decay is forward decay (Cormode, Shkapenyuk, Srivastava and Xu, 2009): an event adds
2^((time − landmark) / half_life), so old counts need no update, and readers divide by today's such weight.
"""

cimport cython
from libc.math cimport INFINITY, isfinite, rint

import datetime as dt
from numbers import Real

import numpy as np

MICROSECOND = dt.timedelta(microseconds=1)
cdef object EPOCH = dt.datetime(1970, 1, 1)
cdef object UTC_EPOCH = EPOCH.replace(tzinfo=dt.UTC)
cdef double EARLIEST = (dt.datetime.min - EPOCH).total_seconds()
cdef double LATEST = (dt.datetime.max - EPOCH).total_seconds()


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
            raise ValueError("t is missing: a window or half_life given as a timedelta needs each event's time")
        if not isinstance(t, Real) or isinstance(t, bool):
            raise TypeError(f"t must be a datetime or epoch seconds, got {t!r:.60}")
    if not (EARLIEST <= <double>t <= LATEST if type(t) is float else EARLIEST <= t <= LATEST):
        raise ValueError(f"t={t!r} is not a time between the years 1 and 9999 in epoch seconds")
    return rint(float(t) * 1e6) + 0.0  # never −0


def moment(double time):
    """Undoes `microseconds`."""
    return EPOCH + int(time) * MICROSECOND


@cython.final
cdef class Clock:
    def __cinit__(self, *, double window, double half_life, read):
        if not (0 <= window < INFINITY and 0 <= half_life < INFINITY) or (window and half_life):
            raise ValueError("a clock takes a finite window or a finite half-life")
        self.window, self.half_life, self.read = window, half_life, read
        self.now = self.landmark = 0 if read is None else -INFINITY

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
