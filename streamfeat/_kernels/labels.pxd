# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .formulas cimport Sum
from .tallies cimport Cell

cpdef enum:
    TARGET_BUCKETS = 96  # the most that a query has of a numeric target, in each era


cdef struct Label:
    Cell total  # of all its rows; without any, the label is not held, though its id stays taken
    uint64_t bucket  # of a numeric target
    double era  # likewise
    int shift  # likewise; the same throughout an era


@cython.final
cdef class Labels:
    cdef bint numeric  # whether each label is a bucket of a numeric target
    cdef size_t most  # the buckets of one era past which the table is rebuilt with fewer
    cdef bint crowded  # whether an era has passed that

    cdef dict ids  # by label, or by (era, bucket)
    cdef list keys  # by id
    cdef dict shifts  # by era
    cdef Label* entries  # by id
    cdef size_t end, capacity  # ids taken, and allocated
    cdef size_t size  # labels held
    cdef Sum total  # the weight of all rows
    cdef Sum square  # the sum of squared weights, where a row heavier than 1 is that many rows of weight 1

    cdef Py_ssize_t intern(self, key) except -1
    cdef Py_ssize_t intern_position(self, uint64_t position, double era) except -1
    cdef void add(self, uint32_t id, double weight, double low) noexcept
    cdef void remove(self, uint32_t id, double weight) noexcept
    cdef void rescale(self, double factor) noexcept
    cdef size_t fade(self, double floor) noexcept


cdef inline double squared(double weight) noexcept:
    """A row's part of `square`, before decay."""
    return weight * min(weight, 1.0)
