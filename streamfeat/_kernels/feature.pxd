# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from .information cimport Information

cpdef enum:
    MAX_FEATURES = 1_000_000
    MAX_VALUES = 10_000  # of a counted feature that is not declared discrete
    SHORT = 2000  # the most rows in which a feature has come, for "auto" to score it by neighbours


cdef union Content:
    double number  # of a numeric feature
    uint64_t ticket  # a counted value's id; or, once a number has joined a sample, its serial number


cdef struct Entry:  # one feature's part of a row
    PyObject* feature  # borrowed from the sheet, which keeps a feature for as long as it has rows
    Content content  # by the feature's kind


@cython.final
cdef class Rules:
    cdef readonly bint bins, neighbors  # how numbers are scored; with both, by neighbours while SHORT
    cdef readonly bint numeric_target, windowed
    cdef readonly size_t most_buckets  # that a query has of a feature, in each era
    cdef dict sampling  # the arguments of `Samples`
    cdef object declared  # the names of the features that are counted whatever their values, or True
    cdef object is_number  # whether a first value makes a feature numeric
    cdef object as_number  # (name, value) to a finite float, or an error that names both

    cpdef bint declares(self, name) except -1


cdef class Feature:
    cdef object name
    cdef Rules rules
    cdef uint64_t rows  # how many it holds; with none it is forgotten, though it may still be listed
    cdef uint64_t turn  # the last row or query that met it
    cdef double doubt  # N × H(label | feature) was at least this, less the sheet's slack; see sheet_ranking
    cdef uint64_t doubted  # the turn of that
    cdef size_t cursor  # scratch: where its next entry goes while a window is exported

    cdef int claim(self, const Entry* entry, uint32_t label, double era) except -1
    cdef void add(self, Entry* entry, uint32_t label, double weight) noexcept
    cdef void abandon(self, const Entry* entry) noexcept
    cdef bint remove(self, const Entry* entry, uint32_t label, double weight) noexcept
    cdef int tidy(self) except -1
    cdef void rescale(self, double factor) noexcept
    cdef size_t fade(self, double floor) noexcept
    cdef bint is_identifier(self) noexcept
    cdef bint is_coarse(self) noexcept
    cdef double score(self, Information information, double bar) except -1
    cdef double ceiling(self, Information information) except -1
