# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .document cimport Document


cdef int word_ngrams(Document document, size_t shortest, size_t longest) except -1 nogil
cdef int character_ngrams(Document document, size_t shortest, size_t longest) except -1 nogil
