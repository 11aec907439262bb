# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .past cimport Past
from .topk cimport Scorer


@cython.final
cdef class TrendScorer(Scorer):
    cdef Past past
    cdef double span  # of the recent period, in the clock's unit
    cdef double min_score  # as users see it
    cdef uint64_t number  # of the epoch for which the past's limits were set
    cdef object failure  # what a term's __eq__ raised where no error can pass, or None


cdef double trend(double recent, double earlier, double n_recent, double n_earlier) noexcept
