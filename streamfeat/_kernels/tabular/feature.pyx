"""What a table holds for one feature, whatever its kind."""

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport value_of


cdef struct Row:  # in a window, one allocation, with its entries behind it
    double time, weight  # in the clock's unit, first as a Heap requires; and in the table's
    double target  # its number, where the label is only a bucket
    uint32_t label  # its id among the table's labels
    uint32_t size  # in entries


cdef union Content:
    double number  # of a numeric feature
    uint64_t ticket  # a category's id; or, once a number has joined a reservoir, its serial number


cdef struct Entry:  # one feature's part of a row
    PyObject* feature  # borrowed from the table, which keeps a feature for as long as it has rows
    Content content  # by the feature's kind


cdef class Feature:
    """A row is learned in two steps, so that it is whole or leaves no trace: `claim` may fail, `add` not."""

    cdef object name
    cdef Rules rules
    cdef uint64_t rows  # how many it holds; with none it is forgotten, though it may still be listed
    cdef uint64_t turn  # the last row or query that met it
    cdef double doubt  # N × H(label | feature) was at least this, less the labels' slack; see ranking.pyx
    cdef uint64_t doubted  # the turn of that
    cdef size_t cursor  # scratch: where its next entry goes while a window is exported

    def __cinit__(self, name, Rules rules not None):
        self.name, self.rules = name, rules

    cdef int claim(self, const Entry* entry, const Row* row, double era) except -1:
        """Make room for a row, changing no score. Nothing may come between this and `add` but `rescale`."""
        raise NotImplementedError

    cdef void add(self, Entry* entry, const Row* row) noexcept:
        """Count the row that was claimed, and leave in the entry what `remove` needs."""

    cdef void abandon(self, const Entry* entry) noexcept:
        """Give up a claim, which may have failed half way or never have been made."""

    cdef bint remove(self, const Entry* entry, const Row* row) noexcept:
        """Take back a row of a window. True if that leaves a key unused."""
        return False

    cdef int tidy(self) except -1:
        """Get back within bounds after `add`. If this fails the counts are whole, and it can be retried."""
        return 0

    cdef void rescale(self, double factor) noexcept:
        pass

    cdef size_t fade(self, double floor) noexcept:
        """Let go of the cells under `floor`, and count the keys that this leaves unused."""
        return 0

    cdef bint is_coarse(self) noexcept:
        """Whether so many buckets have left a window that its rows would fit finer ones."""
        return False

    cdef double score(self, Query query, double bar) except -1:
        """The score; or, if that is under `bar`, perhaps another number that is under it too."""
        raise NotImplementedError

    cdef double ceiling(self, Query query) except -1:
        """MI(all that is kept of the feature; label), which the score cannot pass."""
        raise NotImplementedError

    cdef double evidence(self, Query query) except? -1:
        raise NotImplementedError

    cdef int split(self, Query query, Split split) except -1:
        """Hand over the weight of each value, or each range of numbers, by class."""
        raise NotImplementedError


cdef inline Observation observation_of(Rules rules, uint64_t position, const Row* row) noexcept:
    return Observation(position, position_of(row.target) if rules.numeric_target else row.label, row.weight)


cdef inline double share_unexplained(Query query) noexcept:
    """Before `finish`: the most that anything which tells the table's rows further apart can add."""
    return value_of(query.table.doubt) / query.classes.total
