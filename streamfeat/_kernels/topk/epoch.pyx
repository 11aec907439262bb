"""What lets a ranking skip most entries: a log of what documents touched, and bounds on the others' scores.

Every document moves every score, but while an entry is not itself in a document, its score can move only
so far. An epoch lasts while the corpus grows by a small share, and for that long a `Scorer` bounds each
untouched entry. Nothing is logged or bounded until the first query, nor after an epoch ends until the next.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, resized
from streamfeat._kernels.counts cimport Counts, Part
from streamfeat._kernels.corpus cimport Corpus, Record, Window, filter_at, mass_of


@cython.final
@cython.no_gc_clear
cdef class Epoch:
    def __cinit__(self, Corpus corpus not None, Window window):
        self.corpus, self.window = corpus, window
        self.slack, self.version, self.generation = 0.25, 1, 1

    def __dealloc__(self):
        PyMem_Free(self.touched)
        PyMem_Free(self.runs)

    def __sizeof__(self):
        return sizeof(Epoch) + self.capacity * sizeof(uint32_t) + self.max_runs * sizeof(Touched)

    cdef int open(self) except -1:
        """Begin an epoch if none is open, or if this one has proved far too long."""
        # Long epochs scan seldom but keep many candidates: steer to where the two cost the same.
        cdef bint is_too_long = self.surplus_work > 3 * self.scan_work
        if self.is_open and not is_too_long:
            return 0
        self.is_open = False
        self.slack *= 0.5 if is_too_long else 1.25 if self.scan_work > self.surplus_work else 0.8
        self.slack = min(0.25, max(0.001, self.slack))
        self.scan_work = self.surplus_work = 0
        # A log as long as the corpus pays for the scan that follows when it is full.
        cdef size_t id, capacity = max(self.corpus.ranked.capacity, min(8 * self.corpus.ranked.capacity, 4096))
        if capacity > self.capacity:
            self.touched = <uint32_t*>resized(self.touched, capacity, sizeof(uint32_t))
            self.capacity = capacity
        if self.by_label and capacity // 4 > self.max_runs:
            self.runs = <Touched*>resized(self.runs, capacity // 4, sizeof(Touched))
            self.max_runs = capacity // 4
        self.budget = self.slack * mass_of(self.corpus)
        self.limit = mass_of(self.corpus) + self.budget
        if self.corpus.multilabel:
            self.label_room = self.budget
            for id in range(self.corpus.labels.end):
                self.label_room += self.slack * self.corpus.labels.count.values[id]
            self.label_budget = self.label_room
        if self.window is not None:
            self.generation += 1
            self.window.plan(self.corpus, self.budget)
            self.lightest = self.window.lightest
        self.number += 1
        self.n_touched, self.n_runs, self.is_open = 0, 0, True
        return 0

    cdef void note(self, const Record* record) noexcept nogil:
        """Log what a new document touched, or end the epoch if it does not fit."""
        cdef const Part* part = &record.terms if self.corpus.ranked is self.corpus.terms else &record.pairs
        cdef size_t i, n_runs = record.n_labels if self.by_label else 0
        if not self.is_open:
            return
        self.budget -= record.weight * record.mass
        if self.corpus.multilabel:
            self.label_budget -= record.weight * record.n_labels
        self.lightest = min(self.lightest, record.weight)
        if (
            self.budget < 0
            or self.label_budget < 0
            or self.n_touched + part.size > self.capacity
            or self.n_runs + n_runs > self.max_runs
        ):
            self.is_open = False
            return
        for i in range(n_runs):
            self.runs[self.n_runs + i] = Touched(record.labels[i], self.n_touched, self.n_touched + part.size)
        for i in range(part.size):
            self.touched[self.n_touched + i] = part.ids[i]
        self.n_touched += part.size
        self.n_runs += n_runs

    cdef void upset(self) noexcept nogil:
        """Counts changed in a way that no bound allowed for."""
        self.is_open = False
        self.generation += 1


cdef class Scorer:
    """Raw scores of the corpus's ranked entries. They order as the real ones do, and drift slowly.

    A subclass must give `prepare`, `score` and `bound`. The other methods only spare work.
    """

    def __cinit__(self, Epoch epoch not None, double min_count, double min_share, *settings):
        self.corpus, self.epoch, self.min_count, self.min_share = epoch.corpus, epoch, min_count, min_share
        self.label = NONE

    cdef int prepare(self) except -1:
        """Called before scoring, whenever counts have changed. Sets `unit`."""
        raise NotImplementedError

    cdef double least_count(self, double bar) noexcept:
        """A count below which no untouched entry reaches the bar in this epoch. For a label, its cell's."""
        return 0

    cdef double score(self, uint32_t id) noexcept:
        """The entry's score now, or −inf if a filter other than the minimum count leaves it out."""
        return -INFINITY

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """At least the entry's score until it is touched or the epoch ends. Under `bar` it may be loose.

        For a label, only documents with that label touch an entry.
        """
        return INFINITY

    cdef double threshold(self) noexcept:
        return filter_at(self.corpus, self.min_count, self.min_share, -1)

    cdef uint64_t signature(self, uint32_t id) noexcept:
        """A hash of the counts behind the entry's score, or 0.

        Until it is touched or the epoch ends, the entry must score at most what any other entry does that
        has this signature at the time.
        """
        return 0

    cdef bint keeps_signature(self, uint32_t id) noexcept:
        """Whether the counts behind the entry's signature stay until it is touched or the epoch ends."""
        return False

    cdef int anchor(self) except -1:
        """Begin a period for `least`. It ends with the epoch, or once `is_anchored` is false."""
        return 0

    cdef bint is_anchored(self) noexcept:
        return True

    cdef double least(self, uint32_t id) noexcept:
        """At most the entry's score until it is touched or the period ends."""
        return -INFINITY
