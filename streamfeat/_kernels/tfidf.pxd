# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.math cimport INFINITY

from .bags cimport Bags
from .document cimport Document
from .stream cimport Stream
from .table cimport Table, filter_at


cdef class TfidfStream(Stream):
    cdef size_t cap  # on the terms held; 0 for none
    cdef size_t k  # how many of the best terms a transform keeps; 0 for all
    cdef bint lengths  # whether the table keeps `total_length`
    cdef bint normalize, plain, sublinear
    cdef double max_count, max_share  # a term is left out above this df: a weight, plus a share of all

    cdef double idf(self, double df) noexcept nogil
    cdef double term_weight(self, double tf, double length) noexcept nogil
    cdef Document entries(self, Document document)
    cdef int regroup(self, Bags bags) except -1
    cdef int locate(self, Document entries) except -1
    cdef object key(self, Document entries, size_t i)


cdef inline double most_df(Table table, double count, double share) noexcept:
    return INFINITY if share >= 1 else filter_at(table, count, share, 1)


cdef inline double total_length(Table table) noexcept nogil:
    """Of all documents, each times its weight, in the table's unit. It is the table's only pair."""
    return table.pairs.count.values[0] if table.pairs.size else 0
