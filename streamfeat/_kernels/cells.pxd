# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .table cimport Table


@cython.final
cdef class CellTable(Table):
    pass
