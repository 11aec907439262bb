# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t

from .document cimport Document, mix
from .order cimport Item
from .pairs cimport Pair, Pairs
from .vocabulary cimport Vocabulary


cdef struct Word:
    uint32_t first  # its first place in the document, plus one; 0 if it has none
    uint32_t tie  # as `word_tie` gives it
    double count  # how often it is a partner of the word in hand


@cython.final
cdef class Sieve:
    cdef Vocabulary terms  # the table's words, the document's among them
    cdef Pairs pairs  # the table's pairs, which have a cap
    cdef Word* words  # for every id of `terms`
    cdef uint32_t* next  # by place in the document: the next place of the same word, plus one; or 0
    cdef uint32_t* partners  # the words whose `count` is not 0
    cdef size_t n_partners  # of the word in hand

    cdef Item* newcomers  # new pairs by their count in the document; each `id` is a place in `keys`
    cdef Pair* keys  # the newcomers' words
    cdef size_t n_newcomers, most  # the best `most` stay, and there is room for twice as many
    cdef Item bar  # no newcomer that is not above it can be among those

    cdef uint32_t* ids  # the result: pairs of the table, each once
    cdef double* counts  # and how often the document has each
    cdef size_t size  # at most those that the table held, plus `most`

    cdef int sift(self, Document document, size_t reach, bint breaks) except -1


cdef inline uint32_t word_tie(Vocabulary terms, uint32_t id) noexcept:
    """Among pairs of equal count, a cap keeps those with the highest sum of this over their two words."""
    return mix(terms.tie(id))
