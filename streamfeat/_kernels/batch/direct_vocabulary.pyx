"""A corpus's own vocabulary in the place of a `BatchVocabulary`.

Short documents repeat few of a slice's terms, so their own vocabulary saves the corpus little. Where one thread both
reads and counts, it is quicker to look each token up in the corpus at once.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t
from libc.string cimport memset

from streamfeat._kernels.base cimport prefetch, raw_resized
from streamfeat._kernels.counts cimport Document, Token, Vocabulary


@cython.final
cdef class DirectVocabulary:
    cdef Vocabulary terms  # set, under the guard, for each slice
    cdef uint32_t* seen  # by id: its latest entry, which counts only if that entry holds the id; never cleared
    cdef size_t capacity  # in ids

    def __dealloc__(self):
        PyMem_RawFree(self.seen)

    cdef int add_rows(
        self, Document document, const uint32_t* ends, size_t n_rows, Entries* entries, uint32_t* entry_ends
    ) except -1 nogil:
        """As a `BatchVocabulary` does, but the tokens are hashed, and the entries get the corpus's ids."""
        self.terms.intern(document)
        if self.terms.capacity > self.capacity:
            self.seen = <uint32_t*>raw_resized(self.seen, self.terms.capacity, sizeof(uint32_t))
            memset(self.seen + self.capacity, 0, (self.terms.capacity - self.capacity) * sizeof(uint32_t))
            self.capacity = self.terms.capacity
        reserve_entries(entries, entries.size + document.size + 1)
        cdef const Token* token = document.tokens
        cdef uint32_t* seen = self.seen
        cdef uint32_t* ids = entries.ids
        cdef double* counts = entries.counts
        cdef uint32_t n = entries.size, first, entry
        cdef size_t i, row
        for i in range(document.size):
            prefetch(seen + token[i].id)
        for row in range(n_rows):
            first = n
            while token != document.tokens + ends[row]:
                ids[n], counts[n], entry = token.id, 0, seen[token.id]
                if <uint32_t>(entry - first) >= n - first or ids[entry] != token.id:
                    entry = seen[token.id] = n
                    n += 1
                counts[entry] += token.count
                token += 1
            entry_ends[row] = n
        entries.size = n
        return 0
