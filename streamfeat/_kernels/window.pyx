# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The documents that a window holds, by time. O(log n) a document, in whatever order they come.

To bound future scores, a ranking sets the oldest documents aside as `leaving`. Their expiry then keeps
its bounds true, since they are already out of the lasting counts.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from .counts cimport PLAN, REMOVE
from .memory cimport resized, roomier


@cython.final
cdef class Window:
    def __cinit__(self):
        self.lightest = INFINITY

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.size()):
            PyMem_Free(self.at(i))
        PyMem_Free(self.staying.records)
        PyMem_Free(self.leaving.records)

    def __sizeof__(self):
        return sizeof(Window) + self.n_bytes + (self.staying.capacity + self.leaving.capacity) * sizeof(void*)

    cdef int reserve(self, size_t extra) except -1:
        return reserve(&self.staying, extra)

    cdef void add(self, Record* record) noexcept:
        """Take ownership of a record. Room must be reserved."""
        push(&self.staying, record)
        self.n_bytes += record.n_bytes
        self.lightest, self.heaviest = min(self.lightest, record.weight), max(self.heaviest, record.weight)

    cdef Record* take(self) noexcept:
        """Give up the oldest record that is staying."""
        self.n_bytes -= self.staying.records[0].n_bytes
        return pop(&self.staying)

    cdef Record* at(self, size_t i) noexcept:
        if i < self.leaving.size:
            return self.leaving.records[i]
        return self.staying.records[i - self.leaving.size]

    cdef size_t size(self) noexcept:
        return self.staying.size + self.leaving.size

    cdef int plan(self, Table table, double mass) except -1:
        """Set documents aside until this much mass is leaving."""
        cdef Record* record
        while self.staying.size and self.leaving_mass < mass:
            reserve(&self.leaving, 1)
            record = pop(&self.staying)
            table.apply(record, PLAN)
            push(&self.leaving, record)
            self.leaving_mass += record.weight * record.mass
        return 0

    cdef bint expire(self, Table table, double cutoff) noexcept:
        """Remove the documents of `cutoff` or before. True if one of them was not planned to go."""
        cdef bint unplanned = False
        cdef Record* record
        while self.leaving.size and self.leaving.records[0].time <= cutoff:
            record = pop(&self.leaving)
            self.n_bytes -= record.n_bytes
            self.leaving_mass = self.leaving_mass - record.weight * record.mass if self.leaving.size else 0
            table.apply(record, REMOVE)
            PyMem_Free(record)
        while self.staying.size and self.staying.records[0].time <= cutoff:
            record, unplanned = self.take(), True
            table.apply(record, PLAN)
            table.apply(record, REMOVE)
            PyMem_Free(record)
        return unplanned


cdef int reserve(Heap* heap, size_t extra) except -1:
    cdef size_t capacity
    if heap.size + extra > heap.capacity:
        capacity = roomier(heap.capacity, heap.size + extra)
        heap.records = <Record**>resized(heap.records, capacity, sizeof(void*))
        heap.capacity = capacity
    return 0


cdef void push(Heap* heap, Record* record) noexcept:
    cdef size_t at = heap.size
    heap.size += 1
    while at and record.time < heap.records[(at - 1) // 2].time:
        heap.records[at] = heap.records[(at - 1) // 2]
        at = (at - 1) // 2
    heap.records[at] = record


cdef Record* pop(Heap* heap) noexcept:
    heap.size -= 1
    cdef Record* oldest = heap.records[0]
    cdef Record* last = heap.records[heap.size]
    cdef size_t at = 0, child = 1
    while child < heap.size:
        if child + 1 < heap.size and heap.records[child + 1].time < heap.records[child].time:
            child += 1
        if last.time <= heap.records[child].time:
            break
        heap.records[at] = heap.records[child]
        at, child = child, 2 * child + 1
    heap.records[at] = last
    return oldest
