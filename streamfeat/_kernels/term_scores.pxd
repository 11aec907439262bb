# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t

from .epoch cimport Epoch
from .term_scorer cimport TermScorer


cdef TermScorer term_scorer(Epoch epoch, double min_count, double min_share, int measure, uint32_t label)
