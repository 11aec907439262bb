# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""What a table holds for one feature, and the settings that all of its features share."""

cimport cython

cdef size_t BUCKETS = 256
cdef size_t BUCKETS_AGAINST_NUMBERS = 128  # each has a cell for every bucket of the target


@cython.final
cdef class Rules:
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
