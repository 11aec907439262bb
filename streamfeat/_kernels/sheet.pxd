# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from .feature cimport Entry, Feature, Rules
from .heap cimport Heap
from .labels cimport Labels


cdef struct Row:  # one allocation, with its entries behind it
    double time, weight  # in the clock's unit, first as a Heap requires; and in the sheet's
    double target  # its number, where the label is only a bucket
    uint32_t label  # its id among the sheet's labels
    uint32_t size  # in entries


@cython.final
cdef class Sheet:
    cdef Rules rules
    cdef dict features  # by name
    cdef size_t n_features  # those of them that have rows
    cdef Labels labels
    cdef uint64_t turn  # counts the rows and queries that were begun

    cdef Entry* entries  # of the row that is being read
    cdef size_t size, capacity  # in entries
    cdef size_t n_new_features, n_new_values  # among them
    cdef Feature suspect  # one of them that is to be reported as an identifier, or None

    cdef Heap window  # of Rows
    cdef size_t n_entries  # in those
    cdef double heaviest  # of all rows that the window ever held
    cdef bint coarse  # whether some feature's rows may fit finer buckets

    cdef size_t n_keys, n_unused  # how often a name, value or label has come into use, and gone out of it
    cdef double slack  # the most that expired rows have taken from any N × H(label | feature)
    cdef list leaders  # the features of the last ranking

    cdef int begin(self, size_t n_cells) except -1
    cdef int read(self, name, value) except -1
    cdef int read_number(self, name, double number) except -1
    cdef void skip(self) noexcept
    cdef int take(self, y, Row row, double square, double era, double factor) except -1
    cdef Row* hold(self, Row row) except NULL
    cdef void expire(self, double cutoff) noexcept
    cdef void rescale(self, double factor) noexcept
    cdef void fade(self, double floor) noexcept
    cdef int check_limits(self, size_t more_labels, size_t more_features) except -1
    cdef bint is_worn(self) noexcept


@cython.final
cdef class Column:
    cdef object name
    cdef const double[::1] numbers
    cdef const int32_t[::1] codes
    cdef tuple values  # None for numbers

    cdef int read(self, Sheet sheet, Py_ssize_t row) except -1


cdef inline Entry* entries_of(Row* row) noexcept:
    return <Entry*>(row + 1)
