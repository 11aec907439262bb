"""MI, χ² and PMI of a term against all labels, each with its bounds for an epoch."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport NONE, Sum, accumulate, information, lift, log_lift, resized, rest
from streamfeat._kernels.counts cimport lasting
from streamfeat._kernels.corpus cimport weight_of
from streamfeat._kernels.topk cimport Epoch

cdef enum:
    MANY_LABELS = 32  # beyond this, χ² comes from a sum that is kept


cdef inline double least_weight(TermScorer scorer) noexcept:
    return lasting(&scorer.corpus.totals.count, 0)


@cython.final
cdef class MutualInformation(CellSums):
    """N·MI = N·H(T) − N·H(T|Y), where the second part is a sum over the labels.

    That sum never falls as documents are added, so an old value gives a bound.
    """

    cdef double* least_conditional  # by term, as many as `memos`: at most its N·H(T|Y) in this generation

    def __dealloc__(self):
        PyMem_Free(self.least_conditional)

    def __sizeof__(self):
        return CellSums.__sizeof__(self) + self.capacity * sizeof(double)

    cdef int prepare(self) except -1:
        cdef size_t capacity = self.corpus.terms.capacity
        cdef size_t known = self.capacity if self.generation == self.epoch.generation else 0
        if capacity > self.capacity:
            self.least_conditional = <double*>resized(self.least_conditional, capacity, sizeof(double))
        if capacity > known:
            memset(self.least_conditional + known, 0, (capacity - known) * sizeof(double))
        return CellSums.prepare(self)

    cdef double part(self, double present, double total) noexcept:
        return entropy_of(present, total)

    cdef double score(self, uint32_t id) noexcept:
        return information(entropy_of(self.corpus.terms.count.values[id], weight_of(self.corpus)), self.sum(id))

    cdef double unfiltered(self, uint32_t id) noexcept:
        cdef double marginal = entropy_of(self.corpus.terms.count.values[id], weight_of(self.corpus))
        return information(marginal, self.walk(id).high)

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = self.corpus.terms.count.values[id], conditional = 0
        cdef double marginal = entropy_of(df, self.epoch.limit)
        # A window's sums hold for one epoch only, so there a part that clears the bar with room will do.
        cdef double enough = INFINITY if self.epoch.window is None else marginal - 0.85 * bar
        if marginal - self.least_conditional[id] >= bar:
            while conditional <= enough and next_cell(self, id, &cell):
                conditional += entropy_of(
                    lasting(&self.corpus.pairs.count, cell.id), lasting(&self.corpus.labels.count, cell.label)
                )
            self.least_conditional[id] = conditional
        return max(0.0, marginal - self.least_conditional[id])

    cdef double least(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double conditional = 0
        while next_cell(self, id, &cell):
            conditional += entropy_of(cell.present, cell.present + self.most_absent(&cell))
        return information(entropy_of(lasting(&self.corpus.terms.count, id), least_weight(self)), conditional)


@cython.final
cdef class ChiSquared(CellSums):
    """With p = df / N, a label's two cells add (observed − p·total)² / (total·p·(1 − p)).

    That sums to N·(q − p) / (1 − p), where q is the term's share of the label, averaged over its documents.
    """

    cdef int prepare(self) except -1:
        if self.corpus.labels.end > MANY_LABELS:
            return CellSums.prepare(self)
        return TermScorer.prepare(self)

    cdef double part(self, double present, double total) noexcept:
        return present * (present / total) if present < total else present

    cdef double score(self, uint32_t id) noexcept:
        if self.corpus.labels.size > MANY_LABELS:
            return self.from_sum(id, self.sum(id))
        return self.from_cells(id)

    cdef double unfiltered(self, uint32_t id) noexcept:
        if self.corpus.labels.size > MANY_LABELS:
            return self.from_sum(id, self.walk(id).high)
        return self.from_cells(id)

    cdef double from_sum(self, uint32_t id, double q_times_df) noexcept:
        cdef double df = self.corpus.terms.count.values[id], n = weight_of(self.corpus)
        cdef double q = q_times_df / df, p = df / n
        return n * (q - p) * (n / (n - df)) if q - p > 1e-4 * q else self.from_cells(id)  # or digits cancel

    cdef double from_cells(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef Sum deviation = Sum(0, 0), seen = Sum(0, 0)
        cdef double df = self.corpus.terms.count.values[id], n = weight_of(self.corpus), gap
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
        if n_cells < self.corpus.labels.size:  # the labels that never had the term
            deviation.high += p * rest(n, seen.high)
        return deviation.high * (n / (n - df)) if deviation.high > 1e-24 * df else 0

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """While the term is untouched its shares of the labels only fall."""
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = lasting(&self.corpus.terms.count, id), p = df / self.epoch.limit
        cdef double absent, share, total = 0, highest = 0
        while next_cell(self, id, &cell):
            if cell.present > 0:
                absent = rest(
                    lasting(&self.corpus.labels.count, cell.label), lasting(&self.corpus.pairs.count, cell.id)
                )
                share = cell.present / (cell.present + absent)
                total, highest = total + cell.present * share, max(highest, share)
        cdef double q = min(highest, total / df) if df > 0 else highest
        return self.epoch.limit * max(0.0, q - p + 1e-13) / (1 - p)

    cdef double least(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = self.corpus.terms.count.values[id], n = least_weight(self), present, q = 0
        while next_cell(self, id, &cell):
            present = lasting(&self.corpus.pairs.count, cell.id)
            q += self.part(present, present + self.most_absent(&cell)) / df
        return n * (q - df / n - 1e-13) / (1 - df / n) if df < n and q - 1e-13 > df / n else 0


@cython.final
cdef class HighestPmi(TermScorer):
    cdef double score(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = self.corpus.terms.count.values[id], highest = 1
        while next_cell(self, id, &cell):
            highest = max(highest, lift(cell.present, df, cell.total, weight_of(self.corpus)))
        return log_lift(highest)

    cdef double bound(self, uint32_t id, double bar) noexcept:
        """No lift is above N / df, which spares the cells of common terms."""
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = lasting(&self.corpus.terms.count, id), highest = 1
        if df > 0 and log_lift(self.epoch.limit / df) < bar:
            return log_lift(self.epoch.limit / df)
        while next_cell(self, id, &cell):
            highest = max(highest, best_lift(self, best_cell(self, cell.id, df), cell.label))
        return log_lift(highest)

    cdef double least(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef double df = self.corpus.terms.count.values[id], highest = 1, present, total
        while next_cell(self, id, &cell):
            present, total = lasting(&self.corpus.pairs.count, cell.id), cell.present + self.most_absent(&cell)
            highest = max(highest, lift(present, df, total, least_weight(self)))
        return log_lift(highest)

    cdef uint64_t signature(self, uint32_t id) noexcept:
        return sole_label(self, id) or TermScorer.signature(self, id)


cdef TermScorer term_scorer(Epoch epoch, double min_count, double min_share, int measure, uint32_t label):
    """Against all labels if `label` is NONE."""
    if label != NONE:
        return AgainstRest(epoch, min_count, min_share, measure, label)
    if epoch.corpus.multilabel and measure != PMI:
        return SumOverLabels(epoch, min_count, min_share, measure)
    kind = (MutualInformation, ChiSquared, HighestPmi)[measure]
    return kind(epoch, min_count, min_share, measure)
