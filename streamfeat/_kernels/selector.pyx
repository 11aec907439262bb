# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Terms against labels. The table's `pairs` are the cells (term, label) that occur, chained by term."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from .chains cimport Chains, first_member
from .counts cimport lasting
from .document cimport Document, single
from .formulas cimport (
    Square, Sum, accumulate, attracts, best_square, entropy, information, least_count, lift, log_lift, pmi,
    rest, square, square_chi2, square_information,
)
from .memory cimport NONE, resized
from .stream cimport Stream, id_of
from .table cimport Record, Table, new_record, weight_of
from .topk cimport Index, Scorer

MEASURES = ("mi", "chi2", "pmi")

cdef enum:
    MI = 0
    CHI2 = 1
    PMI = 2


@cython.final
cdef class CellTable(Table):
    def __cinit__(self, bint windowed, size_t cap):
        self.terms.cap, self.pairs.chains = cap, Chains()

    cdef Record* record(self, Document document, uint32_t label) except NULL:
        if label == NONE:
            raise ValueError("a document has no label")
        self.terms.intern(document)
        cdef Record* record = new_record(document, 0, document.size, 0)
        try:
            self.pairs.intern(record.terms.ids, &label, 0, document.size, record.pairs.ids)
        except BaseException:
            PyMem_Free(record)
            raise
        return record

    cdef bint trim(self, const Record* record) noexcept:
        cdef size_t since = self.terms.n_free
        if not self.evict_terms():
            return False
        self.pairs.release_chains(self.terms, since)
        return True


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


cdef inline double lasting_absent(Scorer scorer, const Cell* cell) noexcept:
    return rest(
        lasting(&scorer.table.labels.count, cell.label), lasting(&scorer.table.pairs.count, cell.id)
    )


cdef class TermScorer(Scorer):
    cdef int measure

    cdef int prepare(self) except -1:
        cdef double n = weight_of(self.table)
        self.unit = 1 if self.measure == PMI or n == 0 else 1 / (n if self.measure == MI else self.table.scale)
        return 0

    cdef double least_count(self, double bar) noexcept:
        return least_count(bar, self.epoch.limit) if self.measure == MI and bar > 0 else 0


@cython.final
cdef class Information(TermScorer):
    """N·MI = N·H(T) − N·H(T|Y). The second part never falls as documents are added, so an old value bounds it."""

    cdef double* conditional
    cdef size_t capacity
    cdef uint64_t generation

    def __dealloc__(self):
        PyMem_Free(self.conditional)

    def __sizeof__(self):
        return sizeof(Information) + self.capacity * sizeof(double)

    cdef int prepare(self) except -1:
        cdef size_t known = self.capacity if self.generation == self.epoch.generation else 0
        cdef size_t capacity = max(self.capacity, self.table.terms.capacity)
        if capacity > self.capacity:
            self.conditional = <double*>resized(self.conditional, capacity, sizeof(double))
        if capacity > known:
            memset(self.conditional + known, 0, (capacity - known) * sizeof(double))
        self.capacity, self.generation = capacity, self.epoch.generation
        return TermScorer.prepare(self)

    cdef double score(self, uint32_t id) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef Sum conditional = Sum(0, 0)
        cdef double df = self.table.terms.count.values[id]
        while next_cell(self, id, &cell):
            accumulate(&conditional.high, &conditional.low, entropy(cell.present, rest(cell.total, cell.present)))
        return information(entropy(df, rest(weight_of(self.table), df)), conditional.high)

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef double df = self.table.terms.count.values[id], conditional = 0
        cdef double marginal = entropy(df, self.epoch.limit - df)
        if marginal - self.conditional[id] >= bar:
            while next_cell(self, id, &cell):
                conditional += entropy(lasting(&self.table.pairs.count, cell.id), lasting_absent(self, &cell))
            self.conditional[id] = conditional
        return max(0.0, marginal - self.conditional[id])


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
        """χ² = N·(q − p) / (1 − p), where q is the mean, over the term's documents, of its share of their label.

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
        return self.signless(id) if attracts(self.square(id)) else -INFINITY

    cdef Square square(self, uint32_t id) noexcept:
        return square(
            self.table.pairs.count_of(id, self.label), self.table.terms.count.values[id],
            self.table.labels.count.values[self.label], weight_of(self.table),
        )

    cdef double signless(self, uint32_t id) noexcept:
        cdef Square s = self.square(id)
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


@cython.final
cdef class SelectorStream(Stream):
    cdef size_t cap, k
    cdef int measure

    def __cinit__(self, reader, window, half_life, clock, size_t cap):
        self.cap, self.labelled = 0 if self.length else cap, True
        self.start()

    def configure(self, measure, size_t k, double min_count, double min_share):
        cdef int code = MEASURES.index(measure)
        self.set_minimum(min_count, min_share)
        self.measure, self.k = code, k

    cdef Table new_table(self):
        return CellTable(self.length > 0, self.cap)

    cdef Scorer new_scorer(self, uint32_t label):
        kind = AgainstRest if label != NONE else (Information, ChiSquared, HighestPmi)[self.measure]
        cdef TermScorer scorer = kind(self.epoch, self.min_count, self.min_share)
        scorer.measure = self.measure
        if label != NONE:
            (<AgainstRest>scorer).label = label
        return scorer

    cdef bint can_rank(self) noexcept:
        return self.table.labels.size >= 2

    def labels(self):
        self.guard.enter()
        try:
            return [self.table.labels.name(i) for i in range(self.table.labels.end) if self.table.labels.held[i]]
        finally:
            self.guard.leave()

    def measure_term(self, term, label):
        """The term's count and score, overall or for one label."""
        cdef Document term_key = single(term), label_key = None if label is None else single(label)
        cdef uint32_t id, label_id = NONE
        cdef TermScorer scorer
        self.guard.enter()
        try:
            id = id_of(self.table.terms, term_key)
            if label_key is not None:
                label_id = id_of(self.table.labels, label_key)
            if id == NONE or (label_key is not None and label_id == NONE):
                return 0.0, 0.0
            scorer = self.new_scorer(label_id)
            TermScorer.prepare(scorer)
            if label_key is None:
                return self.table.terms.count.values[id] / self.table.scale, scorer.score(id) * scorer.unit
            count = self.table.pairs.count_of(id, label_id) / self.table.scale
            return count, (<AgainstRest>scorer).signless(id) * scorer.unit
        finally:
            self.guard.leave()

    def transform(self, x):
        cdef Document document = self.read(x)
        cdef Index index = None
        cdef dict result = {}
        cdef size_t i
        self.guard.enter()
        try:
            if self.can_rank():
                index = self.index(NONE)
                index.select(self.k)
                self.table.terms.find(document)
            for i in range(document.size):
                if index is None or index.is_chosen(document.tokens[i].id):
                    result[document.name(i)] = (
                        <size_t>document.tokens[i].count if document.values is None else document.values[i]
                    )
            return result
        finally:
            self.guard.leave()
