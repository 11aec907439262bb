"""Terms alone. A term's `count` is its document frequency and `second` its total number of occurrences."""

cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.counts cimport Document


@cython.final
cdef class TermCorpus(Corpus):
    def __cinit__(self, *, size_t cap, bint lengths, **settings):
        self.terms.has_second, self.terms.cap, self.lengths, self.in_bulk = True, cap, lengths, True
        if lengths:
            self.lefts = self.rights = None

    cdef Record* record(self, Document document) except NULL:
        cdef size_t i
        cdef uint32_t pair
        self.terms.intern(document)
        if self.lengths:
            self.pairs.intern(&ZERO, &ZERO, 0, 1, &pair)
        cdef Record* record = new_record(self, document, 2, self.lengths, self.lengths)
        for i in range(document.size):
            record.terms.second[i] = document.tokens[i].count
        if self.lengths:
            record.pairs.ids[0], record.pairs.first[0] = pair, sum_of(record.terms.second, document.size)
        return record

    cdef int pair_up(self, Documents* rows) except -1 nogil:
        cdef size_t row, start
        if not self.lengths:
            return 0
        for row in range(rows.size):
            start = rows.starts[row]
            rows.pairs.first[row] = sum_of(rows.terms.second + start, rows.starts[row + 1] - start)
            rows.pairs.ids[row] = 0
        rows.pairs.size = rows.size
        return self.pairs.intern(rows.pairs.ids, &ZERO, 0, rows.size, rows.pairs.ids)

    cdef double repeat(self, const Record* record, size_t i) noexcept:
        return record.terms.second[i]
