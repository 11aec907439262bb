"""A term against one label and the rest, and the sum of that over several labels a document."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, NAN, exp2, isnan, log2
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport (
    NONE, Square, Sum, accumulate, attracts, best_square, log_lift, log_one_plus, pmi, resized, rest, square,
    square_chi2, square_information,
)
from streamfeat._kernels.counts cimport Counts, lasting
from streamfeat._kernels.corpus cimport weight_of
from streamfeat._kernels.topk cimport Scorer, is_steady, least_threshold, signed_with

cdef enum:
    GRADES = 128


cdef Square best_cell(Scorer scorer, uint32_t cell, double df) noexcept:
    """The most that an untouched cell can show in this epoch, for a term that will count `df` or more."""
    cdef double both = scorer.corpus.pairs.count.values[cell], least = lasting(&scorer.corpus.pairs.count, cell)
    cdef double total = lasting(&scorer.corpus.labels.count, scorer.corpus.pairs.keys[cell].right)
    return best_square(both, least, df, total, scorer.epoch.limit)


cdef double best_lift(Scorer scorer, Square s, uint32_t label) noexcept:
    """The lift is p(label | term) / p(label): the first factor can only fall, and the label has a floor."""
    cdef double least = max(lasting(&scorer.corpus.labels.count, label), scorer.epoch.lightest)
    return s.both / (s.both + s.only_a) * (scorer.epoch.limit / least) if s.both > 0 else 0


cdef uint64_t sole_label(Scorer scorer, uint32_t id) noexcept:
    """A signature for PMI: all terms that only ever came with one label tie, whatever their counts."""
    cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
    if scorer.min_count or scorer.min_share or not next_cell(scorer, id, &cell):
        return 0
    cdef uint64_t signature = signed_with(signed_with(0, -1), cell.label)
    if cell.present != scorer.corpus.terms.count.values[id] or next_cell(scorer, id, &cell):
        return 0
    return signature


cdef inline double association(int measure, Square s) noexcept:
    return square_information(s) if measure == MI else square_chi2(s)


cdef inline double most_association(TermScorer scorer, Square s) noexcept:
    """χ² is N times a measure of the table's shape, and N may reach the epoch's limit."""
    if scorer.measure == MI:
        return square_information(s)
    cdef double statistic = square_chi2(s)
    return statistic * (scorer.epoch.limit / (s.both + s.only_a + s.only_b + s.neither)) if statistic else 0


@cython.final
cdef class AgainstRest(TermScorer):
    """One label against all others, for the terms that are more common in it.

    Documents without the label only weaken that, so they need not touch a term.
    """

    cdef double least_df  # a count that a term must have reached if it is listed later in this epoch

    def __cinit__(self, epoch, min_count, min_share, measure, uint32_t label):
        self.label = label

    cdef int prepare(self) except -1:
        self.least_df = least_threshold(self) * (1 - 1e-6)
        return TermScorer.prepare(self)

    cdef double least_count(self, double bar) noexcept:
        """With a given count in the label, a term scores most if it occurs nowhere else."""
        cdef double total = lasting(&self.corpus.labels.count, self.label), low = 0, high = total, middle
        if self.epoch.window is not None:  # there the label's own count can fall
            return TermScorer.least_count(self, bar)
        for _ in range(12 if bar > 0 and self.measure != PMI else 0):
            middle = (low + high) / 2
            if most_association(self, Square(middle, 0, total - middle, self.epoch.limit - total)) < bar:
                low = middle
            else:
                high = middle
        return low

    cdef double score(self, uint32_t id) noexcept:
        cdef Square s = against_rest(self, id)
        if not attracts(s):
            return -INFINITY
        return self.unfiltered(id) if self.measure == PMI else association(self.measure, s)

    cdef double listed(self, uint32_t id) except? -1:
        return self.report(id) if attracts(against_rest(self, id)) else -INFINITY

    cdef double unfiltered(self, uint32_t id) noexcept:
        cdef Square s = against_rest(self, id)
        if self.measure != PMI:
            return association(self.measure, s)
        cdef double total = self.corpus.labels.count.values[self.label]
        return pmi(s.both, self.corpus.terms.count.values[id], total, weight_of(self.corpus))

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef uint32_t cell = self.corpus.pairs.find(id, self.label)
        if cell == NONE:
            return -INFINITY
        cdef Square s = best_cell(self, cell, lasting(&self.corpus.terms.count, id))
        if s.both + s.only_a < self.least_df:  # to be listed, it must first occur with other labels
            s.neither = max(0.0, s.neither - (self.least_df - s.both - s.only_a))
            s.only_a = self.least_df - s.both
        if not attracts(s):
            return -INFINITY
        return log_lift(best_lift(self, s, self.label)) if self.measure == PMI else most_association(self, s)

    cdef uint64_t signature(self, uint32_t id) noexcept:
        cdef double df = self.corpus.terms.count.values[id]
        cdef uint64_t signature = sole_label(self, id) if self.measure == PMI else 0
        if signature or df < self.threshold() or not is_steady(self.corpus.terms, id):
            return signature
        return signed_with(signed_with(0, df), self.corpus.pairs.count_of(id, self.label))


cdef inline Square against_rest(AgainstRest self, uint32_t id) noexcept:
    return square(
        self.corpus.pairs.count_of(id, self.label), self.corpus.terms.count.values[id],
        self.corpus.labels.count.values[self.label], weight_of(self.corpus),
    )


@cython.final
cdef class SumOverLabels(TermScorer):
    """The sum over all labels of the score against the rest, which is positive for either direction.

    An untouched term's tie to a label is strongest if no new document has the label. Its aversion to a label
    grows with each that has it, but the epoch limits what all labels gain together.
    """

    cdef uint32_t* cells  # by label: the cell of the term in hand; NONE between uses
    cdef size_t n_cells
    cdef double heaviest  # at least the total of any label, until the epoch ends
    cdef uint64_t number  # of the epoch that `heaviest` and `shunned` are for
    cdef double[GRADES] shunned  # by grade of df: a bound on what negative associations add; NaN until needed

    def __dealloc__(self):
        PyMem_Free(self.cells)

    cdef int prepare(self) except -1:
        cdef Counts labels = self.corpus.labels
        cdef size_t i
        if labels.end > self.n_cells:
            self.cells = <uint32_t*>resized(self.cells, labels.end, sizeof(uint32_t))
            memset(self.cells, 0xFF, labels.end * sizeof(uint32_t))
            self.n_cells = labels.end
        if self.number != self.epoch.number:
            self.number, self.heaviest = self.epoch.number, self.epoch.budget
            for i in range(labels.end):
                self.heaviest = max(self.heaviest, labels.count.values[i] + self.epoch.budget)
            for i in range(GRADES):
                self.shunned[i] = NAN
        return TermScorer.prepare(self)

    cdef double report(self, uint32_t id) except? -1:
        self.prepare()
        return self.score(id) * self.unit

    cdef double least_count(self, double bar) noexcept:
        return 0

    cdef double score(self, uint32_t id) noexcept:
        cdef const double* totals = self.corpus.labels.count.values
        cdef double df = self.corpus.terms.count.values[id], n = weight_of(self.corpus), both, part
        cdef Sum total = Sum(0, 0)
        cdef size_t label
        spread_cells(self, id)
        for label in range(self.corpus.labels.end):
            both = 0 if self.cells[label] == NONE else self.corpus.pairs.count.values[self.cells[label]]
            self.cells[label] = NONE
            if totals[label] > 0:
                part = association(self.measure, square(both, df, totals[label], n))
                accumulate(&total.high, &total.low, part)
        self.work += self.corpus.labels.end
        return total.high

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """First as if the term shunned every label, which takes only its own cells; then label by label."""
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = self.corpus.terms.count.values[id], loose = shunned_at_most(self, df)
        while loose < bar and next_cell(self, id, &cell):
            loose += attraction(self, id, cell.id)
        if loose < bar:
            return loose
        cdef double total = aversion_growth(self, df)
        cdef size_t label
        spread_cells(self, id)
        for label in range(self.corpus.labels.end):
            cell.id, self.cells[label] = self.cells[label], NONE
            total += max(attraction(self, id, cell.id), aversion(self, df, label, cell.id))
        self.work += 2 * self.corpus.labels.end
        return total


cdef inline void spread_cells(SumOverLabels self, uint32_t id) noexcept:
    cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
    while next_cell(self, id, &cell):
        self.cells[cell.label] = cell.id


cdef inline double attraction(SumOverLabels self, uint32_t id, uint32_t cell) noexcept:
    if cell == NONE:
        return 0
    cdef Square s = best_cell(self, cell, lasting(&self.corpus.terms.count, id))
    return most_association(self, s) if attracts(s) else 0


cdef inline double aversion(SumOverLabels self, double df, uint32_t label, uint32_t cell) noexcept:
    """The most that a negative association can score, before the label gains anything."""
    cdef double now = 0, least = 0
    if cell != NONE:
        now, least = self.corpus.pairs.count.values[cell], lasting(&self.corpus.pairs.count, cell)
    cdef double only_a = rest(df, now), only_b = rest(self.corpus.labels.count.values[label], now)
    cdef double without = rest(lasting(&self.corpus.totals.count, 0), lasting(&self.corpus.labels.count, label))
    cdef Square s = Square(least, only_a, only_b, rest(without, only_a))
    return 0 if attracts(s) else most_association(self, s)


cdef double aversion_growth(SumOverLabels self, double df) noexcept:
    """The most that all aversions can gain: the labels' growth, times the steepest slope in one.

    A document with the label and without the term adds at most −ln p(absent) to N·MI, and at most
    2·p(term | not the label) / (weight without the term) to χ² / N.
    """
    cdef double n = lasting(&self.corpus.totals.count, 0), absent = rest(n, df)
    if absent == 0:
        return INFINITY
    if self.measure == MI:
        return self.epoch.label_room * log_one_plus(df / absent)
    return self.epoch.label_room * self.epoch.limit * 2 * df / max(df, n - self.heaviest) / absent


cdef double shunned_at_most(SumOverLabels self, double df) noexcept:
    """Aversions are greatest for a term with none of the labels, and grow with df, which is rounded up."""
    cdef size_t label, grade = <size_t>min(max(0.0, 4 * log2(self.epoch.limit / df) - 1e-9), GRADES - 1.0)
    if isnan(self.shunned[grade]):
        df = self.epoch.limit * exp2(grade / -4.0)
        self.shunned[grade] = aversion_growth(self, df)
        for label in range(self.corpus.labels.end):
            self.shunned[grade] += aversion(self, df, label, NONE)
        self.work += self.corpus.labels.end
    return self.shunned[grade]
