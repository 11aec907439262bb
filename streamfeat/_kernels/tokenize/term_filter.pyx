"""A fixed set of terms, as a filter for documents."""

cimport cython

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
        document.tally()
        if self.terms is not None:
            self.terms.find(document)
        return document.as_counts(self.terms is not None)
