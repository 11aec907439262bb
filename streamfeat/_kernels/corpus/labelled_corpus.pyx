"""Terms against labels. The corpus's `pairs` are the cells (term, label) that occur, chained by term."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport IdLists
from streamfeat._kernels.counts cimport PLAN, Document, Pair, Step

cdef size_t MAX_CELLS = 64_000_000  # of one document


@cython.final
cdef class LabelledCorpus(Corpus):
    def __cinit__(self, *, size_t cap, bint multilabel=False, **settings):
        self.terms.cap, self.terms.watched, self.pairs.chains = cap, True, IdLists()
        self.multilabel, self.in_bulk = multilabel, not multilabel

    def __dealloc__(self):
        PyMem_Free(self.changes)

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

    cdef void apply(self, const Record* record, Step step) noexcept:
        """A term whose changes are all in the log still counts as untouched."""
        cdef size_t i, first = self.n_changes
        cdef Pair key
        cdef uint32_t cell
        cdef const double* counts = self.pairs.count.values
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

    cdef bint trim(self, const Record* record) noexcept:
        cdef size_t since = self.terms.n_free
        if not self.evict_terms():
            return False
        self.pairs.release_chains(self.terms, since)
        return True
