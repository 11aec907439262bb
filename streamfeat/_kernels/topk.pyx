# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Exact top-k without a scan per query.

Every document moves every score, but while an entry is not itself in a document, its score can rise only
so far. An epoch lasts while the table grows by a small share, and for that long a `Scorer` bounds each
untouched entry from above. An `Index` sets a bar a little under the k-th score and keeps as candidates the
entries whose bound reaches it. A query rechecks the entries touched since the last, then scores the
candidates. If k of them are above the bar, no other entry can be among the best.

Nothing is logged or bounded until the first query, nor after an epoch ends until the next.

One epoch, for TF-IDF's raw score, total × ln(N / df), with k = 1. It opens at N = 100 with a slack of 0.25,
so it lasts until N = 125, and an untouched term can rise to total × ln(125 / df):

    term    total   df   score   bound
    oil        30   10    69.1    75.8     candidate
    wheat      20    5    59.9    64.4     candidate
    corn       12    4    38.6    41.3

Say that the bar is 60. A document without these terms moves all three scores, but only oil and wheat are
scored again, since corn stays under 41.3. A document with "corn" 12 times touches it: its bound becomes
24 × ln(125 / 5) = 77.3, so it joins the candidates, and at N = 102 it leads with 72.4. Should the best
candidate ever fall under 60, a term that was left out might beat it, and the query scans.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, fabs
from libc.string cimport memset

from .counts cimport Counts, Part, lasting
from .memory cimport resized, roomier
from .order cimport best, drop_unscored, entries, select
from .table cimport filter_at, mass_of

cdef enum:  # two flags an id
    CANDIDATE = 1
    CHOSEN = 2

cdef uint64_t n_scored = 0, n_passed = 0
cdef bint bounded = True


def work():
    """For tests: how many entries all queries so far have scored or bounded, and have passed in scans."""
    return {"scored": n_scored, "passed": n_passed}


def use_bounds(bint flag):
    """For tests: without bounds, every query scans the table and scores all of it."""
    global bounded
    bounded = flag


@cython.final
@cython.no_gc_clear
cdef class Epoch:
    def __cinit__(self, Table table not None, Window window):
        self.table, self.window = table, window
        self.slack, self.version, self.generation = 0.25, 1, 1

    def __dealloc__(self):
        PyMem_Free(self.touched)

    def __sizeof__(self):
        return sizeof(Epoch) + self.capacity * sizeof(uint32_t)

    cdef int open(self) except -1:
        if self.is_open:
            return 0
        # Long epochs scan seldom but keep many candidates: steer to where the two cost the same.
        self.slack = min(0.25, max(0.001, self.slack * (1.25 if self.scan_work > self.surplus_work else 0.8)))
        self.scan_work = self.surplus_work = 0
        cdef size_t capacity = max(self.table.ranked.capacity, <size_t>4096)
        if capacity > self.capacity:
            self.touched = <uint32_t*>resized(self.touched, capacity, sizeof(uint32_t))
            self.capacity = capacity
        self.budget = self.slack * mass_of(self.table)
        self.limit = mass_of(self.table) + self.budget
        if self.window is not None:
            self.generation += 1
            self.window.plan(self.table, self.budget)
            self.lightest = self.window.lightest
        self.number += 1
        self.n_touched, self.is_open = 0, True
        return 0

    cdef void note(self, const Record* record) noexcept:
        """Log what a new document touched, or end the epoch if it does not fit."""
        cdef const Part* part = &record.terms if self.table.ranked is self.table.terms else &record.pairs
        cdef size_t i
        if not self.is_open:
            return
        self.budget -= record.weight * record.mass
        self.lightest = min(self.lightest, record.weight)
        if self.budget < 0 or self.n_touched + part.size > self.capacity:
            self.is_open = False
            return
        for i in range(part.size):
            self.touched[self.n_touched + i] = part.ids[i]
        self.n_touched += part.size

    cdef void upset(self) noexcept:
        """Counts changed in a way that no bound allowed for."""
        self.is_open = False
        self.generation += 1


