# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""MI, χ² and PMI of a term against the labels, each with its bound for an epoch."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from .chains cimport first_member
from .counts cimport Counts, lasting
from .formulas cimport (
    Square, Sum, accumulate, attracts, best_square, entropy, information, least_informative, lift, log_lift,
    pmi, rest, square, square_chi2, square_information,
)
from .memory cimport NONE, resized
from .table cimport weight_of

MEASURES = ("mi", "chi2", "pmi")

cdef enum:
    MI = 0
    CHI2 = 1
    PMI = 2
    FEW = 4  # with more changed labels than this, walking a term's cells is quicker than patching


cdef struct Cell:  # one column of a term's table, as the term's chain is walked
    uint32_t id, label
    double present, total


cdef inline bint next_cell(Scorer scorer, uint32_t term, Cell* cell) noexcept:
    """Step to the term's next cell, or with `cell.id` at NONE to its first."""
    cell.id = (
        first_member(scorer.table.pairs.chains, term)
        if cell.id == NONE
        else scorer.table.pairs.chains.links[cell.id].next
    )
    if cell.id == NONE:
        return False
    cell.label = scorer.table.pairs.keys[cell.id].right
    cell.present = scorer.table.pairs.count.values[cell.id]
    cell.total = scorer.table.labels.count.values[cell.label]
    scorer.work += 1
    return True


cdef struct Remembered:
    double present, total, entropy


cdef Remembered[1024] remembered


cdef inline double entropy_of(double present, double total) noexcept:
    """Rare terms share their counts, and a patch takes out what the last put in, so results are kept."""
    cdef double key = present * 1.6180339887 + total * 1.4142135623
    cdef uint64_t bits
    memcpy(&bits, &key, 8)
    cdef Remembered* slot = &remembered[bits * 0x9E3779B97F4A7C15ULL >> 54]
    if slot.present != present or slot.total != total:
        slot[0] = Remembered(present, total, entropy(present, rest(total, present)))
    return slot.entropy


cdef inline double lasting_absent(Scorer scorer, const Cell* cell) noexcept:
    return rest(
        lasting(&scorer.table.labels.count, cell.label), lasting(&scorer.table.pairs.count, cell.id)
    )


cdef class TermScorer(Scorer):
    cdef int prepare(self) except -1:
        self.unit = 1
        if self.measure != PMI and weight_of(self.table) > 0:
            self.unit /= weight_of(self.table) if self.measure == MI else self.table.scale
        return 0

    cdef double least_count(self, double bar) noexcept:
        return least_informative(bar, self.epoch.limit) if self.measure == MI else 0

    cdef double unfiltered(self, uint32_t id) noexcept:
        """The raw score, without a ranking's filters or memory."""
        return self.score(id)

    cdef double report(self, uint32_t id) except? -1:
        """One term's score as users see it."""
        TermScorer.prepare(self)
        return self.unfiltered(id) * self.unit


cdef struct Memo:  # a candidate's N·H(T|Y)
    Sum conditional
    uint64_t query


