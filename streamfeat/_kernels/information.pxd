# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .chance cimport Chance
from .formulas cimport Sum
from .histogram cimport Pair
from .labels cimport Labels
from .tallies cimport Line


cdef struct Class:  # a column of the contingency table: a label, or a bin of a numeric target
    double present  # its weight in the finished lines
    double pending  # and in the line that is being added up


@cython.final
cdef class Information:
    cdef bint numeric  # whether the classes are bins of a numeric target
    cdef double total, entropy  # the weight of all rows, and the classes' entropy in nats
    cdef double unit  # the weight that counts as one row
    cdef size_t n_classes, n_held  # all, and those that have weight
    cdef Chance expectation
    cdef bint expects  # whether that has been prepared for these classes

    cdef uint32_t* class_of  # by label id
    cdef double* balance  # by label id: what a unit of its weight counts when bins are cut
    cdef Class* classes
    cdef double* totals  # by class: its weight in all rows
    cdef uint32_t* pending  # the classes that the unfinished line has
    cdef uint32_t* present  # the classes that a finished line has
    cdef size_t n_pending, n_present
    cdef size_t label_room  # the length of those six arrays

    cdef Sum doubt  # weight × H(class | line), summed over the finished lines
    cdef double* margins  # the weight of each finished line
    cdef size_t n_lines
    cdef uint64_t* middles  # these five are by bucket, and scratch for cutting bins
    cdef Pair* pairs
    cdef Line* lines  # which share their cells with a histogram's
    cdef double* masses
    cdef uint32_t* bins
    cdef size_t line_room  # the length of those six arrays

    cdef int prepare(self, Labels labels) except -1
    cdef void sum_classes(self, Labels labels) noexcept
    cdef int begin(self, size_t most_lines) except -1
    cdef void add_line(self, const Line* line) noexcept
    cdef void end_line(self) noexcept
    cdef double finish(self) noexcept
    cdef double chance(self) except -1


cdef inline void pend(Information self, uint32_t label, double weight) noexcept:
    """Add to the unfinished line."""
    cdef uint32_t id = self.class_of[label]
    if weight > 0:
        self.pending[self.n_pending] = id
        self.n_pending += self.classes[id].pending == 0
        self.classes[id].pending += weight


cdef inline void pend_cells(Information self, const Line* line) noexcept:
    cdef size_t i
    for i in range(line.size):
        pend(self, line.cells[i].label, line.cells[i].weight)
