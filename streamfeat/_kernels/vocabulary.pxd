# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t

from .counts cimport Counts
from .document cimport HEAD, Document


cdef union Text:
    unsigned char[HEAD] short_text
    unsigned char* long_text


cdef struct Term:
    Text text
    uint32_t length, hash  # as a Token's


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    cdef Term* terms
    cdef list names  # a key that is not a string; or a string, once it has been asked for; or None
    cdef size_t long_bytes

    cdef int find(self, Document document) except -1
    cdef int intern(self, Document document) except -1
    cdef void fetch_names(self, Document document) noexcept
    cdef object name(self, uint32_t id)
    cdef uint32_t tie(self, uint32_t id) noexcept


cdef inline const unsigned char* text_of(const Term* term) noexcept:
    if term.length > HEAD:
        return term.text.long_text
    return term.text.short_text
