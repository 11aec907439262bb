"""The hash table that numbers and tallies the tokens of many documents.

Unlike a `Vocabulary` it is brief and only grows, so it spends memory on speed: a token costs one cache line.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memset

from streamfeat._kernels.base cimport NONE, prefetch, raw_resized, roomier
from streamfeat._kernels.counts cimport HEAD, OBJECT, Document, Token, copy_token, hash_text, read_head

cdef enum:
    CHUNK = 128  # tokens whose slots are fetched together


@cython.final
cdef class BatchVocabulary:
    def __cinit__(self, *, Document terms not None, bint tally, size_t n_terms):
        """`terms` is empty, and `n_terms` a guess."""
        self.terms, self.tally = terms, tally
        terms.reserve_tokens(n_terms)
        terms.reserve_text(8 * n_terms)
        resize(self, n_terms)

    def __dealloc__(self):
        PyMem_RawFree(self.block)

    cdef int adopt_objects(self, Document document) except -1:
        """Make the tokens that are not strings refer to this vocabulary's keys, so that equal ones look alike."""
        cdef Token* token
        cdef size_t i
        for i in range(document.size if document.keys else 0):
            token = &document.tokens[i]
            if token.length == OBJECT:
                if self.objects is None:
                    self.objects, self.terms.keys = {}, []
                key = document.keys[token.start]
                token.start = self.objects.setdefault(key, len(self.terms.keys))
                if token.start == len(self.terms.keys):
                    self.terms.keys.append(key)
        return 0

    cdef int add_rows(
        self, Document document, const uint32_t* ends, size_t n_rows, Entries* entries, uint32_t* entry_ends
    ) except -1 nogil:
        """Append the rows whose tokens end at `ends`, and note where their entries do.

        A token with text need not have been hashed.
        """
        cdef TermSlot[CHUNK] wanted
        cdef const Token* tokens = document.tokens
        cdef size_t row = 0, start, stop, at = 0, size = ends[n_rows - 1]
        cdef uint32_t first = entries.size if self.tally else NONE
        reserve_entries(entries, entries.size + size + 1)
        while row < n_rows:
            start, stop = at, min(at + CHUNK, size)
            if 2 * (self.terms.size + stop - start) > self.mask:
                resize(self, self.terms.size + stop - start)
            describe(self, tokens + start, stop - start, document.text, wanted)
            while row < n_rows and ends[row] <= stop:
                add_tokens(self, wanted + (at - start), tokens + at, ends[row] - at, document.text, entries, first)
                at, entry_ends[row] = ends[row], entries.size
                first, row = entries.size if self.tally else NONE, row + 1
            add_tokens(self, wanted + (at - start), tokens + at, stop - at, document.text, entries, first)
            at = stop
        return 0


cdef int resize(BatchVocabulary self, size_t n_terms) except -1 nogil:
    cdef size_t i, at, mask = 15
    while 2 * n_terms > mask:
        mask = 2 * mask + 1
    cdef void* block = raw_resized(NULL, mask + 2, sizeof(TermSlot))
    cdef TermSlot* slots = <TermSlot*>(<char*>block + sizeof(TermSlot) - <size_t>block % sizeof(TermSlot))
    cdef const TermSlot* old = self.slots
    memset(slots, 0, (mask + 1) * sizeof(TermSlot))
    for i in range(self.mask + 1 if self.terms.size else 0):
        if old[i].seen:
            at = old[i].hash & mask
            while slots[at].seen:
                at = (at + 1) & mask
            slots[at] = old[i]
    PyMem_RawFree(self.block)
    self.block, self.slots, self.mask = block, slots, mask
    return 0


cdef void describe(
    BatchVocabulary self, const Token* tokens, size_t size, const unsigned char* text, TermSlot* wanted
) noexcept nogil:
    """What each token's slot must hold. The slots start to load."""
    cdef const TermSlot* slots = self.slots
    cdef size_t i, length, mask = self.mask
    cdef uint64_t[2] head
    cdef uint64_t state
    cdef uint32_t hash
    for i in range(size):
        length = tokens[i].length
        if length - 1 < HEAD:
            read_head(text + tokens[i].start, length, head)
            state = (head[0] + head[1] * 0xC2B2AE3D27D4EB4FULL) * 0x9E3779B97F4A7C15ULL
            hash = ((state ^ state >> 32) * 0x9E3779B97F4A7C15ULL) >> 32
        elif length == 0 or length == OBJECT:  # a bucket or the empty string; or a key
            head[0], head[1], hash = tokens[i].start if length else tokens[i].hash, 0, tokens[i].hash
        else:
            read_head(text + tokens[i].start, length, head)
            hash = hash_text(text + tokens[i].start, length)
        wanted[i].head[0], wanted[i].head[1], wanted[i].length, wanted[i].hash = head[0], head[1], length, hash
        prefetch(&slots[hash & mask])


cdef inline int add_tokens(
    BatchVocabulary self, const TermSlot* wanted, const Token* tokens, size_t size, const unsigned char* text,
    Entries* entries, uint32_t first,
) except -1 nogil:
    """A term that was seen after the entry `first` is in the row already."""
    cdef TermSlot* slots = self.slots
    cdef TermSlot* slot
    cdef uint32_t* ids = entries.ids
    cdef double* counts = entries.counts
    cdef uint32_t n = entries.size, entry, is_repeat
    cdef size_t i, at
    for i in range(size):
        at = wanted[i].hash
        while True:
            slot = &slots[at & self.mask]
            if not slot.seen:
                insert(self, slot, &wanted[i], tokens[i], text)
                break
            if not (
                (slot.head[0] ^ wanted[i].head[0]) | (slot.head[1] ^ wanted[i].head[1])
                | (slot.length ^ wanted[i].length)
            ) and (slot.length <= HEAD or same_tail(self.terms, slot.term, &tokens[i], text)):
                break
            at += 1
        # Without a branch, since whether a word repeats cannot be predicted.
        is_repeat = slot.seen > first
        entry = n + ((slot.seen - 1 - n) & -is_repeat)
        counts[n] = 0
        counts[entry] += tokens[i].count
        slot.seen, ids[entry] = entry + 1, slot.term
        n += 1 - is_repeat
    entries.size = n
    return 0


cdef bint same_tail(Document terms, size_t term, const Token* token, const unsigned char* text) noexcept nogil:
    return token.length == OBJECT or not memcmp(
        terms.text + terms.tokens[term].start, text + token.start, token.length
    )


cdef int insert(
    BatchVocabulary self, TermSlot* slot, const TermSlot* wanted, Token token, const unsigned char* text
) except -1 nogil:
    token.id = NONE
    if 0 < token.length != OBJECT:
        token.hash = hash_text(text + token.start, token.length)
    copy_token(self.terms, token, text)
    slot[0] = wanted[0]
    slot.term, slot.seen = self.terms.size - 1, 0
    return 0


cdef int reserve_entries(Entries* entries, size_t needed) except -1 nogil:
    if needed > entries.capacity:
        needed = roomier(entries.capacity, needed)
        entries.ids = <uint32_t*>raw_resized(entries.ids, needed, sizeof(uint32_t))
        entries.counts = <double*>raw_resized(entries.counts, needed, sizeof(double))
        entries.capacity = needed
    return 0
