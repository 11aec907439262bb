"""Exact top-k without a scan per query.

Within an epoch, a `Scorer` bounds every untouched entry from above. An `Index` sets a bar a little under
the k-th score, and keeps as candidates the entries whose bound reaches it. A query rechecks the entries
touched since the last, then scores the candidates. If k of them are above the bar, no other entry can be
among the best.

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

A transform needs no order, so for a large k the same is done from above: entries whose lower bound is over a
ceiling, a little above the k-th score, are safe, and only those near the k-th place are scored. Where
that place lies in a mass of ties, so are only the names near it.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, best, clear_flags, entries, flags_of, select, set_flags
from streamfeat._kernels.counts cimport lasting
from streamfeat._kernels.corpus cimport mass_of

cdef enum:
    LARGE_K = 256  # under this, scoring every candidate costs less than keeping some safe
    SMALL = 1024  # entries
    PATIENCE = 4  # finding the safe entries costs about as much as this many queries

cdef uint64_t n_scored = 0, n_passed = 0
cdef double n_steps = 0
cdef bint bounded = True


def work():
    """For tests: the entries that all queries so far have scored or bounded, and have passed in scans.

    The steps count the first of those, and also each cell that they took.
    """
    return {"scored": n_scored, "passed": n_passed, "steps": int(n_steps)}


def use_bounds(bint flag):
    """For tests: without bounds, every query scans the corpus and scores all of it."""
    global bounded
    bounded = flag


@cython.final
@cython.no_gc_clear
cdef class Index(Candidates):
    def __cinit__(self, Scorer scorer not None):
        self.ties_ahead = Ties(scorer, True)

    cdef list top(self, size_t k, entry):
        self.select(k)
        return entries(self.items, self.n_chosen, self.scorer.unit, self, entry)

    cdef int select(self, size_t k) except -1:
        """Put the k best first, in order. O(candidates + entries touched), and a scan once an epoch."""
        if self.version != self.scorer.epoch.version or self.k != k or not self.is_ordered:
            update(self, k, True)
        return 0

    cdef int choose(self, size_t k) except -1:
        if self.version != self.scorer.epoch.version or self.k != k:
            update(self, k, False)
        return 0


cdef int update(Index self, size_t k, bint ordered) except -1:
    global n_scored, n_passed, n_steps
    cdef Scorer scorer = self.scorer
    cdef Epoch epoch = scorer.epoch
    cdef uint64_t number = self.number
    cdef double work = scorer.work
    self.number = self.version = 0  # if anything below fails, the next query starts afresh
    self.n_scored = self.n_passed = 0
    unchoose(self)
    epoch.open()
    self.bounded = bounded
    scorer.prepare()
    # Once surplus candidates have cost more than a scan, such as after a far larger k, scan.
    cdef bint brief = bounded and is_brief(scorer)
    cdef bint current = bounded and not brief and number == epoch.number and self.surplus_work <= 4 * self.scan_work
    if ordered or k != self.k:
        self.streak = 0
    self.k, self.is_ordered = k, ordered
    if not (current and self.streak and self.n_safe):
        recall(self)
    if k == 0:
        return 0
    if current:
        catch_up(self)
        current = rank(self)
        if not current and self.n_safe:
            recall(self)
            self.streak = 0
            score_candidates(self)
            current = rank(self)
    if brief:
        rank_all(self)
    elif not current:
        unchoose(self)
        scan(self)
        rank(self)
    self.streak += not ordered
    if self.streak > PATIENCE and not self.n_safe and self.n_chosen >= LARGE_K and bounded and not brief:
        make_safe(self)
    self.n_read = epoch.n_touched if scorer.label == NONE else epoch.n_runs
    self.number, self.version = 0 if brief else epoch.number, epoch.version
    n_scored += self.n_scored
    n_passed += self.n_passed
    n_steps += scorer.work - work
    return 0


cdef inline bint is_brief(Scorer scorer) noexcept:
    """Whether so small a corpus's epoch will end so soon that bounds would cost more than they save."""
    return scorer.corpus.ranked.size <= SMALL and scorer.epoch.slack * mass_of(scorer.corpus) < 2 * scorer.corpus.scale


cdef int rank_all(Index self) except -1:
    """Choose among all entries, and keep no others as candidates."""
    cdef size_t i
    score_all(self)
    self.size = best(self.items, self.size, self.k, self.scorer.unit, self, self.is_ordered)
    clear_flags(&self.flags, self.size)
    for i in range(self.size):
        set_flags(&self.flags, self.items[i].id, CANDIDATE | CHOSEN)
    self.n_chosen = self.size
    return 0


