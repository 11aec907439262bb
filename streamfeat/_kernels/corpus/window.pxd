cimport cython

from streamfeat._kernels.base cimport Heap


@cython.final
cdef class Window:
    cdef Heap staying, leaving  # of Records; those that are leaving are out of the lasting counts
    cdef double leaving_mass  # their weight × mass, summed
    cdef double lightest, heaviest  # of all weights ever held
    cdef size_t n_bytes  # of all records

    cdef int reserve(self, size_t extra) except -1
    cdef void add(self, Record* record) noexcept
    cdef Record* take(self) noexcept
    cdef Record* at(self, size_t i) noexcept
    cdef size_t size(self) noexcept
    cdef int plan(self, Corpus corpus, double mass) except -1
    cdef Record* due(self, double cutoff) noexcept
    cdef bint remove(self, Corpus corpus, Record* record) noexcept
    cdef bint expire(self, Corpus corpus, double cutoff) noexcept
