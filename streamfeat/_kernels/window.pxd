# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .table cimport Record, Table


cdef struct Heap:  # oldest first
    Record** records
    size_t size, capacity


@cython.final
cdef class Window:
    cdef Heap staying, leaving
    cdef double leaving_mass
    cdef double lightest, heaviest  # of all weights ever held
    cdef size_t n_bytes

    cdef int reserve(self, size_t extra) except -1
    cdef void add(self, Record* record) noexcept
    cdef Record* take(self) noexcept
    cdef Record* at(self, size_t i) noexcept
    cdef size_t size(self) noexcept
    cdef int plan(self, Table table, double mass) except -1
    cdef bint expire(self, Table table, double cutoff) noexcept
