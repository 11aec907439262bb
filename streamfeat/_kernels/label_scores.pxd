# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .epoch cimport Scorer
from .formulas cimport Square
from .term_scorer cimport TermScorer

cdef enum:
    GRADES = 128


@cython.final
cdef class AgainstRest(TermScorer):
    cdef double least_df  # a count that a term must have reached if it is listed later in this epoch


@cython.final
cdef class SumOverLabels(TermScorer):
    cdef uint32_t* cells  # by label: the cell of the term in hand; NONE between uses
    cdef size_t n_cells
    cdef double heaviest  # at least the total of any label, until the epoch ends
    cdef uint64_t number  # of the epoch that `heaviest` and `shunned` are for
    cdef double[GRADES] shunned  # by grade of df: a bound on what negative associations add; NaN until needed


cdef Square best_cell(Scorer scorer, uint32_t cell, double df) noexcept
cdef double best_lift(Scorer scorer, Square s, uint32_t label) noexcept
cdef uint64_t sole_label(Scorer scorer, uint32_t id) noexcept
