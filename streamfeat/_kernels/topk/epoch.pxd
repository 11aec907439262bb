cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.counts cimport Counts, lasting
from streamfeat._kernels.corpus cimport Corpus, Record, Window


cdef struct Touched:  # the entries that one document touched, for one of its labels
    uint32_t label  # its id
    uint32_t start, end  # in the epoch's `touched`


@cython.final
@cython.no_gc_clear
cdef class Epoch:
    cdef Corpus corpus
    cdef Window window  # None unless the clock has one
    cdef bint is_open  # whether documents are being logged, and bounds hold
    cdef uint64_t number  # counts the epochs opened, from 1
    cdef uint64_t version  # changes with any count
    cdef uint64_t generation  # changes whenever a lasting count may have fallen
    cdef double slack  # the share by which the corpus may grow in an epoch
    cdef double limit, budget  # the most that the mass can reach, and how much may still be added
    cdef double label_room, label_budget  # multilabel: how much the labels may gain in all, and may still
    cdef double lightest  # the least that a held count can fall to, where counts fall
    cdef double scan_work, surplus_work  # this epoch's steps in scans, and on candidates that were not needed
    cdef uint32_t* touched  # the ranked ids of each document of this epoch in turn
    cdef size_t n_touched, capacity  # in ids
    cdef bint by_label  # whether a label is being ranked, so that `runs` are logged
    cdef Touched* runs
    cdef size_t n_runs, max_runs

    cdef int open(self) except -1
    cdef void note(self, const Record* record) noexcept nogil
    cdef void upset(self) noexcept nogil


cdef class Scorer:
    cdef Corpus corpus
    cdef Epoch epoch
    cdef double min_count, min_share  # the filter: a weight as users give it, plus a share of all
    cdef uint32_t label  # unless it is NONE, only the terms that occur with this label are ranked
    cdef double unit  # turns a raw score into the one that users see
    cdef double work  # steps so far: an entry or a cell each

    cdef int prepare(self) except -1
    cdef double least_count(self, double bar) noexcept
    cdef double score(self, uint32_t id) noexcept
    cdef double bound(self, uint32_t id, double bar) noexcept
    cdef double threshold(self) noexcept
    cdef uint64_t signature(self, uint32_t id) noexcept
    cdef bint keeps_signature(self, uint32_t id) noexcept
    cdef int anchor(self) except -1
    cdef bint is_anchored(self) noexcept
    cdef double least(self, uint32_t id) noexcept


cdef inline double least_threshold(Scorer scorer) noexcept:
    """The lowest that the minimum count can be until the epoch ends."""
    return scorer.min_count * scorer.corpus.scale + scorer.min_share * lasting(&scorer.corpus.totals.count, 0)


cdef inline bint is_steady(Counts counts, uint32_t id) noexcept:
    """Whether this count, until it is touched or the epoch ends, can only stay as it is or go altogether."""
    return lasting(&counts.count, id) == counts.count.values[id] or counts.references[id] == 1


cdef inline uint64_t signed_with(uint64_t signature, double count) noexcept:
    """Hash one more number into a signature, which starts at 0 and is never 0 after."""
    cdef uint64_t bits
    memcpy(&bits, &count, 8)
    bits = (signature ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9ULL
    return (bits ^ bits >> 32) | 1
