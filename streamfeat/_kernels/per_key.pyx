"""The keys of a `PerKey`: which estimator an event goes to, and which to drop as their one clock moves.

Times are microseconds, and 0 throughout for an estimator without event time. `learn` locks the roster;
any other use is within `with roster`, which a thread may enter again.

Seeing a key is O(1): it keeps its old place in the order until that place comes first. So each key stands in
the order under a time that is no later than when it was last seen.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from streamfeat._kernels.base cimport Guard, amount, is_missing

from collections.abc import Mapping

from sortedcontainers import SortedList
from streamfeat._kernels.base import microseconds, moment

cdef enum:
    AHEAD = 64  # old places that are renewed before they are due, since the order is in the cache by then

cdef extern from "pythread.h":
    unsigned long PyThread_get_thread_ident()


cpdef key_of(x, by):
    if type(x) is not dict and not isinstance(x, Mapping):
        raise TypeError(f"by={by!r} needs a dict with that field, got {type(x).__name__}")
    key = (<dict>x).get(by) if type(x) is dict else x.get(by)
    if is_missing(key):
        raise ValueError(f"by={by!r}, but the event has no key there; it has {list(x)!r:.200}")
    try:
        hash(key)
    except TypeError:
        raise TypeError(f"the key in {by!r} must be hashable, got {key!r:.60}") from None
    return key


cpdef dict without(x, by):
    cdef dict rest = dict(x)
    del rest[by]
    return rest


@cython.final
cdef class Member:
    cdef object learner  # the model's shortest way to learn
    cdef readonly double time  # when the key was last seen
    cdef double now  # the model's clock is known to have reached this
    cdef uint64_t serial  # orders equal times by arrival
    cdef readonly object key, model

    def __cinit__(self, key, model, /):
        self.key, self.model, self.learner = key, model, model._event_learner()
        self.time = self.now = -INFINITY


@cython.final
@cython.no_gc_clear
cdef class Place:
    """Where a member stood when it entered the order. A tuple would take three cache misses to compare."""

    cdef double time
    cdef uint64_t serial
    cdef Member member

    def __cinit__(self, Member member not None, /):
        self.time, self.serial, self.member = member.time, member.serial, member

    def __lt__(self, Place other not None):
        return self.time < other.time or (self.time == other.time and self.serial < other.serial)


@cython.final
@cython.no_gc_clear
cdef class Roster:
    cdef readonly dict members  # by key
    cdef readonly double window  # infinite where keys do not expire
    cdef public double now
    cdef public object n_dropped, n_late  # keys that the limit pushed out; events that the window had passed
    cdef public object estimator  # of which each key gets a clone
    cdef public object by  # the field that holds the key
    cdef public bint hides_key  # whether the estimator reads all fields, so that the key's must be taken out
    cdef bint timed, labelled  # whether events come with a time, and with a label
    cdef Guard guard
    cdef size_t depth  # how often the guard's owner has entered
    cdef Py_ssize_t max_keys
    cdef object order  # of Places
    cdef uint64_t serial  # the last that was given out
    cdef double due  # no key's window empties before this

    def __cinit__(self, estimator, *, bint timed, bint labelled, double window, Py_ssize_t max_keys):
        self.estimator, self.timed, self.window, self.max_keys = estimator, timed, window, max_keys
        self.members, self.order, self.now, self.due = {}, SortedList(), -INFINITY if timed else 0, INFINITY
        self.labelled, self.guard = labelled, Guard()
        self.n_dropped = self.n_late = 0

    cdef int lock(self) except -1:
        if self.guard.owner != PyThread_get_thread_ident():
            self.guard.enter()
        self.depth += 1
        return 0

    cdef void unlock(self) noexcept:
        self.depth -= 1
        if not self.depth:
            self.guard.leave()

    def __enter__(self):
        self.lock()

    def __exit__(self, *failure):
        if self.guard.owner == PyThread_get_thread_ident():
            self.unlock()

    def learn(self, x, y, w, t, /):
        if self.labelled:
            if y is ...:
                raise TypeError(f"{type(self.estimator).__name__} needs a label, y")
            if is_missing(y):
                return
        key = key_of(x, self.by)
        if self.hides_key:
            x = without(x, self.by)
        self.lock()
        try:
            self.deliver(key, x, y, w, t)
        finally:
            self.unlock()

    cdef int deliver(self, key, x, y, w, t) except -1:
        cdef double time = microseconds(t) if self.timed else 0
        if time <= self.now - self.window:
            self.n_late += 1
            return 0
        cdef Member member = self.members.get(key)
        cdef bint is_new = member is None
        if is_new:
            member = Member(key, self.estimator._blank_clone())
        if time < self.now:  # a late event meets the same clock, whenever its key was last asked for
            self.catch_up(member)
        member.learner.learn(x, y, w, t)
        if amount("w", w):
            member.now = max(member.now, time)
            if is_new:
                self.add(member, time)
            else:
                self.see(member, time)
        self.now = max(self.now, time)
        if self.now >= self.due or len(self.members) > self.max_keys:
            self.drop()
        return 0

    def model(self, key, /):
        """The key's estimator, brought up to the clock."""
        member = self.members[key]
        self.catch_up(member)
        return member.model

    cdef int catch_up(self, Member member) except -1:
        if self.timed and member is not None and member.now < self.now:
            member.model.advance(moment(self.now))
            member.now = self.now
        return 0

    cdef void see(self, Member member, double time) noexcept:
        if time >= member.time:
            self.serial += 1
            member.time, member.serial = time, self.serial

    cdef int add(self, Member member, double time) except -1:
        self.see(member, time)
        self.order.add(Place(member))
        self.members[member.key] = member
        self.due = min(self.due, member.time + self.window)
        return 0

    def enter(self, key, model, double time):
        """Hold a new key, as last seen at that time. O(log keys)."""
        self.add(Member(key, model), time)

    cpdef drop(self):
        """Let go of the keys whose windows have emptied, then of those past the limit. Amortised O(log keys)."""
        cdef double edge = self.now - self.window
        cdef Place place
        cdef size_t ahead = AHEAD
        while self.members:
            place = self.order[0]
            member = place.member
            if place.time > edge and len(self.members) <= self.max_keys:
                if not ahead or member.serial == place.serial:
                    self.due = place.time + self.window
                    return
                ahead -= 1
            # The old place goes last, so that Ctrl-C leaves no key without one.
            if self.members.get(member.key) is member:
                if member.serial != place.serial:
                    self.order.add(Place(member))
                else:
                    del self.members[member.key]
                    self.n_dropped += place.time > edge
            self.order.pop(0)
        self.due = INFINITY

    def absorb(self, Roster other not None):
        """Take over the models of a copy. Shared keys merge there, so that if one cannot, nothing changes."""
        cdef Member ours
        newcomers = other.oldest_first()
        for theirs in newcomers:
            if theirs.key in self.members:
                theirs.model._merge(self.members[theirs.key].model)
        for theirs in newcomers:
            ours = self.members.get(theirs.key)
            if ours is None:
                self.enter(theirs.key, theirs.model, theirs.time)
            else:
                ours.model, ours.learner = theirs.model, theirs.model._event_learner()
                self.see(ours, theirs.time)
        self.now = max(self.now, other.now)
        self.n_dropped += other.n_dropped
        self.n_late += other.n_late
        self.drop()

    def oldest_first(self):
        return sorted(self.members.values(), key=Place)
