"""Counts of word pairs. A word's `count` is its row sum, or by document its df; `second` is its column sum.

A symmetric corpus keeps each pair once, and its rows equal its columns.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from streamfeat._kernels.counts cimport AFTER_BREAK, Document, Pair, Token
from streamfeat._kernels.tokenize cimport allow_interrupt, run_end

from streamfeat._kernels.base import by_name

cdef enum:
    MAX_DISTINCT = 15_000
    MAX_PAIRS = 1_000_000_000


@cython.final
cdef class PairCorpus(Corpus):
    def __cinit__(self, *, size_t cap, size_t span, bint symmetric, bint breaks, **settings):
        self.span, self.breaks, self.ranked, self.rights = span, breaks and span, self.pairs, self.terms
        self.pairs.unordered = symmetric or span == 0
        self.terms.has_second = not self.pairs.unordered
        self.columns = &self.terms.second if self.terms.has_second else &self.terms.count
        self.pairs.cap, self.terms.cap = cap, 2 * cap

    cdef int arrange(self, Document document) except -1:
        if self.span:
            if document.values is not None:
                raise TypeError("a dict of counts has no word order; pass text or tokens, or set span=None")
            drop_lone_words(document, self.breaks)
            return 0
        document.tally()
        if document.size > MAX_DISTINCT:
            raise ValueError(
                f"with span=None a document may have {<int>MAX_DISTINCT:,} distinct terms, "
                f"and this has {document.size:,}; split it, or set a span"
            )
        return 0

    cdef Record* record(self, Document document) except NULL:
        cdef size_t reach = self.span - 1 if self.span else document.size
        cdef size_t n_pairs = pairs_in(document, reach, self.breaks)
        # Under breaks every record has both margins, since `repeat` reads the breaks from the second.
        cdef int margins = 0 if self.span == 0 else 1 if self.pairs.unordered and not self.breaks else 3
        cdef Record* record
        self.terms.intern(document)
        if 0 < self.pairs.cap < n_pairs:
            record = sifted_record(self, document, reach, margins)
        else:
            record = whole_record(self, document, reach, margins, n_pairs)
        if self.span:
            record.mass = n_pairs * (1 + self.pairs.unordered)
            add_margins(self, document, record, reach)
        return record

    cdef double repeat(self, const Record* record, size_t i) noexcept:
        """A word that has no partner before it begins a run."""
        return AFTER_BREAK if self.breaks and record.terms.second[i] == 0 else 1

    cdef bint trim(self, const Record* record) noexcept:
        """Words have a cap of their own, twice the pairs', and none goes while a pair uses it."""
        cdef size_t id
        cdef uint32_t tie
        cdef Pair pair
        if not self.pairs.cap or (self.pairs.size <= self.pairs.cap and self.terms.size <= self.terms.cap):
            return False
        self.pairs.prioritize()
        for id in range(self.pairs.end):
            if self.pairs.held[id]:
                pair = self.pairs.keys[id]
                tie = word_tie(self.terms, pair.left) + word_tie(self.terms, pair.right)
                self.pairs.priorities[id].tie = tie
        self.pairs.evict()
        if self.terms.size > self.terms.cap:
            self.terms.prioritize()
            for id in range(self.terms.end):
                self.terms.priorities[id].tie = self.terms.tie(id)
            for id in range(self.pairs.end):
                if self.pairs.held[id]:
                    pair = self.pairs.keys[id]
                    self.terms.priorities[pair.left].score = INFINITY
                    self.terms.priorities[pair.right].score = INFINITY
            self.terms.evict()
        return True

    cdef double error(self) noexcept:
        return self.pairs.error if self.span else max(self.pairs.error, self.terms.error)

    cdef object feature(self, uint32_t id):
        a, b = self.terms.name(self.pairs.keys[id].left), self.terms.name(self.pairs.keys[id].right)
        if not self.pairs.unordered:
            return a, b
        if type(a) is type(b) and type(a) in (str, int, float):
            return (b, a) if b < a else (a, b)
        return tuple(sorted((a, b), key=by_name))


cdef void drop_lone_words(Document document, bint breaks) noexcept:
    """A word alone in its run makes no pair, so it has no margin to keep."""
    cdef size_t start = 0, end, kept = 0
    while start < document.size:
        end = run_end(document, start, breaks)
        if end - start > 1:
            if kept < start:
                memmove(document.tokens + kept, document.tokens + start, (end - start) * sizeof(Token))
            kept += end - start
        start = end
    document.size = kept


cdef Py_ssize_t pairs_in(Document document, size_t reach, bint breaks) except -1:
    cdef size_t start = 0, end
    cdef uint64_t gaps, total = 0
    while start < document.size:
        end = run_end(document, start, breaks)
        gaps = min(reach, end - start - 1)
        total += gaps * (end - start) - gaps * (gaps + 1) // 2
        start = end
    if total > MAX_PAIRS:
        raise ValueError(
            f"a document may make {<int>MAX_PAIRS:,} pairs, and this makes {total:,}; "
            "split it, or set a shorter span"
        )
    return total


cdef Record* whole_record(
    PairCorpus self, Document document, size_t reach, int margins, size_t n_pairs
) except NULL:
    cdef bint mirrored = self.span and self.pairs.unordered
    cdef Record* record = new_record(self, document, margins, n_pairs, mirrored)
    cdef const uint32_t* words = record.terms.ids
    cdef size_t i, gap, size, start = 0, end, done = 0, work = 0
    cdef Pair pair
    try:
        while start < document.size:
            end = run_end(document, start, self.breaks)
            for gap in range(1, min(reach + 1, end - start)):
                size = end - start - gap
                self.pairs.intern(words + start, words + start + gap, 1, size, record.pairs.ids + done)
                done += size
                allow_interrupt(&work, size)
            start = end
    except BaseException:
        PyMem_Free(record)
        raise
    for i in range(n_pairs if mirrored else 0):  # (a, a) is its own mirror image, so it counts twice
        pair = self.pairs.keys[record.pairs.ids[i]]
        record.pairs.first[i] = 1 + (pair.left == pair.right)
    return record


cdef Record* sifted_record(PairCorpus self, Document document, size_t reach, int margins) except NULL:
    cdef Sieve sieve = Sieve(terms=self.terms, pairs=self.pairs)
    sieve.sift(document, reach, self.breaks)
    cdef Record* record = new_record(self, document, margins, sieve.size, 1)
    memcpy(record.pairs.ids, sieve.ids, sieve.size * sizeof(uint32_t))
    memcpy(record.pairs.first, sieve.counts, sieve.size * sizeof(double))
    return record


cdef void add_margins(PairCorpus self, Document document, Record* record, size_t reach) noexcept:
    cdef size_t i, before, after, start = 0, end
    while start < document.size:
        end = run_end(document, start, self.breaks)
        for i in range(start, end):
            before, after = min(reach, i - start), min(reach, end - 1 - i)
            record.terms.first[i] = after + before * self.pairs.unordered
            if record.terms.second != NULL:
                record.terms.second[i] = before
        start = end
