"""TF-IDF by hash bucket, with a name for each.

The corpus's `pairs` are the buckets in use, keyed (number, 0). Its `terms` are their names, each chained to
its bucket and counting votes. A window keeps every term's exact votes. Otherwise rivals cancel each other
as in Boyer and Moore's majority vote, which leaves one name a bucket: the majority term, if there is one.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport int32_t, int64_t, uint32_t

from streamfeat._kernels.base cimport NONE, IdLists, first_member
from streamfeat._kernels.counts cimport OBJECT, OTHER, Document, Part, Term, Token, length_of, precedes, text_of
from streamfeat._kernels.corpus cimport Corpus, Record, new_record
from streamfeat._kernels.batch cimport Bags

cdef uint32_t ZERO = 0


cdef inline uint32_t rotated(uint32_t x, int bits) noexcept:
    return x << bits | x >> (32 - bits)


cdef inline uint32_t scrambled(uint32_t block) noexcept:
    return rotated(block * 0xCC9E2D51U, 15) * 0x1B873593U


cdef uint32_t bucket_of(const unsigned char* text, size_t length, uint32_t n_buckets) noexcept:
    """scikit-learn's choice: the magnitude of Appleby's MurmurHash3 (x86, 32 bits, seed 0) as signed."""
    cdef uint32_t state = 0, block = 0
    cdef size_t i
    for i in range(length):
        block |= <uint32_t>text[i] << i % 4 * 8
        if i % 4 == 3:
            state, block = rotated(state ^ scrambled(block), 13) * 5U + 0xE6546B64U, 0
    state ^= scrambled(block) ^ <uint32_t>length
    state = (state ^ state >> 16) * 0x85EBCA6BU
    state = (state ^ state >> 13) * 0xC2B2AE35U
    cdef int64_t value = <int32_t>(state ^ state >> 16)
    return <uint32_t>(value if value >= 0 else -value) % n_buckets


cdef Document bucketed(Document document, uint32_t n_buckets):
    """A token for each bucket that the document falls in."""
    cdef Document buckets = buckets_of(document, n_buckets)
    buckets.tally()
    return buckets


cdef Document buckets_of(Document document, uint32_t n_buckets):
    """For each token one without text, whose hash is the number of its bucket."""
    cdef Document buckets = Document.__new__(Document)
    cdef const Token* token
    cdef size_t i
    buckets.reserve_text(0)
    buckets.reserve_tokens(document.size)
    for i in range(document.size):
        token = &document.tokens[i]
        if token.length == OBJECT:
            raise not_a_string(document.name(i))
        buckets.tokens[i] = Token(
            0, 0, bucket_of(document.text + token.start, token.length, n_buckets), NONE, token.count
        )
    buckets.size = document.size
    return buckets


cdef object not_a_string(term):
    return TypeError(f"hashed terms must be strings, got {term!r:.60}")


@cython.final
cdef class BucketCorpus(Corpus):
    cdef uint32_t n_buckets

    def __cinit__(self, *, uint32_t n_buckets, **settings):
        self.n_buckets = max(n_buckets, 1)
        self.ranked, self.pairs.has_second, self.terms.chains = self.pairs, True, IdLists()
        self.lefts = self.rights = None

    cdef int arrange(self, Document document) except -1:
        cdef size_t i
        for i in range(document.size):
            if document.tokens[i].length == OBJECT:
                raise not_a_string(document.name(i))
        return document.tally()

    cdef Record* record(self, Document document) except NULL:
        cdef Document buckets = bucketed(document, self.n_buckets)
        cdef size_t i
        self.terms.intern(document)
        cdef Record* record = new_record(self, document, 1, buckets.size, 2)
        for i in range(document.size):
            record.terms.first[i] = document.tokens[i].count
        for i in range(buckets.size):
            record.pairs.ids[i], record.pairs.second[i] = buckets.tokens[i].hash, buckets.tokens[i].count
        try:
            self.pairs.intern(record.pairs.ids, &ZERO, 0, buckets.size, record.pairs.ids)
            self.chain_names(record.terms.ids, record.terms.size)
        except BaseException:
            PyMem_Free(record)
            raise
        return record

    cdef double repeat(self, const Record* record, size_t i) noexcept:
        return record.terms.first[i]

    cdef int connect(self, const Part* terms, const Part* pairs) except -1:
        cdef size_t i
        self.chain_names(terms.ids, terms.size)
        for i in range(pairs.size):
            if first_member(self.terms.chains, pairs.ids[i]) == NONE:
                raise ValueError("a bucket has no name")
        return 0

    cdef int chain_names(self, const uint32_t* ids, size_t size) except -1:
        """Put each term that is new on its bucket's chain."""
        cdef const Term* term
        cdef uint32_t bucket
        cdef size_t i
        self.terms.chains.reserve_owners(self.pairs.end)
        for i in range(size):
            if self.terms.chains.links[ids[i]].previous == NONE:
                term = &self.terms.terms[ids[i]]
                if term.kind == OTHER:
                    raise not_a_string(self.terms.name(ids[i]))
                bucket = self.pairs.find(bucket_of(text_of(term), length_of(term), self.n_buckets), 0)
                if bucket == NONE:
                    raise ValueError("a name has no bucket")
                self.terms.chains.link(bucket, ids[i])
        return 0

    cdef uint32_t leader(self, uint32_t bucket, double* runner_up) noexcept:
        """The bucket's name with the most votes; among equals, the first in order."""
        cdef const double* votes = self.terms.count.values
        cdef uint32_t best = first_member(self.terms.chains, bucket), id = best
        runner_up[0] = 0
        while id != NONE:
            if id != best:
                runner_up[0] = max(runner_up[0], min(votes[id], votes[best]))
                if votes[id] > votes[best] or (
                    votes[id] == votes[best] and precedes(&self.terms.terms[id], &self.terms.terms[best])
                ):
                    best = id
            id = self.terms.chains.links[id].next
        return best

    cdef bint trim(self, const Record* record) noexcept:
        cdef uint32_t bucket, best, id, following
        cdef double runner_up
        cdef size_t i
        for i in range(self.pairs.end if record == NULL else record.pairs.size):
            bucket = i if record == NULL else record.pairs.ids[i]
            best, id = self.leader(bucket, &runner_up), first_member(self.terms.chains, bucket)
            while id != NONE:
                following = self.terms.chains.links[id].next
                if id == best:
                    self.terms.count.values[id] -= runner_up
                else:
                    self.terms.release(id)
                id = following
        return False

    cdef void fade(self, double floor) noexcept:
        cdef size_t since = self.pairs.n_free
        self.pairs.drop_below(floor)
        self.terms.release_chains(self.pairs, since)

    cdef object feature(self, uint32_t id):
        cdef double runner_up
        id = self.leader(id, &runner_up)
        return None if id == NONE else self.terms.name(id)


@cython.final
cdef class HashingStream(TfidfStream):
    cdef uint32_t n_buckets

    def __cinit__(self, *, uint32_t n_buckets, **settings):
        self.n_buckets = max(n_buckets, 1)
        self.start()

    cdef Corpus new_corpus(self):
        return BucketCorpus(windowed=self.clock.window > 0, n_buckets=self.n_buckets)

    cdef Document entries(self, Document document):
        return bucketed(document, self.n_buckets)

    cdef int regroup(self, Bags bags) except -1:
        bags.rename(buckets_of(bags.terms, self.n_buckets))
        bags.hashed = True
        return 0

    cdef int locate(self, Document entries) except -1:
        cdef size_t i
        for i in range(entries.size):
            entries.tokens[i].id = self.corpus.pairs.find(entries.tokens[i].hash, 0)
        return 0

    cdef object key(self, Document entries, size_t i):
        return entries.tokens[i].hash

    def term(self, uint32_t bucket):
        self.guard.enter()
        cdef uint32_t id = self.corpus.pairs.find(bucket, 0)
        try:
            return None if id == NONE else self.corpus.feature(id)
        finally:
            self.guard.leave()
