cimport cython
from libc.math cimport exp2
from libc.stdint cimport uint64_t

cdef extern from *:
    const double SWEEP "8.0"  # half-lives between moves of the landmark; an entry fades in 30, so meets few
    const double FADED "1e-9"  # the weight below which a decayed entry is let go


@cython.final
cdef class Clock:
    cdef readonly object read  # turns `t` into microseconds; None where time is the number of events
    cdef readonly double window, half_life  # in the clock's unit; 0 where the memory is not of that kind
    cdef readonly double now  # the greatest time so far; −inf before the first event time
    cdef readonly double landmark  # the time at which an event of weight 1 adds exactly 1; at most `now`
    cdef readonly uint64_t late  # how many events came when the window had passed them

    cdef double time_of(self, t) except? -1


cdef inline double arrival(Clock clock, double time) noexcept:
    """The time of the event that is about to be counted, given what `time_of` made of its `t`."""
    if clock.read is not None:
        return time
    return clock.now + 1 if clock.window or clock.half_life else 0


cdef inline bint is_late(Clock clock, double time) noexcept:
    return clock.window != 0 and time <= clock.now - clock.window


cdef inline double decay(Clock clock, double time, double landmark) noexcept:
    """What an event of weight 1 at `time` adds to counts that are kept relative to `landmark`."""
    return exp2((time - landmark) / clock.half_life) if clock.half_life and time != landmark else 1


cdef inline double next_landmark(Clock clock, double now, double landmark) noexcept:
    return now if clock.half_life and now - landmark > SWEEP * clock.half_life else landmark
