# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .document cimport Document
from .vocabulary cimport Vocabulary


@cython.final
@cython.no_gc_clear
cdef class Reader:
    cdef public object on
    cdef object preprocessor, strip_accents, tokenizer
    cdef bint lowercase, bigrams
    cdef Vocabulary stop_words
    cdef size_t shortest, longest
    cdef Document spare  # the last one learned, until it is read again

    cdef Document read(self, x)
    cdef void hand_back(self, Document document) noexcept
    cdef Document from_text(self, text)
    cpdef str fold(self, str text)
