"""The entries that could be among the k best in this epoch, and the scan that finds them."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport (
    NONE, Flagged, Item, Namer, by_name, clear_flags, drop_unscored, first_member, flags_of, reserve_flags,
    resized, select, set_flags,
)
from streamfeat._kernels.counts cimport OTHER, Counts, Pairs, Term, precedes

cdef double COMMON = 8  # times the mean count, which at most one entry in so many can have


cdef class Selection(Namer):
    """A way to pick k of a corpus's entries. Whoever calls it holds the stream's guard."""

    def __dealloc__(self):
        PyMem_Free(self.flags.slots)

    cdef int choose(self, size_t k) except -1:
        """Bring `is_chosen` up to date."""
        raise NotImplementedError

    cdef bint is_chosen(self, uint32_t id) noexcept nogil:
        return flags_of(&self.flags, id) & CHOSEN

    cdef list top(self, size_t k, entry):
        """The ranking as a list of `entry(feature, score)`."""
        raise NotImplementedError


@cython.no_gc_clear
cdef class Candidates(Selection):
    def __cinit__(self, Scorer scorer not None):
        self.scorer, self.ties, self.sort_keys = scorer, Ties(scorer, False), {}
        if scorer.label != NONE and not scorer.epoch.by_label:
            scorer.corpus.pairs.chain_both_sides()
            scorer.epoch.by_label, scorer.epoch.is_open = True, False

    def __dealloc__(self):
        PyMem_Free(self.items)

    def __sizeof__(self):
        return sizeof(Candidates) + self.capacity * sizeof(Item) + self.flags.n_slots * sizeof(Flagged)

    cdef object feature(self, uint32_t id):
        return self.scorer.corpus.feature(id)

    cdef bint precedes(self, uint32_t a, uint32_t b) except -1:
        cdef const Term* terms = self.scorer.corpus.terms.terms
        if self.scorer.corpus.ranked is self.scorer.corpus.terms and terms[a].kind != OTHER != terms[b].kind:
            return precedes(&terms[a], &terms[b])
        return Namer.precedes(self, a, b)

    cdef str sort_key(self, uint32_t id):
        """Ties are ordered at every query, so keys that take work to make are kept."""
        key = self.sort_keys.get(id) if self.sort_keys else None
        if key is None:
            feature = self.feature(id)
            key = by_name(feature)
            if key is not feature:
                self.sort_keys[id] = key
        return key


cdef int admit(Candidates self, uint32_t id) except -1:
    reserve_flags(&self.flags, 1)
    append(self, id)
    set_flags(&self.flags, id, CANDIDATE)
    return 0


cdef void score_candidates(Candidates self) noexcept:
    cdef Scorer scorer = self.scorer
    cdef const double* counts = scorer.corpus.ranked.count.values
    cdef double threshold = max(scorer.threshold(), 1e-300)
    cdef size_t i
    for i in range(self.size):
        self.items[i].score = -INFINITY
        if counts[self.items[i].id] >= threshold:
            self.items[i].score = scorer.score(self.items[i].id)
    count_scored(self, self.size)


cdef int thin(Candidates self, size_t k) except -1:
    """Set aside what masses of ties hold beyond k, and some to spare. The flags are the caller's to mend."""
    cdef size_t room = k + k // 2 + 32
    if self.bounded and self.size >= 2 * room:
        self.size = self.ties.thin(self.items, self.size, room, self)
        self.sort_keys.clear()
    self.thin_at = self.size + max(self.size // 2, room)
    return 0


cdef int score_all(Candidates self) except -1:
    """Make every entry a candidate, and score it."""
    cdef double work = self.scorer.work
    self.bar = -INFINITY
    gather(self)
    score_candidates(self)
    self.scorer.epoch.scan_work += self.scorer.work - work
    return 0


cdef int scan(Candidates self) except -1:
    """Choose and score this epoch's candidates.

    The last epoch's, or else the commonest entries, set a first bar that spares most work.
    """
    cdef const double* counts = self.scorer.corpus.ranked.count.values
    cdef double work = self.scorer.work
    cdef size_t i, kept = 0
    self.bar = -INFINITY
    if not raise_bar(self) and self.bounded and self.scorer.label == NONE:
        gather_common(self)
        raise_bar(self)
    gather(self)
    if raise_bar(self):
        set_floor(self)
        for i in range(self.size):
            if counts[self.items[i].id] >= self.floor and reaches(self, self.items[i].id):
                self.items[kept] = self.items[i]
                kept += 1
        self.size = kept
    thin(self, self.k)
    clear_flags(&self.flags, self.size)
    for i in range(self.size):
        set_flags(&self.flags, self.items[i].id, CANDIDATE)
    self.scan_work, self.surplus_work = self.scorer.work - work, 0
    self.scorer.epoch.scan_work += self.scan_work
    if self.capacity > 4 * self.size + 64:
        self.items = <Item*>resized(self.items, 2 * self.size + 1, sizeof(Item))
        self.capacity = 2 * self.size + 1
    return 0


cdef bint raise_bar(Candidates self) noexcept:
    """Score the candidates. Any k entries' scores show how high the k-th best must be."""
    score_candidates(self)
    cdef size_t scored = drop_unscored(self.items, self.size), place = min(scored, self.k + spare(self.k))
    if scored < self.k or not self.bounded:
        return False
    select(self.items, scored, place)
    cdef double bar = self.items[place - 1].score
    bar -= fabs(bar) * self.scorer.epoch.slack / 4  # or a tie from rank k on would fall under it at once
    if bar <= self.bar:
        return False
    self.bar = bar
    return True


cdef void set_floor(Candidates self) noexcept:
    cdef Scorer scorer = self.scorer
    # A label's index is not told when other labels bring a term up to the filter.
    cdef double threshold = least_threshold(scorer) if scorer.label == NONE else 0
    self.floor = max(1e-300, max(threshold, scorer.least_count(self.bar)) * (1 - 1e-6))


cdef int gather_common(Candidates self) except -1:
    cdef Counts ranked = self.scorer.corpus.ranked
    cdef double total = 0
    cdef size_t i
    for i in range(ranked.end):
        total += ranked.count.values[i]
    return gather(self, COMMON * total / max(ranked.size, <size_t>1))


cdef int gather(Candidates self, double least=0) except -1:
    """Start anew with those that reach the bar, by a pass over all entries or over a label's cells."""
    set_floor(self)
    self.sort_keys.clear()
    self.ties.witnesses.clear()
    self.size = 0
    cdef Counts ranked = self.scorer.corpus.ranked
    cdef Pairs cells = self.scorer.corpus.pairs
    cdef const double* counts = ranked.count.values
    cdef double floor = max(self.floor, least)
    cdef size_t i, passed = 0
    cdef uint32_t cell
    if self.scorer.label == NONE:
        for i in range(ranked.end):
            if counts[i] >= floor and (self.bar == -INFINITY or reaches(self, i)):
                append(self, i)
        passed = ranked.end
    else:
        cell = first_member(cells.other_chains, self.scorer.label)
        while cell != NONE:
            i = cells.keys[cell].left
            if cells.count.values[cell] >= floor and (self.bar == -INFINITY or reaches(self, i)):
                append(self, i)
            cell, passed = cells.other_chains.links[cell].next, passed + 1
    self.n_passed += passed
    self.scorer.work += passed / (16.0 if self.scorer.label == NONE else 2.0)
    return 0
