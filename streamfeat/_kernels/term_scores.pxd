# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t

from .topk cimport Epoch, Scorer


cdef class TermScorer(Scorer):
    cdef int measure

    cdef double unfiltered(self, uint32_t id) noexcept
    cdef double report(self, uint32_t id) except? -1


cdef TermScorer term_scorer(Epoch epoch, double min_count, double min_share, int measure, uint32_t label)
