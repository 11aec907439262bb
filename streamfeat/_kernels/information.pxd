# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .formulas cimport Sum
from .histogram cimport Histogram
from .labels cimport Labels
from .tallies cimport Line


cdef struct Class:  # a column of the contingency table: a label, or a bin of a numeric target
    double total  # its weight in all rows
    double present  # in the finished lines
    double pending  # in the line that is being added up


cdef struct Run:  # classes of equal weight, which have the same share of chance
    double n_rows  # each one's weight, in rows
    double count


cdef struct Known:  # what chance gives a line
    double weight  # of the line; 0 in an unused slot
    double chance


cdef struct Source:  # one bucket of one histogram
    uint64_t middle  # its position
    const double* pair  # the weights of the labels 0 and 1
    const Line* line  # the other labels, or NULL
    size_t place  # among the distinct middles


@cython.final
cdef class Information:
    cdef bint numeric  # whether the classes are bins of a numeric target
    cdef double total, entropy  # the weight of all rows, and the classes' entropy in nats
    cdef double unit  # the weight that counts as one row
    cdef size_t n_held  # classes that have weight

    cdef uint32_t* class_of  # by label id
    cdef double* balance  # by label id: what a unit of its weight counts when bins are cut
    cdef Class* classes
    cdef Run* runs
    cdef size_t n_classes, n_runs  # `n_runs` is 0 until chance is asked for
    cdef size_t label_room  # the length of those four arrays, and of the next two

    cdef uint32_t* pending  # the classes that the unfinished line has
    cdef uint32_t* present  # the classes that a finished line has
    cdef size_t n_pending, n_present
    cdef Sum sum  # N × MI, so far

    cdef double* margins  # the weight of each finished line
    cdef Source* sources  # these three are scratch for cutting bins
    cdef double* masses
    cdef uint32_t* bins
    cdef size_t n_lines, line_room  # finished lines, and the length of those four arrays
    cdef Known* known  # a cache, by a hash of the weight; NULL until a feature has many lines
    cdef bint knows  # whether it is of these labels

    cdef int prepare(self, Labels labels) except -1
    cdef int begin(self, size_t most_lines) except -1
    cdef void add_line(self, const Line* line) noexcept
    cdef int add_bins(self, Histogram newest, size_t most_buckets) except -1
    cdef int add_buckets(self, Histogram newest) except -1
    cdef double present_entropy(self) noexcept
    cdef double finish(self) noexcept
    cdef double chance(self) except -1