@cython.final
cdef class Information(TermScorer):
    """N·MI = N·H(T) − N·H(T|Y), where the second part is a sum over the labels.

    That sum never falls as documents are added, so an old value gives a bound. And from one query to the
    next, an untouched term's sum changes only in the labels that had a document.
    """

    cdef double* least_conditional
    cdef Memo* memos  # valid where the table's `untouched` is set
    cdef double* totals  # of the labels, at the last query
    cdef size_t capacity, n_totals, n_changed
    cdef uint32_t[FEW] changed
    cdef double[FEW] earlier
    cdef uint64_t generation, query

    def __dealloc__(self):
        PyMem_Free(self.least_conditional)
        PyMem_Free(self.memos)
        PyMem_Free(self.totals)

    def __sizeof__(self):
        return sizeof(Information) + self.capacity * sizeof(Memo) + (self.capacity + self.n_totals) * 8

    cdef int prepare(self) except -1:
        cdef Counts terms = self.table.terms, labels = self.table.labels
        cdef size_t label, known = self.capacity if self.generation == self.epoch.generation else 0
        if terms.capacity > self.capacity:
            self.least_conditional = <double*>resized(self.least_conditional, terms.capacity, sizeof(double))
            self.memos = <Memo*>resized(self.memos, terms.capacity, sizeof(Memo))
        if terms.capacity > known:
            memset(self.least_conditional + known, 0, (terms.capacity - known) * sizeof(double))
            memset(terms.untouched + known, 0, terms.capacity - known)
        self.capacity, self.generation = terms.capacity, self.epoch.generation
        if labels.end > self.n_totals:
            self.totals = <double*>resized(self.totals, labels.end, sizeof(double))
            memset(self.totals + self.n_totals, 0, (labels.end - self.n_totals) * sizeof(double))
            self.n_totals = labels.end
        self.query, self.n_changed = self.query + 1, 0
        for label in range(labels.end):
            if self.totals[label] != labels.count.values[label]:
                if self.n_changed < FEW:
                    self.changed[self.n_changed], self.earlier[self.n_changed] = label, self.totals[label]
                self.n_changed += 1
                self.totals[label] = labels.count.values[label]
        return TermScorer.prepare(self)

    cdef double score(self, uint32_t id) noexcept:
        cdef Memo* memo = &self.memos[id]
        if not self.table.terms.untouched[id] or memo.query + (self.n_changed <= FEW) < self.query:
            memo.conditional = self.conditional(id)
        elif memo.query != self.query:
            self.patch(id, &memo.conditional)
        memo.query, self.table.terms.untouched[id] = self.query, True
        return self.information(id, memo.conditional.high)

    cdef double unfiltered(self, uint32_t id) noexcept:
        return self.information(id, self.conditional(id).high)

    cdef inline double information(self, uint32_t id, double conditional) noexcept:
        return information(entropy_of(self.table.terms.count.values[id], weight_of(self.table)), conditional)

    cdef Sum conditional(self, uint32_t id) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef Sum total = Sum(0, 0)
        while next_cell(self, id, &cell):
            accumulate(&total.high, &total.low, entropy_of(cell.present, cell.total))
        return total

    cdef void patch(self, uint32_t id, Sum* total) noexcept:
        """What is taken out equals what was put in to the bit, so no error builds up."""
        cdef size_t i
        cdef double present
        for i in range(self.n_changed):
            present = self.table.pairs.count_of(id, self.changed[i])
            accumulate(&total.high, &total.low, entropy_of(present, self.totals[self.changed[i]]))
            accumulate(&total.high, &total.low, -entropy_of(present, self.earlier[i]))
        self.work += 2 * self.n_changed

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef double df = self.table.terms.count.values[id], conditional = 0
        cdef double marginal = entropy_of(df, self.epoch.limit)
        # A window's sums hold for one epoch only, so there a part that clears the bar with room will do.
        cdef double enough = INFINITY if self.epoch.window is None else marginal - 0.85 * bar
        if marginal - self.least_conditional[id] >= bar:
            while conditional <= enough and next_cell(self, id, &cell):
                conditional += entropy_of(
                    lasting(&self.table.pairs.count, cell.id), lasting(&self.table.labels.count, cell.label)
                )
            self.least_conditional[id] = conditional
        return max(0.0, marginal - self.least_conditional[id])


