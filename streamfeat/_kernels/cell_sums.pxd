# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t, uint64_t

from .cells cimport CellTable
from .formulas cimport Sum
from .term_scorer cimport TermScorer


cdef struct Memo:
    Sum sum  # over a term's cells; it holds while the table's `untouched` is set for the term
    uint64_t query  # whose label totals it is for


cdef struct Moved:  # a label whose total has changed since the last query
    uint32_t label  # its id
    double earlier  # its total then


cdef class CellSums(TermScorer):
    cdef CellTable cells  # the table
    cdef Memo* memos  # by term
    cdef size_t capacity  # of `memos`
    cdef double* totals  # by label, as of the last query
    cdef Moved* moved
    cdef size_t n_totals, n_moved  # `moved` has room for `n_totals`
    cdef uint64_t generation  # the epoch's, as of the last query
    cdef uint64_t query  # counts the calls of `prepare`

    cdef double part(self, double present, double total) noexcept
    cdef Sum walk(self, uint32_t id) noexcept
    cdef double sum(self, uint32_t id) noexcept
