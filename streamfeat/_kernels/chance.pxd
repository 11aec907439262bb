# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython


cdef struct Run:  # columns of equal weight, which have the same share of chance
    double n_rows  # each one's weight, in rows
    double count  # how many columns


cdef struct Known:
    double weight  # of a line; 0 in an unused slot
    double chance  # its cells' part of N × MI, in rows


@cython.final
cdef class Chance:
    cdef Run* runs
    cdef size_t n_runs, capacity  # in runs
    cdef double n_rows  # of the whole table
    cdef double unit  # the weight that counts as one row
    cdef Known* known  # a cache, by a hash of the weight; NULL until a feature has many lines
    cdef bint knows  # whether it is of these columns

    cdef int prepare(self, const double* columns, size_t size, double total, double unit) except -1
    cdef double of(self, const double* lines, size_t size) except -1
