# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t

from .document cimport Document
from .spans cimport Span


cdef enum Stage:  # how far a scan may go before it gives up and returns 0
    UNLOCKED  # without the GIL: it also gives up at a character that it has never met
    RAW  # it gives up where only Python can lowercase or normalise the text
    FOLDED  # Python has done so


cdef int scan_words(Span text, bint lowercase, bint bigrams, Stage stage, Document document) except -1 nogil
cdef int scan_spaced(Span text, bint lowercase, Stage stage, Document document) except -1 nogil
cdef void drop_numbers(Document document) noexcept nogil
cdef void mark_breaks(Document document) noexcept nogil
