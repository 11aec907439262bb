"""A sum over each term's cells, kept from one query to the next, so that a score need not visit every label.

Between two queries only a few cells and label totals change. What is taken out for those equals what was put
in to the bit, and the sums have twice a double's precision, so no error builds up.
"""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport NONE, Sum, accumulate, resized
from streamfeat._kernels.counts cimport Counts
from streamfeat._kernels.corpus cimport CellChange, LabelledCorpus


cdef struct KnownSum:
    Sum sum  # over a term's cells; it holds while the corpus's `untouched` is set for the term
    uint64_t query  # whose label totals it is for


cdef struct Moved:  # a label whose total has changed since the last query
    uint32_t label  # its id
    double earlier  # its total then

cdef enum:
    FEW_LABELS = 8  # with no more than this, walking a touched term's cells is as quick as a log of changes
    MAX_CHANGES = 4096


cdef class CellSums(TermScorer):
    cdef LabelledCorpus cells  # the corpus
    cdef KnownSum* memos  # by term
    cdef size_t capacity  # of `memos`
    cdef double* totals  # by label, as of the last query
    cdef Moved* moved
    cdef size_t n_totals, n_moved  # `moved` has room for `n_totals`
    cdef uint64_t generation  # the epoch's, as of the last query
    cdef uint64_t query  # counts the calls of `prepare`

    def __cinit__(self, *settings):
        self.cells = <LabelledCorpus?>self.corpus

    def __dealloc__(self):
        PyMem_Free(self.memos)
        PyMem_Free(self.totals)
        PyMem_Free(self.moved)

    def __sizeof__(self):
        return sizeof(CellSums) + self.capacity * sizeof(KnownSum) + self.n_totals * (8 + sizeof(Moved))

    cdef double part(self, double present, double total) noexcept:
        """What one cell adds: 0 if it is empty, and nothing huge where `present` is over `total`."""
        return 0

    cdef int prepare(self) except -1:
        cdef Counts labels = self.corpus.labels
        cdef size_t label
        reserve_sums(self)
        replay(self)
        self.query, self.n_moved = self.query + 1, 0
        for label in range(labels.end):
            if self.totals[label] != labels.count.values[label]:
                self.moved[self.n_moved] = Moved(label, self.totals[label])
                self.n_moved += 1
                self.totals[label] = labels.count.values[label]
        return TermScorer.prepare(self)

    cdef Sum walk(self, uint32_t id) noexcept:
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef Sum total = Sum(0, 0)
        while next_cell(self, id, &cell):
            accumulate(&total.high, &total.low, self.part(cell.present, cell.total))
        return total

    cdef double sum(self, uint32_t id) noexcept:
        """As `walk` gives it. O(labels that had a document) if the last query asked too."""
        cdef KnownSum* memo = &self.memos[id]
        cdef bint can_patch = self.n_moved <= 4 + self.n_totals // 8
        cdef Moved moved
        cdef double present, total
        cdef size_t i
        if not self.corpus.terms.untouched[id] or memo.query + can_patch < self.query:
            memo.sum = self.walk(id)
        elif memo.query != self.query:
            for i in range(self.n_moved):
                moved = self.moved[i]
                present = self.corpus.pairs.count_of(id, moved.label)
                if present:
                    total = self.totals[moved.label]
                    swap(memo, self.part(present, moved.earlier), self.part(present, total))
            self.work += 2 * self.n_moved
        memo.query, self.corpus.terms.untouched[id] = self.query, True
        return max(0.0, memo.sum.high)


cdef inline void swap(KnownSum* memo, double old, double new) noexcept:
    accumulate(&memo.sum.high, &memo.sum.low, new)
    accumulate(&memo.sum.high, &memo.sum.low, -old)


cdef int reserve_sums(CellSums self) except -1:
    """Keep up with the corpus's size, and forget all sums if its counts have been upset."""
    cdef Counts terms = self.corpus.terms, labels = self.corpus.labels
    cdef size_t known = self.capacity if self.generation == self.epoch.generation else 0
    cdef size_t max_changes = min(terms.capacity, <size_t>MAX_CHANGES) if labels.size > FEW_LABELS else 0
    if terms.capacity > self.capacity:
        self.memos = <KnownSum*>resized(self.memos, terms.capacity, sizeof(KnownSum))
    if terms.capacity > known:
        memset(terms.untouched + known, 0, terms.capacity - known)
    self.capacity = self.cells.n_watched = terms.capacity
    self.generation = self.epoch.generation
    if max_changes > self.cells.max_changes:
        self.cells.changes = <CellChange*>resized(self.cells.changes, max_changes, sizeof(CellChange))
        self.cells.max_changes = max_changes
    if labels.end > self.n_totals:
        self.moved = <Moved*>resized(self.moved, labels.end, sizeof(Moved))
        self.totals = <double*>resized(self.totals, labels.end, sizeof(double))
        memset(self.totals + self.n_totals, 0, (labels.end - self.n_totals) * sizeof(double))
        self.n_totals = labels.end
    return 0


cdef void replay(CellSums self) noexcept:
    """Bring the last query's sums to today's cells, still with that query's label totals."""
    cdef CellChange change
    cdef double total
    cdef size_t i
    for i in range(self.cells.n_changes):
        change = self.cells.changes[i]
        if self.corpus.terms.untouched[change.term] and self.memos[change.term].query == self.query:
            total = self.totals[change.label]
            swap(&self.memos[change.term], self.part(change.before, total), self.part(change.after, total))
            self.work += 2
        else:
            self.corpus.terms.untouched[change.term] = False
    self.cells.n_changes = 0
