"""The pairs worth counting in a document that has more of them than the corpus's cap.

Those are the pairs that the corpus holds, and the cap + 1 new ones that eviction would rate highest. Any other
would be evicted at once, and the best of those that are evicted sets the error bound. So the corpus ends as if
it had taken every pair, in memory that follows the cap and the document's length.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, Item, resized, select, zeroed
from streamfeat._kernels.counts cimport Document, Pair, Pairs, Vocabulary, follows_break, mix
from streamfeat._kernels.tokenize cimport allow_interrupt


cdef struct Word:
    uint32_t first  # its first place in the document, plus one; 0 if it has none
    uint32_t tie  # as `word_tie` gives it
    double count  # how often it is a partner of the word in hand


@cython.final
cdef class Sieve:
    """It serves one document."""

    cdef Vocabulary terms  # the corpus's words, the document's among them
    cdef Pairs pairs  # the corpus's pairs, which have a cap
    cdef Word* words  # for every id of `terms`
    cdef uint32_t* next  # by place in the document: the next place of the same word, plus one; or 0
    cdef uint32_t* partners  # the words whose `count` is not 0
    cdef size_t n_partners  # of the word in hand

    cdef Item* newcomers  # new pairs by their count in the document; each `id` is a place in `keys`
    cdef Pair* keys  # the newcomers' words
    cdef size_t n_newcomers, most  # the best `most` stay, and there is room for twice as many
    cdef Item bar  # no newcomer that is not above it can be among those

    cdef uint32_t* ids  # the result: pairs of the corpus, each once
    cdef double* counts  # and how often the document has each
    cdef size_t size  # at most those that the corpus held, plus `most`

    def __cinit__(self, *, Vocabulary terms not None, Pairs pairs not None):
        cdef size_t i
        self.terms, self.pairs, self.most = terms, pairs, pairs.cap + 1
        self.words = <Word*>zeroed(terms.end, sizeof(Word))
        self.partners = <uint32_t*>resized(NULL, terms.end, sizeof(uint32_t))
        self.newcomers = <Item*>resized(NULL, 2 * self.most, sizeof(Item))
        self.keys = <Pair*>resized(NULL, 2 * self.most, sizeof(Pair))
        self.ids = <uint32_t*>resized(NULL, pairs.size + self.most, sizeof(uint32_t))
        self.counts = <double*>resized(NULL, pairs.size + self.most, sizeof(double))
        for i in range(2 * self.most):
            self.newcomers[i].id = i

    def __dealloc__(self):
        PyMem_Free(self.words)
        PyMem_Free(self.next)
        PyMem_Free(self.partners)
        PyMem_Free(self.newcomers)
        PyMem_Free(self.keys)
        PyMem_Free(self.ids)
        PyMem_Free(self.counts)

    cdef int sift(self, Document document, size_t reach, bint breaks) except -1:
        """Count the interned document's pairs a left word at a time, so that each count is final."""
        cdef size_t i, place, work = 0
        cdef uint32_t word
        cdef Pair* key
        self.next = <uint32_t*>resized(NULL, document.size, sizeof(uint32_t))
        for i in reversed(range(document.size)):
            word = document.tokens[i].id
            self.next[i] = self.words[word].first
            self.words[word].first, self.words[word].tie = i + 1, word_tie(self.terms, word)
        for word in range(self.terms.end):
            place = self.words[word].first
            while place:
                allow_interrupt(&work, meet_partners(self, document, place - 1, reach, breaks))
                place = self.next[place - 1]
            for i in range(self.n_partners):
                offer(self, word, self.partners[i])
            self.n_partners = 0
        keep_best(self)
        for i in range(self.n_newcomers):
            key = &self.keys[self.newcomers[i].id]
            self.pairs.intern(&key.left, &key.right, 1, 1, &self.ids[self.size])
            self.counts[self.size] = self.newcomers[i].score
            self.size += 1
        return 0


cdef size_t meet_partners(Sieve self, Document document, size_t place, size_t reach, bint breaks) noexcept:
    """Count the words that pair with the one at `place`, and return how many were looked at.

    An unordered pair belongs to its lower id, so (a, a) is met from both sides, as a symmetric corpus needs.
    """
    cdef uint32_t lowest = document.tokens[place].id if self.pairs.unordered else 0
    cdef size_t i, start = place, end = min(place + reach + 1, document.size)
    if self.pairs.unordered:
        start -= min(place, reach)
    if breaks:
        i = place
        while i > start and not follows_break(document, i):
            i -= 1
        start, i = i, place + 1
        while i < end and not follows_break(document, i):
            i += 1
        end = i
    cdef uint32_t partner
    for i in range(start, end):
        partner = document.tokens[i].id
        if partner >= lowest and i != place:
            if self.words[partner].count == 0:
                self.partners[self.n_partners] = partner
                self.n_partners += 1
            self.words[partner].count += 1
    return end - start


cdef inline void offer(Sieve self, uint32_t left, uint32_t right) noexcept:
    cdef double count = self.words[right].count
    cdef uint32_t id = self.pairs.find(left, right), tie = self.words[left].tie + self.words[right].tie
    cdef Item* item = &self.newcomers[self.n_newcomers]
    self.words[right].count = 0
    if id != NONE:
        self.ids[self.size], self.counts[self.size] = id, count
        self.size += 1
    elif count > self.bar.score or (count == self.bar.score and tie > self.bar.tie):
        item.score, item.tie, self.keys[item.id] = count, tie, Pair(left, right)
        self.n_newcomers += 1
        if self.n_newcomers == 2 * self.most:
            keep_best(self)


cdef void keep_best(Sieve self) noexcept:
    """The others' places in `keys` stay behind them in `newcomers`, to be used again."""
    if self.n_newcomers > self.most:
        select(self.newcomers, self.n_newcomers, self.most)
        self.n_newcomers, self.bar = self.most, self.newcomers[self.most - 1]


cdef inline uint32_t word_tie(Vocabulary terms, uint32_t id) noexcept:
    """Among pairs of equal count, a cap keeps those with the highest sum of this over their two words."""
    return mix(terms.tie(id))
