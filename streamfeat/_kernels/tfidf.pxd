# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .document cimport Document
from .stream cimport Stream


cdef class TfidfStream(Stream):
    cdef size_t cap, k
    cdef bint normalize, plain, sublinear
    cdef double max_count, max_share

    cdef Document entries(self, Document document)
    cdef int locate(self, Document entries) except -1
    cdef object key(self, Document entries, size_t i)
