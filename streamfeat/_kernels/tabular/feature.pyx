"""What a table holds for one feature, and the settings that all of its features share."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

cpdef enum:
    MAX_FEATURES = 1_000_000
    MAX_VALUES = 10_000  # of a categorical feature that is not declared discrete
    SHORT = 2000  # the most rows in which a feature has come, for "auto" to score it by neighbours


cdef union Content:
    double number  # of a numeric feature
    uint64_t ticket  # a counted value's id; or, once a number has joined a sample, its serial number


cdef struct Entry:  # one feature's part of a row
    PyObject* feature  # borrowed from the table, which keeps a feature for as long as it has rows
    Content content  # by the feature's kind


cdef size_t BUCKETS = 256
cdef size_t BUCKETS_AGAINST_NUMBERS = 128  # each has a cell for every bucket of the target


@cython.final
cdef class Rules:
    cdef readonly bint bins, neighbors  # how numbers are scored; with both, by neighbours while SHORT
    cdef readonly bint numeric_target, windowed
    cdef readonly size_t most_buckets  # that a query has of a feature, in each era
    cdef dict sampling  # the arguments of `Reservoir`
    cdef object declared  # the names of the features that are counted whatever their values, or True
    cdef object is_number  # whether a first value makes a feature numeric
    cdef object as_number  # (name, value) to a finite float, or an error that names both

    def __cinit__(
        self,
        *,
        bint bins,
        bint neighbors,
        bint numeric_target,
        bint windowed,
        dict sampling not None,
        declared,
        is_number,
        as_number,
    ):
        if not (bins or neighbors) or (neighbors and (numeric_target or (bins and windowed))):
            raise ValueError("no method has these rules")
        self.bins, self.neighbors = bins, neighbors
        self.numeric_target, self.windowed = numeric_target, windowed
        self.most_buckets = BUCKETS_AGAINST_NUMBERS if numeric_target else BUCKETS
        self.sampling, self.declared = sampling, declared
        self.is_number, self.as_number = is_number, as_number

    cpdef bint declares(self, name) except -1:
        return self.declared is True or name in self.declared


cdef class Feature:
    """A row is learned in two steps, so that it is whole or leaves no trace: `claim` may fail, `add` not."""

    cdef object name
    cdef Rules rules
    cdef uint64_t rows  # how many it holds; with none it is forgotten, though it may still be listed
    cdef uint64_t turn  # the last row or query that met it
    cdef double doubt  # N × H(label | feature) was at least this, less the table's slack; see ranking.pyx
    cdef uint64_t doubted  # the turn of that
    cdef size_t cursor  # scratch: where its next entry goes while a window is exported

    def __cinit__(self, name, Rules rules not None):
        self.name, self.rules = name, rules

    cdef int claim(self, const Entry* entry, uint32_t label, double era) except -1:
        """Make room for a row, changing no score. Nothing may come between this and `add` but `rescale`."""
        raise NotImplementedError

    cdef void add(self, Entry* entry, uint32_t label, double weight) noexcept:
        """Count the row that was claimed, and leave in the entry what `remove` needs."""

    cdef void abandon(self, const Entry* entry) noexcept:
        """Give up a claim, which may have failed half way or never have been made."""

    cdef bint remove(self, const Entry* entry, uint32_t label, double weight) noexcept:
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

    cdef bint is_identifier(self) noexcept:
        return False

    cdef bint is_coarse(self) noexcept:
        """Whether so many buckets have left a window that its rows would fit finer ones."""
        return False

    cdef double score(self, Information information, double bar) except -1:
        """The score; or, if that is under `bar`, perhaps another number that is under it too."""
        raise NotImplementedError

    cdef double ceiling(self, Information information) except -1:
        """MI(all that is kept of the feature; label), which the score cannot pass."""
        return information.entropy
