"""Terms against labels. The corpus's `pairs` are the cells (term, label) that occur, chained by term."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t
from libc.string cimport memset

from streamfeat._kernels.base cimport IdLists, Sum, accumulate, is_row_count, resized
from streamfeat._kernels.counts cimport ADD, PLAN, Document, Pair, Step

cdef size_t MAX_CELLS = 64_000_000  # of one document


@cython.final
cdef class LabelledCorpus(Corpus):
    def __cinit__(self, *, size_t cap, bint multilabel=False, **settings):
        self.terms.cap, self.terms.watched, self.pairs.chains = cap, True, IdLists()
        self.multilabel, self.in_bulk = multilabel, not multilabel

    def __dealloc__(self):
        PyMem_Free(self.sums)
        PyMem_Free(self.changes)

    cdef int check_labels(self) except -1:
        """Also make room for the sums of the labels that have just been claimed."""
        cdef size_t capacity = self.labels.end + self.labels.end // 2
        Corpus.check_labels(self)
        if self.labels.end > self.n_sums:
            self.sums = <LabelSums*>resized(self.sums, capacity, sizeof(LabelSums))
            memset(self.sums + self.n_sums, 0, (capacity - self.n_sums) * sizeof(LabelSums))
            self.n_sums = capacity
        return 0

    cdef Record* intern(self, Document document, Document labels) except NULL:
        """The record's pairs are the document's cells, a label at a time."""
        cdef size_t i, size = document.size, n_labels = 0 if labels is None else labels.size
        if n_labels != 1 and not self.multilabel:
            raise ValueError("a document must have one label")
        if n_labels > 1 and size > MAX_CELLS // n_labels:
            raise ValueError(
                f"a document with {size:,} terms and {n_labels:,} labels passes the limit of "
                f"{MAX_CELLS:,} cells"
            )
        if n_labels:
            self.labels.intern(labels)
            self.check_labels()
        self.terms.intern(document)
        cdef Record* record = new_record(self, document, 0, size * n_labels, 0, n_labels)
        try:
            for i in range(n_labels):
                record.labels[i] = labels.tokens[i].id
                self.pairs.intern(record.terms.ids, record.labels + i, 0, size, record.pairs.ids + i * size)
        except BaseException:
            PyMem_Free(record)
            raise
        return record

    cdef int pair_up(self, Documents* rows) except -1 nogil:
        cdef size_t i, row
        for row in range(rows.size):
            for i in range(rows.starts[row], rows.starts[row + 1]):
                rows.pairs.ids[i] = rows.labels.ids[row]
        rows.pairs.size, rows.pairs.first = rows.terms.size, NULL
        return self.pairs.intern(rows.terms.ids, rows.pairs.ids, 1, rows.pairs.size, rows.pairs.ids)

    cdef void add_documents(self, const Documents* rows, double weight) noexcept nogil:
        cdef LabelSums added
        cdef size_t row
        clear_unused_sums(self, rows.labels.ids, rows.size)
        for row in range(rows.size):
            added = sums_of(weight, weight, rows.starts[row + 1] - rows.starts[row])
            add_sums(self, &added, 1, rows.labels.ids + row, 1)
        Corpus.add_documents(self, rows, weight)

    cdef void apply(self, const Record* record, Step step) noexcept:
        """A term whose changes are all in the log still counts as untouched."""
        cdef size_t i, first = self.n_changes
        cdef Pair key
        cdef uint32_t cell
        cdef const double* counts = self.pairs.count.values
        cdef LabelSums added = sums_of(record.weight, record.given, record.terms.size)
        if step != PLAN:
            clear_unused_sums(self, record.labels, record.n_labels)
            add_sums(self, &added, 1 if step == ADD else -1, record.labels, record.n_labels)
        if step != PLAN and self.n_changes + record.pairs.size <= self.max_changes:
            for i in range(record.pairs.size):
                cell = record.pairs.ids[i]
                key = self.pairs.keys[cell]
                if key.left < self.n_watched and self.terms.untouched[key.left]:
                    self.changes[self.n_changes] = CellChange(key.left, key.right, cell, counts[cell], 0)
                    self.n_changes += 1
        Corpus.apply(self, record, step)
        for i in range(first, self.n_changes):
            self.changes[i].after = counts[self.changes[i].cell]
            self.terms.untouched[self.changes[i].term] = True

    cdef void rescale(self, double factor) noexcept:
        cdef size_t label, kind
        for kind in range(N_SUMS):
            self.overall.of[kind].high *= factor
            for label in range(self.n_sums):
                self.sums[label].of[kind].high *= factor
        Corpus.rescale(self, factor)

    cdef bint trim(self, const Record* record) noexcept:
        cdef size_t since = self.terms.n_free
        if not self.evict_terms():
            return False
        self.pairs.release_chains(self.terms, since)
        return True


cdef inline LabelSums sums_of(double weight, double given, size_t n_terms) noexcept nogil:
    """Of one document, whose `weight` is the `given` one in the corpus's unit."""
    cdef LabelSums sums
    sums.of[<int>ROWS] = Sum(weight / given, 0)
    sums.of[<int>SQUARES] = Sum(weight * given, 0)
    sums.of[<int>FRACTIONAL] = Sum(0 if is_row_count(given) else weight / given, 0)
    sums.of[<int>TERMS] = Sum(weight * n_terms, 0)
    return sums


cdef inline void clear_unused_sums(LabelledCorpus self, const uint32_t* labels, size_t size) noexcept nogil:
    """Call this before these labels' counts grow."""
    cdef size_t i
    if weight_of(self) == 0:
        memset(&self.overall, 0, sizeof(LabelSums))
    for i in range(size):
        if self.labels.count.values[labels[i]] == 0:
            memset(&self.sums[labels[i]], 0, sizeof(LabelSums))


cdef inline void add_sums(
    LabelledCorpus self, const LabelSums* added, double sign, const uint32_t* labels, size_t size
) noexcept nogil:
    """To the sums of these labels and to the overall ones. Only a window subtracts, and needs the precision."""
    cdef LabelSums* sums
    cdef size_t i, kind
    for i in range(size + 1):
        sums = &self.sums[labels[i]] if i < size else &self.overall
        for kind in range(N_SUMS):
            if self.labels.windowed:
                accumulate(&sums.of[kind].high, &sums.of[kind].low, sign * added.of[kind].high)
            else:
                sums.of[kind].high += added.of[kind].high
