# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .table cimport Table


@cython.final
cdef class TermTable(Table):
    cdef bint lengths  # whether each document adds its length to the pair (0, 0)


cdef inline double sum_of(const double* counts, size_t size) noexcept nogil:
    cdef double total = 0
    cdef size_t i
    for i in range(size):
        total += counts[i]
    return total
