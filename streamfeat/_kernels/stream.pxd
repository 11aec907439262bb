# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t, uint64_t

from .document cimport Document
from .guard cimport Guard
from .reader cimport Reader
from .table cimport Table
from .topk cimport Epoch, Index, Scorer
from .vocabulary cimport Vocabulary
from .window cimport Window


cdef class Stream:
    cdef Guard guard
    cdef Reader reader
    cdef bint labelled
    cdef Table table
    cdef Window window
    cdef Epoch epoch
    cdef dict indexes
    cdef double min_count, min_share

    cdef object clock  # turns `t` into microseconds; None where time is the number of documents
    cdef double length, half_life  # of the memory; 0 where it is not of that kind
    cdef double now, landmark
    cdef uint64_t late

    cdef Table new_table(self)
    cdef Scorer new_scorer(self, uint32_t label)
    cdef bint can_rank(self) noexcept
    cdef int start(self) except -1
    cdef int set_minimum(self, double count, double share) except -1
    cdef Document read(self, x)
    cdef Index index(self, uint32_t label)


cdef uint32_t id_of(Vocabulary vocabulary, Document key) except? 0
