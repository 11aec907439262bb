# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .bags cimport Bags
from .document cimport Document
from .vocabulary cimport Vocabulary


@cython.final
cdef class Columns:
    cdef Vocabulary terms  # a term's id is its column; never changed, so threads share it


cdef Columns sorted_columns(Document terms)
cdef int place(Bags bags, columns) except -1
