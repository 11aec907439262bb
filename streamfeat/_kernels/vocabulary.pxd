# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t

from .counts cimport Counts
from .document cimport HEAD, Document


cdef union Text:
    unsigned char[HEAD] short_text  # of up to HEAD bytes; what follows them is arbitrary
    unsigned char* long_text  # a raw allocation that the vocabulary owns


cdef struct Term:
    Text text  # UTF-8; unused for an object, whose key is in `names`
    uint32_t length, hash  # as a Token's; the length of a free id is 0


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    cdef Term* terms  # by id
    cdef list names  # by id: a key that is not a string; or a string, once it has been asked for; or None
    cdef size_t long_bytes  # of all long texts

    cdef int find(self, Document document) except -1 nogil
    cdef void drop_from(self, Document document) noexcept nogil
    cdef int intern(self, Document document) except -1 nogil
    cdef void fetch_names(self, Document document) noexcept
    cdef object name(self, uint32_t id)
    cdef uint32_t tie(self, uint32_t id) noexcept


cdef inline const unsigned char* text_of(const Term* term) noexcept nogil:
    if term.length > HEAD:
        return term.text.long_text
    return term.text.short_text
