"""A fixed set of terms, as a filter for documents."""

cimport cython

from streamfeat._kernels.base cimport NONE
from streamfeat._kernels.counts cimport Document, Vocabulary, listed


@cython.final
cdef class TermFilter:
    cdef Reader reader
    cdef Vocabulary terms  # never changed, so it needs no guard; None keeps every term

    def __cinit__(self, *, Reader reader not None, terms):
        self.reader = reader
        if terms is not None:
            self.terms = Vocabulary()
            self.terms.intern(listed(terms))

    def transform(self, x):
        """The document's terms that are in the set, with their counts."""
        cdef Document document = self.reader.read(x)
        cdef dict result = {}
        cdef size_t i
        document.tally()
        if self.terms is not None:
            self.terms.find(document)
        for i in range(document.size):
            if self.terms is None or document.tokens[i].id != NONE:
                document.put(i, result)
        return result
