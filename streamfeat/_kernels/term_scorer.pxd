# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t

from .chains cimport first_member
from .epoch cimport Scorer
from .memory cimport NONE

cdef enum:  # places in MEASURES
    MI = 0
    CHI2 = 1
    PMI = 2


cdef struct Cell:  # one column of a term's table, as the term's chain is walked
    uint32_t id  # among the table's pairs; NONE before the first step
    uint32_t label  # its id
    double present  # the weight of the label's documents that hold the term
    double total  # the weight of all the label's documents


cdef class TermScorer(Scorer):
    cdef int measure
    cdef double* anchors  # by label: its lasting count when the period of `least` began
    cdef double* limits  # by label: the most that its lasting count may reach in that period
    cdef size_t n_limits  # labels with a higher id were not there

    cdef double unfiltered(self, uint32_t id) noexcept
    cdef double report(self, uint32_t id) except? -1
    cdef double most_absent(self, const Cell* cell) noexcept


cdef inline bint next_cell(Scorer scorer, uint32_t term, Cell* cell) noexcept:
    """Step to the term's next cell, or with `cell.id` at NONE to its first."""
    cell.id = (
        first_member(scorer.table.pairs.chains, term)
        if cell.id == NONE
        else scorer.table.pairs.chains.links[cell.id].next
    )
    if cell.id == NONE:
        return False
    cell.label = scorer.table.pairs.keys[cell.id].right
    cell.present = scorer.table.pairs.count.values[cell.id]
    cell.total = scorer.table.labels.count.values[cell.label]
    scorer.work += 1
    return True


cdef double entropy_of(double present, double total) noexcept
