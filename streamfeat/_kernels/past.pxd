# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .memory cimport NONE
from .stream cimport Stream
from .table cimport Record, weight_of
from .topk cimport Epoch
from .vocabulary cimport Vocabulary


cdef class PresenceStream(Stream):
    cdef size_t cap  # on the terms held; 0 for none


@cython.final
cdef class Past(PresenceStream):
    cdef Epoch limited  # `epoch` when the limits were set; None if there are none
    cdef uint64_t generation  # of that epoch, then
    cdef double most_weight  # the most that the documents can weigh under the limits
    cdef double most_scale  # the most that the table's scale can reach under them

    cdef int move_to(self, double now) except -1
    cdef int receive(self, Vocabulary recent, const Record* record) except -1
    cdef double least_count_of(self, uint32_t id) noexcept
    cdef int set_limits(self, double weight, double span) except -1
    cdef bint passed_limits(self) noexcept

    cdef inline double count_of(self, uint32_t id) noexcept:
        return 0 if id == NONE else self.table.terms.count.values[id] / self.table.scale

    cdef inline double total(self) noexcept:
        return weight_of(self.table) / self.table.scale
