# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .counts cimport Column
from .document cimport Document
from .table cimport Table


@cython.final
cdef class PairTable(Table):
    cdef size_t span  # a pair's words are under this many tokens apart; 0 for whole documents
    cdef bint breaks  # whether pairs stop at the breaks that the reader has marked; only with a span
    cdef Column* columns  # the words' column sums, which in an unordered table are their row sums
