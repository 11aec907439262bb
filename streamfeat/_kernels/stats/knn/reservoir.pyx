"""The samples of a number and a label that a neighbour estimate is made from.

Changes reach the neighbourhoods only when an estimate is asked for, so a stream that nobody queries pays
nothing for them. The owner holds the lock.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport int64_t, uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, resized, roomier

import numpy as np

cdef uint64_t MAX_HELD = 2**31 - 1


@cython.final
cdef class Reservoir:
    """A uniform reservoir of `capacity` samples, or with 0 all of them until they are removed."""

    def __cinit__(self, *, n_neighbors, capacity, uint64_t seed):
        if n_neighbors < 1:
            raise ValueError(f"n_neighbors must be at least 1, got {n_neighbors!r}")
        self.k, self.capacity = min(n_neighbors, MAX_HELD), min(capacity, 2**63)
        self.jitter_seed, self.slot_seed, self.displaced = split_mix(seed, 0), split_mix(seed, 1), NONE

    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.changes)

    def __sizeof__(self):
        cdef size_t own = sizeof(Reservoir) + self.room * sizeof(Sample) + self.most_changes * sizeof(SampleChange)
        return own + (0 if self.index is None else self.index.__sizeof__())

    cdef int reserve(self, size_t more) except -1:
        """Make room for `more` calls of `add`. Slots may move."""
        if self.capacity:
            more = min(<uint64_t>more, self.capacity - self.size)
        if self.n_slots + more <= self.room:
            return 0
        if self.size + more > MAX_HELD:
            raise MemoryError("a neighbour estimate holds at most 2**31 - 1 samples")
        cdef size_t room = roomier(self.size, self.size + more)
        if self.capacity:
            room = min(<uint64_t>room, self.capacity)
        close_holes(self)
        self.slots = <Sample*>resized(self.slots, room, sizeof(Sample))
        self.room = room
        return 0

    cdef uint64_t add(self, double value, uint32_t label) noexcept nogil:
        """Offer a sample, and return its serial number."""
        cdef uint64_t serial = self.seen, slot = self.n_slots
        self.seen += 1
        if self.capacity and serial >= self.capacity:  # Vitter's algorithm R
            slot = split_mix(self.slot_seed, serial) % self.seen
            if slot >= self.capacity:
                self.displaced = label
                return serial
            self.displaced = self.slots[slot].label
            note(self, &self.slots[slot], False)
        else:
            self.displaced = NONE
            self.n_slots += 1
            self.size += 1
        self.slots[slot].value, self.slots[slot].serial, self.slots[slot].label = value, serial, label
        note(self, &self.slots[slot], True)
        return serial

    cdef void remove(self, uint64_t serial) noexcept nogil:
        """Let a sample go, if it is held. Not for a reservoir."""
        cdef Sample* sample = self.find(serial)
        if sample != NULL:
            note(self, sample, False)
            sample.label = NONE
            self.size -= 1

    cdef Sample* find(self, uint64_t serial) noexcept nogil:
        """The sample, or NULL if it is not held. Not for a reservoir."""
        # It lies this far from the end or, if later samples have left before it, nearer.
        cdef size_t low = self.n_slots - min(<uint64_t>self.n_slots, self.seen - serial)
        cdef size_t size = self.n_slots - low
        if size and self.slots[low].serial != serial:
            while size:
                low += (self.slots[low + size // 2].serial < serial) * (size - size // 2)
                size //= 2
        if low == self.n_slots or self.slots[low].serial != serial or self.slots[low].label == NONE:
            return NULL
        return &self.slots[low]

    cpdef double estimate(self) except -1:
        """Ross's estimate, clipped to [0, H(label)]. It is the same whenever earlier ones were asked for."""
        if self.index is not None and self.n_changes == 0:
            return self.known
        # Taken out meanwhile, so that a failure leaves no half-changed index behind.
        cdef Neighborhoods index = self.index
        cdef size_t i
        self.index = None
        if index is None or self.n_changes > self.most_changes:
            index = None  # its memory is freed first
            index = new_index(self)
        else:
            for i in range(self.n_changes):
                if self.changes[i].added:
                    index.add(self.changes[i].point)
                else:
                    index.remove(self.changes[i].point)
        # A change costs about what 2 × (k + labels) points of a new index do, and more in a large one.
        cdef size_t most = 4 + min(self.size // 4 // (self.k + index.n_groups), <size_t>1024)
        if most > self.most_changes:
            self.changes = <SampleChange*>resized(self.changes, 2 * most, sizeof(SampleChange))
            self.most_changes = 2 * most
        self.index, self.n_changes, self.known = index, 0, index.estimate()
        return self.known

    def export(self):
        """The serial numbers, values and labels of the samples held, in the order of their slots."""
        cdef size_t i, at = 0, size = self.size
        arrays = np.empty(size, np.int64), np.empty(size, np.float64), np.empty(size, np.uint32)
        cdef int64_t[::1] serials = arrays[0]
        cdef double[::1] values = arrays[1]
        cdef uint32_t[::1] labels = arrays[2]
        for i in range(self.n_slots):
            if self.slots[i].label != NONE and at < size:
                serials[at], values[at] = self.slots[i].serial, self.slots[i].value
                labels[at] = self.slots[i].label
                at += 1
        return arrays

    def restore(self, seen, serials, values, labels):
        """Fill a new one with what `export` gave. Without a reservoir, the samples may be in any order."""
        if type(seen) is not int or not 0 <= seen < 2**62:
            raise ValueError("the number of samples seen is not a count")
        if not len(serials) == len(values) == len(labels):
            raise ValueError("the samples' serial numbers, values and labels differ in number")
        if self.capacity and len(serials) != min(seen, self.capacity):
            raise ValueError(f"there are {len(serials)} samples where {min(seen, self.capacity)} belong")
        if len(np.unique(serials)) != len(serials) or not np.all((serials >= 0) & (serials < seen)):
            raise ValueError("the serial numbers are not distinct, or are out of range")
        if not np.all(np.isfinite(values) & (labels != NONE)):
            raise ValueError("a sample's value or label is out of range")
        order = np.arange(len(serials)) if self.capacity else np.argsort(serials)
        load(self, seen, serials[order], values[order], labels[order])


cdef int load(
    Reservoir self, uint64_t seen, const int64_t[:] serials, const double[:] values, const uint32_t[:] labels
) except -1:
    cdef size_t i, size = len(serials)
    if self.seen:
        raise ValueError("only new samples can be restored")
    self.reserve(size)
    for i in range(size):
        self.slots[i] = Sample(values[i], serials[i], labels[i])
    self.seen, self.size, self.n_slots, self.index = seen, size, size, None
    return 0


cdef inline Labelled point_of(Reservoir self, const Sample* sample) noexcept nogil:
    cdef Labelled result
    result.point.value, result.point.jitter = sample.value, split_mix(self.jitter_seed, sample.serial)
    result.label = sample.label
    return result


cdef inline void note(Reservoir self, const Sample* sample, bint added) noexcept nogil:
    if self.n_changes < self.most_changes:
        self.changes[self.n_changes].point, self.changes[self.n_changes].added = point_of(self, sample), added
    self.n_changes = min(self.n_changes, self.most_changes) + 1


cdef void close_holes(Reservoir self) noexcept:
    cdef size_t i, kept = 0
    for i in range(self.n_slots):
        self.slots[kept] = self.slots[i]
        kept += self.slots[i].label != NONE
    self.n_slots = kept


cdef Neighborhoods new_index(Reservoir self):
    cdef Neighborhoods index = Neighborhoods(n_neighbors=self.k)
    cdef Labelled* points = <Labelled*>resized(NULL, self.size, sizeof(Labelled))
    cdef size_t i, size = 0
    for i in range(self.n_slots):
        if self.slots[i].label != NONE:
            points[size] = point_of(self, &self.slots[i])
            size += 1
    try:
        index.fill(points, size)
    finally:
        PyMem_Free(points)
    return index
