# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .order cimport Item, Namer
from .table cimport Record, Table
from .window cimport Window


@cython.final
@cython.no_gc_clear
cdef class Epoch:
    cdef Table table
    cdef Window window
    cdef bint is_open
    cdef uint64_t number
    cdef uint64_t version  # changes with any count
    cdef uint64_t generation  # changes whenever a lasting count may have fallen
    cdef double slack  # the share by which the table may grow in an epoch
    cdef double limit, budget  # the most that the mass can reach, and how much may still be added
    cdef double lightest  # the least that a held count can fall to, where counts fall
    cdef double scan_work, surplus_work
    cdef uint32_t* touched
    cdef size_t n_touched, capacity

    cdef int open(self) except -1
    cdef void note(self, const Record* record) noexcept
    cdef void upset(self) noexcept


cdef class Scorer:
    cdef Table table
    cdef Epoch epoch
    cdef double min_count, min_share
    cdef double unit  # turns a raw score into the one that users see
    cdef double work

    cdef int prepare(self) except -1
    cdef double least_count(self, double bar) noexcept
    cdef double score(self, uint32_t id) noexcept
    cdef double bound(self, uint32_t id, double bar) noexcept
    cdef double threshold(self) noexcept


@cython.final
@cython.no_gc_clear
cdef class Index(Namer):
    cdef Scorer scorer
    cdef Item* items  # the candidates; after `select`, the ranking comes first
    cdef size_t size, capacity, n_chosen
    cdef unsigned char* flags
    cdef size_t n_flags
    cdef dict sort_keys
    cdef double bar, floor
    cdef double scan_work, surplus_work
    cdef uint64_t number, version
    cdef size_t k, n_read

    cdef int select(self, size_t k) except -1
    cdef bint is_chosen(self, uint32_t id) noexcept
    cdef list top(self, size_t k, entry)