@cython.final
cdef class ChiSquared(TermScorer):
    cdef double score(self, uint32_t id) noexcept:
        """With p = df / N, a label's two cells add (observed − p·total)² / (total·p·(1 − p))."""
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef Sum deviation = Sum(0, 0), seen = Sum(0, 0)
        cdef double df = self.table.terms.count.values[id], n = weight_of(self.table), gap
        cdef size_t n_cells = 0
        if df == 0 or rest(n, df) == 0:
            return 0
        cdef double p = df / n
        while next_cell(self, id, &cell):
            if cell.total > 0:
                gap = cell.present / cell.total - p
                accumulate(&deviation.high, &deviation.low, gap * (gap / p) * cell.total)
                accumulate(&seen.high, &seen.low, cell.total)
            n_cells += 1
        if n_cells < self.table.labels.size:  # the labels that never had the term
            deviation.high += p * rest(n, seen.high)
        return deviation.high * (n / (n - df)) if deviation.high > 1e-24 * df else 0

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """χ² = N·(q − p) / (1 − p), where q is the term's share of the label, averaged over its documents.

        While the term is untouched those shares only fall.
        """
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef double df = lasting(&self.table.terms.count, id), p = df / self.epoch.limit
        cdef double share, total = 0, highest = 0
        while next_cell(self, id, &cell):
            if cell.present > 0:
                share = cell.present / (cell.present + lasting_absent(self, &cell))
                total, highest = total + cell.present * share, max(highest, share)
        cdef double q = min(highest, total / df) if df > 0 else highest
        return self.epoch.limit * max(0.0, q - p + 1e-13) / (1 - p)


@cython.final
cdef class HighestPmi(TermScorer):
    cdef double score(self, uint32_t id) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef double df = self.table.terms.count.values[id], highest = 1
        while next_cell(self, id, &cell):
            highest = max(highest, lift(cell.present, df, cell.total, weight_of(self.table)))
        return log_lift(highest)

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef double highest = 1
        while next_cell(self, id, &cell):
            highest = max(highest, best_lift(self, id, cell.id, cell.label))
        return log_lift(highest)


cdef inline Square best_cell(Scorer scorer, uint32_t term, uint32_t cell, uint32_t label) noexcept:
    return best_square(
        scorer.table.pairs.count.values[cell], lasting(&scorer.table.pairs.count, cell),
        lasting(&scorer.table.terms.count, term), lasting(&scorer.table.labels.count, label),
        scorer.epoch.limit,
    )


cdef inline double best_lift(Scorer scorer, uint32_t term, uint32_t cell, uint32_t label) noexcept:
    """The lift is p(label | term) / p(label): the first factor can only fall, and the label has a floor."""
    cdef Square s = best_cell(scorer, term, cell, label)
    cdef double least = max(lasting(&scorer.table.labels.count, label), scorer.epoch.lightest)
    return s.both / (s.both + s.only_a) * (scorer.epoch.limit / least) if s.both > 0 else 0


@cython.final
cdef class AgainstRest(TermScorer):
    """One label against all others, for the terms that are more common in it."""

    cdef uint32_t label

    cdef double score(self, uint32_t id) noexcept:
        return self.unfiltered(id) if attracts(self.cells(id)) else -INFINITY

    cdef Square cells(self, uint32_t id) noexcept:
        return square(
            self.table.pairs.count_of(id, self.label), self.table.terms.count.values[id],
            self.table.labels.count.values[self.label], weight_of(self.table),
        )

    cdef double unfiltered(self, uint32_t id) noexcept:
        cdef Square s = self.cells(id)
        if self.measure == PMI:
            return pmi(
                s.both, self.table.terms.count.values[id], self.table.labels.count.values[self.label],
                weight_of(self.table),
            )
        return square_information(s) if self.measure == MI else square_chi2(s)

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef uint32_t cell = self.table.pairs.find(id, self.label)
        if cell == NONE:
            return -INFINITY
        cdef Square s = best_cell(self, id, cell, self.label)
        if not attracts(s):
            return -INFINITY
        if self.measure == PMI:
            return log_lift(best_lift(self, id, cell, self.label))
        if self.measure == MI:
            return square_information(s)
        return square_chi2(s) * (self.epoch.limit / (s.both + s.only_a + s.only_b + s.neither))


cdef TermScorer term_scorer(Epoch epoch, double min_count, double min_share, int measure, uint32_t label):
    """Against all labels if `label` is NONE."""
    kind = AgainstRest if label != NONE else (Information, ChiSquared, HighestPmi)[measure]
    cdef TermScorer scorer = kind(epoch, min_count, min_share)
    scorer.measure = measure
    if label != NONE:
        (<AgainstRest>scorer).label = label
    return scorer
