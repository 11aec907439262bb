# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""An estimator's time, which counts events or microseconds, and how long its memory is.

Decay is forward decay (Cormode, Shkapenyuk, Srivastava and Xu, 2009): an event adds
2^((time − landmark) / half_life), so old counts need no update, and readers divide by today's such weight.
"""

cimport cython
from libc.math cimport INFINITY, isfinite


@cython.final
cdef class Clock:
    def __cinit__(self, *, double window, double half_life, read):
        if not (0 <= window < INFINITY and 0 <= half_life < INFINITY) or (window and half_life):
            raise ValueError("a clock takes a finite window or a finite half-life")
        self.window, self.half_life, self.read = window, half_life, read
        self.now = self.landmark = 0 if read is None else -INFINITY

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
