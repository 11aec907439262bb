cimport cython
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.counts cimport Document, Token


cdef struct TermSlot:  # half a cache line, with all that a token needs
    uint64_t[2] head  # the term's first HEAD bytes, padded with zeros; for a term without text, what names it
    uint32_t length  # as a Token's
    uint32_t hash  # the table's own, which is quicker than a Token's
    uint32_t term  # its position in `terms`
    uint32_t seen  # its latest entry, plus one; 0 is an empty slot


cdef struct Entries:  # the rows of a sparse matrix, as they grow
    uint32_t* ids  # by entry: a position among the terms
    double* counts  # by entry
    size_t size, capacity  # in entries


@cython.final
cdef class BatchVocabulary:
    cdef Document terms  # each distinct term once, in the order of first appearance
    cdef bint tally  # whether a row gets an entry for each distinct term, not for each token
    cdef void* block  # the allocation in which the slots lie
    cdef TermSlot* slots  # aligned, so that none straddles two cache lines
    cdef size_t mask  # the number of slots less one; they are a power of two, and at most half are full
    cdef dict objects  # each key that is not a string, with its position in `terms.keys`

    cdef int adopt_objects(self, Document document) except -1
    cdef int add_rows(
        self, Document document, const uint32_t* ends, size_t n_rows, Entries* entries, uint32_t* entry_ends
    ) except -1 nogil