cdef bint rank(Index self) except -1:
    """Choose among the scored candidates. True if that is certain to be right."""
    cdef size_t i, size = self.size, k = self.k - self.n_safe
    unchoose(self)
    if self.size >= self.thin_at:
        thin(self, k)
        for i in range(self.size, size):
            set_flags(&self.flags, self.items[i].id, 0)
    cdef size_t n_chosen = best(self.items, self.size, k, self.scorer.unit, self, self.is_ordered)
    cdef double last = INFINITY if n_chosen == k else -INFINITY
    for i in range(n_chosen):
        set_flags(&self.flags, self.items[i].id, CANDIDATE | CHOSEN)
        last = min(last, self.items[i].score)
    self.n_chosen = n_chosen
    if self.n_safe and (
        last > self.ceiling or self.scorer.threshold() > self.safe_count or not self.scorer.is_anchored()
    ):
        return False
    return last >= self.bar and self.ties.hold(&self.flags, CHOSEN) and self.ties_ahead.hold(&self.flags, CHOSEN)


cdef void unchoose(Index self) noexcept:
    cdef size_t i
    for i in range(self.n_chosen):
        set_flags(&self.flags, self.items[i].id, CANDIDATE)
    self.n_chosen = 0


cdef inline bint stays_safe(Index self, uint32_t id) noexcept:
    count_scored(self, 1)
    if lasting(&self.scorer.corpus.ranked.count, id) <= self.safe_count:
        return False
    return self.scorer.least(id) > with_margin(self, self.ceiling, 1)


cdef int catch_up(Index self) except -1:
    """Recheck what documents have touched since the last query, and score the candidates."""
    cdef Epoch epoch = self.scorer.epoch
    cdef size_t i, k
    if self.scorer.label == NONE:
        recheck(self, self.n_read, epoch.n_touched)
    else:
        for i in range(self.n_read, epoch.n_runs):
            if epoch.runs[i].label == self.scorer.label:
                recheck(self, epoch.runs[i].start, epoch.runs[i].end)
    cdef double surplus, work = self.scorer.work
    score_candidates(self)
    k = self.k - self.n_safe
    # Beside safe entries, the chosen ones too are scored only because the epoch is long.
    if self.size > k:
        surplus = (self.scorer.work - work) * (1 if self.n_safe else (self.size - k) / <double>self.size)
        self.surplus_work += surplus
        epoch.surplus_work += surplus
    return 0


cdef int recheck(Index self, size_t start, size_t end) except -1:
    cdef const uint32_t* touched = self.scorer.epoch.touched
    cdef const double* counts = self.scorer.corpus.ranked.count.values
    cdef uint32_t id, flags
    cdef size_t i
    for i in range(start, end):
        id = touched[i]
        if counts[id] < self.floor and not self.n_safe and not self.sort_keys:
            continue
        flags = flags_of(&self.flags, id)
        if not flags:
            if counts[id] >= self.floor and reaches(self, id):
                admit(self, id)
        elif flags & SAFE:
            if not stays_safe(self, id):
                admit(self, id)
                self.n_safe -= 1
        elif self.sort_keys:  # the id may have passed to another feature
            self.sort_keys.pop(id, None)
    return 0


cdef int make_safe(Index self) except -1:
    """Take the chosen entries that will stay above a ceiling, or ahead in a tie, out of the items."""
    cdef size_t i, kept = 0, place = self.n_chosen - spare(self.n_chosen)
    cdef double slack = self.scorer.epoch.slack, work = self.scorer.work
    self.scorer.anchor()
    select(self.items, self.n_chosen, place)
    self.ceiling = self.items[place - 1].score + slack * fabs(self.items[place - 1].score)
    if self.n_chosen + spare(self.k) < self.k:  # there is room for every entry, whatever its score
        self.ceiling = -1e300
    self.safe_count = self.scorer.threshold() * (1 + 2 * slack)
    cdef size_t size = self.size, n_rest = self.size - self.n_chosen
    self.size = self.n_chosen + self.ties.thin(self.items + self.n_chosen, n_rest, spare(self.k), self)
    for i in range(self.size, size):
        set_flags(&self.flags, self.items[i].id, 0)
    cdef size_t first_ahead = self.ties_ahead.thin(self.items, self.n_chosen, spare(self.k), self)
    for i in range(self.size):
        if i < self.n_chosen and (
            i >= first_ahead or (self.items[i].score > self.ceiling and stays_safe(self, self.items[i].id))
        ):
            set_flags(&self.flags, self.items[i].id, SAFE | CHOSEN)
            self.n_safe += 1
        else:
            self.items[kept] = self.items[i]
            kept += 1
    self.sort_keys.clear()
    self.size, self.n_chosen, self.thin_at = kept, self.n_chosen - self.n_safe, 0
    self.scan_work += self.scorer.work - work
    self.scorer.epoch.scan_work += self.scorer.work - work
    if not self.n_safe:
        self.streak = 0
    return 0


cdef int recall(Index self) except -1:
    """Make the safe entries candidates again."""
    cdef size_t at
    self.ties_ahead.witnesses.clear()
    for at in range(self.flags.n_slots if self.n_safe else 0):
        if self.flags.slots[at].bits & SAFE:
            append(self, self.flags.slots[at].key - 1)
            self.flags.slots[at].bits, self.n_safe = CANDIDATE, self.n_safe - 1
    return 0
