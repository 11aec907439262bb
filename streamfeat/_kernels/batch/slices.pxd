cimport cython

from streamfeat._kernels.base cimport Span

cdef enum:
    NOT_TEXT = -1  # the width of a row that only Python can read


@cython.final
cdef class Slice:
    cdef Span* spans  # one a row; `data` is NULL for a missing text
    cdef size_t size, capacity  # in rows
    cdef size_t cost  # the texts' sizes, plus ROW_COST a row
    cdef readonly size_t start  # the first row's position in the batch
    cdef readonly bint is_text  # whether no row is NOT_TEXT
    cdef list rows  # as they came from Python; None for those from Arrow
    cdef list owners  # what keeps the spans' memory alive and unchanged
    cdef object on  # the field that holds the text, or None

    cdef int append(self, Span span) except -1
    cdef object text(self, size_t i)
