cimport cython
from libc.stdint cimport uint64_t


@cython.final
@cython.no_gc_clear
cdef class Index(Candidates):
    cdef size_t n_chosen  # how many of the first items are chosen; with `n_safe`, at most k
    cdef bint is_ordered  # whether those are the whole ranking, in order, as after `select`
    cdef size_t n_safe  # the entries that are chosen without being items; 0 after `select`
    cdef Ties ties_ahead  # those of the safe entries that lead a mass of ties
    cdef double ceiling  # raw; every other safe entry scores more
    cdef double safe_count  # every safe entry counts more, so it passes a filter up to this
    cdef size_t streak  # the calls of `choose` since the last `select`, or since the safe entries failed
    cdef uint64_t number, version  # the epoch's, as of the last query; 0 if that failed
    cdef size_t n_read  # how much of the epoch's log it has seen: in runs for a label, else in ids

    cdef int select(self, size_t k) except -1
