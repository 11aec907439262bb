cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.counts cimport Document


@cython.final
cdef class Bags:
    cdef Document terms  # each distinct term once, in the order of first appearance
    cdef uint32_t* starts  # where each row's entries begin, and behind them where the last one's end
    cdef readonly size_t size  # in rows
    cdef Entries entries  # a transform turns their counts into values
    cdef bint tallied  # whether a row has an entry for each distinct term, not for each token
    cdef uint32_t* places  # by term, once `place` has run: its column, or NONE to leave it out
    cdef bint hashed  # whether the terms are buckets: tokens without text, whose hash is their number
    cdef readonly size_t start  # the first row's position in the batch
    cdef readonly object error  # what reading the next row raised, or None

    cdef int place_all(self) except -1
    cdef int rename(self, Document terms) except -1
    cdef object name(self, size_t term)
