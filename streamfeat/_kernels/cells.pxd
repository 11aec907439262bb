# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t

from .table cimport Table


cdef struct Change:  # what a document that came or went did to one cell
    uint32_t term, label, cell  # ids; the cell's may since have been let go
    double before, after  # its count


@cython.final
cdef class CellTable(Table):
    # A scorer that keeps a sum over each term's cells asks for this log, and empties it at each query.
    cdef Change* changes
    cdef size_t n_changes, max_changes
    cdef size_t n_watched  # the term ids below this have a meaningful `untouched` flag
