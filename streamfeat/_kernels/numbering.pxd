# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t

from .document cimport Document
from .lexicon cimport Entries
from .vocabulary cimport Vocabulary


@cython.final
cdef class Numbering:
    cdef Vocabulary terms  # set, under the guard, for each slice
    cdef uint32_t* seen  # by id: its latest entry, which counts only if that entry holds the id; never cleared
    cdef size_t capacity  # in ids

    cdef int add_rows(
        self, Document document, const uint32_t* ends, size_t n_rows, Entries* entries, uint32_t* entry_ends
    ) except -1 nogil
