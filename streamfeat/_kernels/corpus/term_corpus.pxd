cimport cython


@cython.final
cdef class TermCorpus(Corpus):
    cdef bint lengths  # whether each document adds its length to the pair (0, 0)


cdef inline double sum_of(const double* counts, size_t size) noexcept nogil:
    cdef double total = 0
    cdef size_t i
    for i in range(size):
        total += counts[i]
    return total
