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
    cdef public double span  # an event that would move the clock by more than this leaps
    cdef public double reach  # the age at which an event no longer counts
    cdef int lateness  # by how many the late events have lately outnumbered the others; −1 once it has warned

    cdef double time_of(self, t) except? -1
    cdef int screen(self, double time) except -1


cdef inline double arrival(Clock clock, double time) except? -1:
    """The time of the event that is about to be counted, given what `time_of` made of its `t`.

    This may refuse the event or warn, so call it once, before anything changes.
    """
    if clock.read is None:
        return clock.now + 1 if clock.window or clock.half_life else 0
    if clock.lateness > 0 or not -clock.reach < time - clock.now <= clock.span:
        clock.screen(time)
    return time


cdef inline bint is_late(Clock clock, double time) noexcept:
    return clock.window != 0 and time <= clock.now - clock.window


cdef inline double decay(Clock clock, double time, double landmark) noexcept:
    """What an event of weight 1 at `time` adds to counts that are kept relative to `landmark`."""
    return exp2((time - landmark) / clock.half_life) if clock.half_life and time != landmark else 1


cdef inline double next_landmark(Clock clock, double now, double landmark) noexcept:
    return now if clock.half_life and now - landmark > SWEEP * clock.half_life else landmark


cdef struct Move:  # of a clock, planned before anything changes
    double now, landmark  # where it leads
    double ours  # the factor that takes the counts held to the new landmark
    double theirs  # and the one for what arrives: an event's weight, or a snapshot's counts
    bint sweep  # whether to look for faded entries afterwards


cdef class Stream:
    cdef Guard guard  # held for every use of the counts
    cdef readonly Clock clock

    cdef double total(self) noexcept
    cdef void expire(self) noexcept
    cdef void fade(self, double floor) noexcept
    cdef bint is_worn(self) noexcept
    cdef int rebuild(self) except -1

    cdef dict times(self)
    cdef Move move_to_join(self, dict state, bint loading) except *
    cdef int settle(self, Move move) except -1


cdef inline Move move_for(Clock clock, double time) noexcept:
    """The move that an event at `time` brings."""
    cdef double now = max(clock.now, time), landmark = next_landmark(clock, now, clock.landmark)
    cdef double ours = decay(clock, clock.landmark, landmark)
    return Move(now, landmark, ours, decay(clock, time, landmark), landmark != clock.landmark)
