# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .tallies cimport Cell, Line


cdef struct Pair:
    double[2] weights  # of the labels 0 and 1


@cython.final
@cython.no_gc
cdef class Histogram:
    cdef uint64_t* buckets  # ascending; none is empty, but between `claim` and `add`
    cdef Pair* pairs  # by bucket: the usual two labels, in a fraction of the room that cells take
    cdef Line* lines  # by bucket: the labels that `pairs` lacks; NULL until there is one
    cdef size_t size, capacity  # in buckets
    cdef size_t most  # the buckets past which it coarsens
    cdef int shift  # the low bits of a position that its bucket ignores, from 0 to 63
    cdef uint32_t n_paired  # the labels in `pairs`: 2, or 0 where sums must be exact

    cdef size_t place  # of the bucket that was last claimed
    cdef Cell* cell  # that was claimed with it, unless the label is paired

    cdef double era  # which rows it takes under decay; else 0
    cdef double weight  # of all its rows; kept up under decay only
    cdef Histogram older  # that of an earlier era, or None

    cdef int claim(self, uint64_t position, uint32_t label) except -1
    cdef void add(self, uint32_t label, double weight, double low) noexcept
    cdef void remove(self, uint64_t position, uint32_t label, double weight) noexcept
    cdef void rescale(self, double factor) noexcept
    cdef void prune(self, double floor) noexcept
    cdef int coarsen(self, int shift) except -1
