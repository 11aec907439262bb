"""The documents that a window holds, by time.

To bound future scores, a ranking sets the oldest documents aside as `leaving`. Their expiry then keeps
its bounds true, since they are already out of the lasting counts.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY

from streamfeat._kernels.base cimport free_heap, is_due, pop, push, reserve_heap
from streamfeat._kernels.counts cimport DROP, PLAN, REMOVE


@cython.final
cdef class Window:
    def __cinit__(self):
        self.lightest = INFINITY

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.size()):
            PyMem_Free(self.at(i))
        free_heap(&self.staying)
        free_heap(&self.leaving)

    def __sizeof__(self):
        return sizeof(Window) + self.n_bytes + (self.staying.capacity + self.leaving.capacity) * sizeof(void*)

    cdef int reserve(self, size_t extra) except -1:
        return reserve_heap(&self.staying, extra)

    cdef void add(self, Record* record) noexcept:
        """Take ownership of a record. Room must be reserved."""
        push(&self.staying, record)
        self.n_bytes += record.n_bytes
        self.lightest, self.heaviest = min(self.lightest, record.weight), max(self.heaviest, record.weight)

    cdef Record* take(self) noexcept:
        """Give up the oldest record that is staying."""
        cdef Record* record = <Record*>pop(&self.staying)
        self.n_bytes -= record.n_bytes
        return record

    cdef Record* at(self, size_t i) noexcept:
        if i < self.leaving.size:
            return <Record*>self.leaving.records[i]
        return <Record*>self.staying.records[i - self.leaving.size]

    cdef size_t size(self) noexcept:
        return self.staying.size + self.leaving.size

    cdef int plan(self, Corpus corpus, double mass) except -1:
        """Set documents aside until this much mass is leaving."""
        cdef Record* record
        while self.staying.size and self.leaving_mass < mass:
            reserve_heap(&self.leaving, 1)
            record = <Record*>pop(&self.staying)
            corpus.apply(record, PLAN)
            push(&self.leaving, record)
            self.leaving_mass += record.weight * record.mass
        return 0

    cdef Record* due(self, double cutoff) noexcept:
        """A record of `cutoff` or before, or NULL."""
        if is_due(&self.leaving, cutoff):
            return <Record*>self.leaving.records[0]
        return <Record*>self.staying.records[0] if is_due(&self.staying, cutoff) else NULL

    cdef bint remove(self, Corpus corpus, Record* record) noexcept:
        """Take out of the corpus, and free, the record that `due` gave. True if it was not planned to go."""
        cdef bint planned = self.leaving.size and record == self.leaving.records[0]
        if planned:
            pop(&self.leaving)
            self.n_bytes -= record.n_bytes
            self.leaving_mass = self.leaving_mass - record.weight * record.mass if self.leaving.size else 0
        else:
            self.take()
        corpus.apply(record, REMOVE if planned else DROP)
        PyMem_Free(record)
        return not planned

    cdef bint expire(self, Corpus corpus, double cutoff) noexcept:
        """Remove the documents of `cutoff` or before. True if one of them was not planned to go."""
        cdef bint unplanned = False
        while self.due(cutoff) != NULL:
            unplanned |= self.remove(corpus, self.due(cutoff))
        return unplanned