cdef class Scorer:
    """Raw scores of the table's ranked entries. They order as the real ones do, and drift slowly."""

    def __cinit__(self, Epoch epoch not None, double min_count, double min_share, *settings):
        self.table, self.epoch, self.min_count, self.min_share = epoch.table, epoch, min_count, min_share

    cdef int prepare(self) except -1:
        """Called before scoring, whenever counts have changed. Sets `unit`."""
        raise NotImplementedError

    cdef double least_count(self, double bar) noexcept:
        """A count below which no untouched entry reaches the bar in this epoch."""
        return 0

    cdef double score(self, uint32_t id) noexcept:
        """The entry's score now, or −inf if a filter other than the minimum count leaves it out."""
        return -INFINITY

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """At least the entry's score until it is touched or the epoch ends. Under `bar` it may be loose."""
        return INFINITY

    cdef double threshold(self) noexcept:
        return filter_at(self.table, self.min_count, self.min_share, -1)


@cython.final
@cython.no_gc_clear
cdef class Index(Namer):
    def __cinit__(self, Scorer scorer not None):
        self.scorer, self.sort_keys = scorer, {}

    def __dealloc__(self):
        PyMem_Free(self.items)
        PyMem_Free(self.flags)

    def __sizeof__(self):
        return sizeof(Index) + self.capacity * sizeof(Item) + self.n_flags

    cdef object feature(self, uint32_t id):
        return self.scorer.table.feature(id)

    cdef str sort_key(self, uint32_t id):
        """Mass ties are ordered at every query, so keys that take work to make are kept."""
        key = self.sort_keys.get(id) if self.sort_keys else None
        if key is None:
            key = Namer.sort_key(self, id)
            if key is not self.feature(id):
                self.sort_keys[id] = key
        return key

    cdef list top(self, size_t k, entry):
        self.select(k)
        return entries(self.items, self.n_chosen, self.scorer.unit, self, entry)

    cdef bint is_chosen(self, uint32_t id) noexcept:
        return id // 4 < self.n_flags and has(self, id, CHOSEN)

    cdef int select(self, size_t k) except -1:
        """Find the k best. O(candidates + entries touched), and a scan once an epoch."""
        cdef Epoch epoch = self.scorer.epoch
        cdef size_t i, n_flags = epoch.table.ranked.capacity // 4 + 1
        cdef uint64_t number = self.number
        if self.version == epoch.version and self.k == k:
            return 0
        for i in range(self.n_chosen):
            toggle(self, self.items[i].id, CHOSEN)
        self.n_chosen = self.version = 0
        if k == 0:
            return 0
        self.number = 0  # if anything below fails, the next query starts afresh
        epoch.open()
        self.scorer.prepare()
        if n_flags > self.n_flags:
            self.flags = <unsigned char*>resized(self.flags, n_flags, 1)
            memset(self.flags + self.n_flags, 0, n_flags - self.n_flags)
            self.n_flags = n_flags
        cdef size_t n_chosen = 0
        # Once surplus candidates have cost more than a scan, such as after a far larger k, scan.
        cdef bint current = bounded and number == epoch.number and self.surplus_work <= 4 * self.scan_work
        if current:
            n_chosen = catch_up(self, k)
        if not current or (self.bar > -INFINITY and (n_chosen < k or self.items[k - 1].score < self.bar)):
            scan(self, k)
            n_chosen = best(self.items, self.size, k, self.scorer.unit, self)
        for i in range(n_chosen):
            toggle(self, self.items[i].id, CHOSEN)
        self.n_chosen, self.k, self.n_read = n_chosen, k, epoch.n_touched
        self.number, self.version = epoch.number, epoch.version
        return 0


