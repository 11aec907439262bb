# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint64_t

from .candidates cimport Selection
from .epoch cimport Epoch
from .order cimport Item, Namer


cdef struct Place:  # how far down its own ranking a label is
    size_t next  # the first term that it has not looked at in this query
    size_t depth  # how many terms its index is asked for: what it lately needed, and some to spare


@cython.final
cdef class Turns(Selection):
    cdef Epoch epoch
    cdef double min_count, min_share  # as a Scorer's
    cdef int measure
    cdef Namer label_names
    cdef list indexes  # by label id; None until the label first has a turn
    cdef Place* places  # by label id
    cdef Item* labels  # every label id once, the heaviest first as of the last query
    cdef size_t n_labels  # the length of those three
    cdef Item* picks  # with their scores as users see them
    cdef size_t n_picks, capacity  # in items
    cdef uint64_t version  # the epoch's, as of the last query; 0 if that failed
    cdef size_t k  # of the last query
