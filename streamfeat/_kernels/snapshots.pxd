# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .table cimport Table
from .window cimport Window


cdef dict export_counts(Table table)
cdef dict export_documents(Table table, Window window)
cdef int absorb_counts(Table table, dict state, double ours, double theirs) except -1
cdef int absorb_documents(Table table, Window window, dict state, double cutoff) except -1