cdef inline bint has(Index self, uint32_t id, int flag) noexcept:
    return (self.flags[id // 4] & (flag << id % 4 * 2)) != 0


cdef inline void toggle(Index self, uint32_t id, int flag) noexcept:
    self.flags[id // 4] ^= flag << id % 4 * 2


cdef inline bint reaches(Index self, uint32_t id) noexcept:
    """The margin covers rounding in the bounds, and scores that tie with one at the bar."""
    cdef double bar = self.bar - 1e-9 * fabs(self.bar) - 1e-12 / self.scorer.unit
    cdef double bound = self.scorer.bound(id, bar)
    global n_scored
    self.scorer.work += 1
    n_scored += 1
    return not bound < bar and bound != -INFINITY


cdef inline int admit(Index self, uint32_t id) except -1:
    cdef size_t capacity
    if self.size == self.capacity:
        capacity = roomier(self.capacity, self.size + 1)
        self.items = <Item*>resized(self.items, capacity, sizeof(Item))
        self.capacity = capacity
    self.items[self.size] = Item(0, 0, id)
    self.size += 1
    toggle(self, id, CANDIDATE)
    return 0


cdef void score_candidates(Index self) noexcept:
    cdef Scorer scorer = self.scorer
    cdef const double* counts = scorer.table.ranked.count.values
    cdef double threshold = max(scorer.threshold(), 1e-300)
    cdef size_t i
    for i in range(self.size):
        self.items[i].score = -INFINITY
        if counts[self.items[i].id] >= threshold:
            self.items[i].score = scorer.score(self.items[i].id)
    global n_scored
    scorer.work += self.size
    n_scored += self.size


cdef Py_ssize_t catch_up(Index self, size_t k) except -1:
    cdef Epoch epoch = self.scorer.epoch
    cdef const double* counts = epoch.table.ranked.count.values
    cdef uint32_t id
    cdef size_t i
    cdef double surplus
    for i in range(self.n_read, epoch.n_touched):
        id = epoch.touched[i]
        if has(self, id, CANDIDATE):
            if self.sort_keys:  # the id may have passed to another feature
                self.sort_keys.pop(id, None)
        elif counts[id] >= self.floor and reaches(self, id):
            admit(self, id)
    self.scorer.work = 0
    score_candidates(self)
    if self.size > k:
        surplus = self.scorer.work * (self.size - k) / self.size
        self.surplus_work += surplus
        epoch.surplus_work += surplus
    return best(self.items, self.size, k, self.scorer.unit, self)


cdef bint raise_bar(Index self, size_t k) noexcept:
    """Score the candidates. Any k entries' scores show how high the k-th best must be."""
    score_candidates(self)
    cdef size_t scored = drop_unscored(self.items, self.size), rank = min(scored, k + k // 16 + 3)
    if scored < k or not bounded:
        return False
    select(self.items, scored, rank)
    cdef double bar = self.items[rank - 1].score
    bar -= fabs(bar) * self.scorer.epoch.slack / 4  # or a tie from rank k on would fall under it at once
    if bar <= self.bar:
        return False
    self.bar = bar
    return True


cdef void set_floor(Index self) noexcept:
    cdef Scorer scorer = self.scorer
    cdef double threshold = scorer.min_count * scorer.table.scale
    threshold += scorer.min_share * lasting(&scorer.table.totals.count, 0)
    self.floor = max(1e-300, max(threshold, scorer.least_count(self.bar)) * (1 - 1e-6))


cdef int scan(Index self, size_t k) except -1:
    """Choose and score this epoch's candidates. The last epoch's set a first bar that spares most work."""
    cdef Counts ranked = self.scorer.table.ranked
    cdef const double* counts = ranked.count.values
    cdef size_t i, kept = 0
    cdef double floor
    global n_passed
    n_passed += ranked.end
    self.scorer.work, self.bar = ranked.end / 16.0, -INFINITY
    raise_bar(self, k)
    set_floor(self)
    self.sort_keys.clear()
    memset(self.flags, 0, self.n_flags)
    self.size, floor = 0, self.floor
    for i in range(ranked.end):
        if counts[i] >= floor and (self.bar == -INFINITY or reaches(self, i)):
            admit(self, i)
    if raise_bar(self, k):
        set_floor(self)
        for i in range(self.size):
            if counts[self.items[i].id] >= self.floor and reaches(self, self.items[i].id):
                self.items[kept] = self.items[i]
                kept += 1
            else:
                toggle(self, self.items[i].id, CANDIDATE)
        self.size = kept
    self.scan_work, self.surplus_work = self.scorer.work, 0
    self.scorer.epoch.scan_work += self.scan_work
    if self.capacity > 4 * self.size + 1024:
        self.items = <Item*>resized(self.items, 2 * self.size, sizeof(Item))
        self.capacity = 2 * self.size
    return 0
