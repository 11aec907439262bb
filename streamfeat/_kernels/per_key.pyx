"""The keys of a `PerKey`: which estimator an event goes to, and which to drop as their one clock moves.

Times are microseconds, and 0 throughout for an estimator without event time. Learning takes the roster's
guard; any other use is within `with roster.guard`.

Seeing a key is O(1): it keeps its old place in the order until that place comes first. So each key stands in
the order under a time that is no later than when it was last seen.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from streamfeat._kernels.base cimport Clock, Guard, amount, arrival, is_late, is_missing
from streamfeat._kernels.counts cimport Document
from streamfeat._kernels.topk cimport TextStream
from streamfeat._kernels.batch cimport NOT_TEXT, Slice

from collections.abc import Mapping

from sortedcontainers import SortedList
from streamfeat._kernels.base import moment

cpdef enum:
    MAX_KEYS = 1_000_000  # unless the user sets a limit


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


@cython.boundscheck(True)
cdef inline object checked_item(list items, size_t i):
    """A key's `__hash__` could shorten the list."""
    return items[i]


@cython.final
cdef class Member:
    cdef object learner  # the model's shortest way to learn
    cdef readonly double time  # when the key was last seen
    cdef double now  # the model's clock is known to have reached this
    cdef uint64_t serial  # orders equal times by arrival; 0 until it is held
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
    cdef readonly Guard guard
    cdef readonly Clock clock  # with the estimator's window, if that is of event time
    cdef readonly dict members  # by key
    cdef public object n_dropped  # keys that the limit pushed out
    cdef public object estimator  # of which each key gets a clone
    cdef Py_ssize_t max_keys  # 0 for none
    cdef object order  # of Places
    cdef uint64_t serial  # the last that was given out
    cdef double due  # no key's window empties before this

    def __cinit__(self, estimator, *, Clock clock not None, Py_ssize_t max_keys):
        self.estimator, self.clock, self.max_keys = estimator, clock, max_keys
        self.members, self.order, self.due, self.n_dropped = {}, SortedList(), INFINITY, 0
        self.guard = Guard()
        self.guard.reentrant = True

    def learn(self, key, x, y, w, t, /):
        cdef double weight = amount("w", w), time = self.clock.time_of(t)
        self.guard.enter()
        try:
            member = self.admit(key, time)
            if member is not None:
                member.learner.learn(x, y, w, t)
                self.note(member, weight, time)
        finally:
            self.guard.leave()

    def learn_texts(
        self, list keys not None, Slice texts not None, list labels,
        bytes weights not None, bytes times not None, size_t start, size_t stop,
    ):
        """Learn a stretch of rows, whose estimator is a `TextStream`. An error gets its `row`.

        `weights` and `times` are arrays of doubles that have been checked. Returns where it has stopped,
        which is early at a key whose own estimator has been set to read another field.
        """
        cdef Document document, scratch = Document.__new__(Document)
        cdef TextStream stream
        cdef size_t row = start
        on = self.estimator.on
        if stop > min(texts.size, len(weights) // sizeof(double), len(times) // sizeof(double)):
            raise ValueError("the columns differ in length")
        self.guard.enter()
        try:
            for row in range(start, stop):
                PyErr_CheckSignals()
                label = None if labels is None else checked_item(labels, row)
                if labels is not None and is_missing(label):
                    continue
                weight = (<const double*><const char*>weights)[row]
                time = (<const double*><const char*>times)[row]
                member = self.admit(checked_item(keys, row), time)
                if member is None:
                    continue
                stream, document = <TextStream?>member.learner, None
                if stream.reader.on != on:
                    return row
                if texts.spans[row].width != NOT_TEXT:
                    document = stream.reader.read_span(texts.spans[row], scratch)
                if document is None:
                    document = stream.reader.read_document(texts[row])
                stream.learn_at(document, label, weight, time)
                self.note(member, weight, time)
            return stop
        except BaseException as error:
            error.row = row
            raise
        finally:
            self.guard.leave()

    cdef Member admit(self, key, double time):
        """The member that is to learn an event, which is not yet held if it is new; None for a late event."""
        cdef Clock clock = self.clock
        if arrival(clock, time) <= clock.now - clock.reach:
            clock.late += 1
            if is_late(clock, time):
                return None
        cdef Member member = self.members.get(key)
        if member is None:
            if time < self.due:
                self.check_room(1)
            member = Member(key, self.estimator._blank_clone())
        # An event is late, or leaps, by the shared clock, whenever its key was last asked for.
        if time < clock.now or (member.serial and time - member.now > clock.span):
            self.catch_up(member)
        return member

    cdef int note(self, Member member, double weight, double time) except -1:
        """Take note of an event that the member has learned."""
        if weight:
            member.now = max(member.now, time)
            if member.serial:
                self.see(member, time)
            else:
                self.add(member, time)
        self.clock.now = max(self.clock.now, time)
        if self.clock.now >= self.due or self.is_over():
            self.drop()
        return 0

    cdef int check_room(self, Py_ssize_t n_new) except -1:
        if not self.max_keys and len(self.members) + n_new > MAX_KEYS:
            raise ValueError(
                f"there would be more keys than the limit of {<int>MAX_KEYS:,}; "
                "choose a field with fewer values, or set max_keys to drop the keys seen longest ago"
            )
        return 0

    cdef bint is_over(self) noexcept:
        return 0 < self.max_keys < len(self.members)

    def advance(self, double time, n_late=0):
        """Move the clock on to `time`, and take over a count of late events."""
        self.clock.now = max(self.clock.now, time)
        self.clock.late += n_late
        self.drop()

    def seen_since(self, double time):
        """The members that were seen at that time or later. O(keys)."""
        cdef Member member
        cdef list seen = []
        for member in self.members.values():
            if member.time >= time:
                seen.append(member)
        return seen

    def model(self, key, /):
        """The key's estimator, brought up to the clock."""
        member = self.members[key]
        self.catch_up(member)
        return member.model

    cdef int catch_up(self, Member member) except -1:
        if self.clock.read is not None and member is not None and member.now < self.clock.now:
            member.model.advance(moment(self.clock.now))
            member.now = self.clock.now
        return 0

    cdef void see(self, Member member, double time) noexcept:
        if time >= member.time:
            self.serial += 1
            member.time, member.serial = time, self.serial

    cdef int add(self, Member member, double time) except -1:
        self.see(member, time)
        self.order.add(Place(member))
        self.members[member.key] = member
        self.due = min(self.due, member.time + (self.clock.window or INFINITY))
        return 0

    def enter(self, key, model, double time):
        """Hold a new key, as last seen at that time. O(log keys)."""
        self.add(Member(key, model), time)

    cdef drop(self):
        """Drop the keys whose windows have emptied, then those past the limit. Amortised O(log keys)."""
        cdef double window = self.clock.window or INFINITY, edge = self.clock.now - window
        cdef Place place
        while self.members:
            place = self.order[0]
            member = place.member
            if place.time > edge and not self.is_over():
                self.due = place.time + window
                return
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
        self.check_room(len(other.members.keys() - self.members.keys()))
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
        self.n_dropped += other.n_dropped
        self.advance(other.clock.now, other.clock.late)

    def oldest_first(self):
        return sorted(self.members.values(), key=Place)
