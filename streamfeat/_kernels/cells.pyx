# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Terms against labels. The table's `pairs` are the cells (term, label) that occur, chained by term."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from .chains cimport Chains
from .document cimport Document
from .memory cimport NONE
from .table cimport Record, new_record


@cython.final
cdef class CellTable(Table):
    def __cinit__(self, *, size_t cap, **settings):
        self.terms.cap, self.terms.watched, self.pairs.chains = cap, True, Chains()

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
