cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport Flags, Item, Namer, resized, roomier

cdef enum:  # an entry's flags
    CHOSEN = 1
    CANDIDATE = 2  # it is among the items
    SAFE = 4  # it is chosen without being scored


cdef class Selection(Namer):
    cdef Flags flags  # by entry

    cdef int choose(self, size_t k) except -1
    cdef bint is_chosen(self, uint32_t id) noexcept nogil
    cdef list top(self, size_t k, entry)


@cython.no_gc_clear
cdef class Candidates(Selection):
    cdef Scorer scorer
    cdef Ties ties  # those that are set aside
    cdef Item* items  # the candidates, with their last scores
    cdef size_t size, capacity  # in items
    cdef size_t k  # of the last query
    cdef size_t thin_at  # the size at which to look for masses of ties again
    cdef dict sort_keys  # by id, those of candidates that took work to make
    cdef double bar  # raw; no entry but the candidates, the safe and the ties set aside can reach it
    cdef double floor  # a count under which an entry is filtered out or cannot reach the bar
    cdef double scan_work, surplus_work  # the steps of the last scan, and on needless candidates since
    cdef bint bounded  # false only in tests, where every entry is a candidate
    cdef uint64_t n_scored, n_passed  # in this query: entries scored or bounded, and passed in scans


cdef inline double with_margin(Candidates self, double score, int side) noexcept:
    """The margin covers rounding in the bounds, and scores that tie with this one."""
    return score + side * (1e-9 * fabs(score) + 1e-12 / self.scorer.unit)


cdef inline void count_scored(Candidates self, size_t n) noexcept:
    self.scorer.work += n
    self.n_scored += n


cdef inline bint reaches(Candidates self, uint32_t id) noexcept:
    cdef double bar = with_margin(self, self.bar, -1), bound = self.scorer.bound(id, bar)
    count_scored(self, 1)
    return not bound < bar and bound != -INFINITY


cdef inline int append(Candidates self, uint32_t id) except -1:
    cdef size_t capacity
    if self.size == self.capacity:
        capacity = roomier(self.capacity, self.size + 1)
        self.items = <Item*>resized(self.items, capacity, sizeof(Item))
        self.capacity = capacity
    self.items[self.size] = Item(0, 0, id)
    self.size += 1
    return 0


cdef inline size_t spare(size_t k) noexcept:
    """How many places beside the k-th the bar and the ceiling lie."""
    return min(k // 16, <size_t>(2 * sqrt(k))) + 3
