# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .document cimport Document


cdef int scan_ascii(str text, bint lowercase, Document document) except -1
cdef int scan_unicode(str text, bint lowercase, bint folded, bint bigrams, Document document) except -1
cdef Document ngrams(Document words, size_t shortest, size_t longest)
