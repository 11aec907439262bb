"""Counts keyed by terms or labels: strings as UTF-8 bytes, any other hashable as itself."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport Py_EQ, PyObject_RichCompareBool
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, UTF8, Span, prefetch, resized

cdef enum:
    TOKENS_AT_ONCE = 128

cdef uint64_t n_editions = 0  # of all vocabularies; the GIL guards it


cdef struct Doubts:  # the tokens of a chunk that need a probe: those that are new, long or not text
    size_t size
    unsigned char[TOKENS_AT_ONCE] tokens  # their places in the chunk
    uint32_t[TOKENS_AT_ONCE] slots  # by a token's place: where its probe has got to


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    def __cinit__(self):
        self.edition = new_edition()

    def __dealloc__(self):
        cdef size_t id = self.end
        while id and self.long_bytes:
            id -= 1
            free_text(self, &self.terms[id])
        PyMem_Free(self.terms)
        PyMem_Free(self.hashes)

    def __sizeof__(self):
        cdef size_t row = sizeof(Term) + (self.hashes != NULL) * sizeof(uint32_t)
        return Counts.__sizeof__(self) + self.capacity * row + self.long_bytes

    cdef uint32_t hash_of(self, uint32_t id) noexcept:
        return hash_at(self, id)

    cdef int grow_keys(self, size_t capacity) except -1:
        self.terms = <Term*>resized(self.terms, capacity, sizeof(Term))
        if self.windowed or self.cap:
            self.hashes = <uint32_t*>resized(self.hashes, capacity, sizeof(uint32_t))
        return 0

    cdef void forget_key(self, uint32_t id) noexcept:
        free_text(self, &self.terms[id])
        self.edition = new_edition()
        if has_place(self, id):
            self.names[id] = None

    cdef int find(self, Document document) except -1 nogil:
        """Set each token's id, to NONE if its term is not held."""
        cdef size_t i, start = 0, size
        cdef Token* token
        cdef Doubts doubts
        # A document that has just been learned comes with ids, which are likely still right.
        cdef bint has_ids = document.size and document.tokens[0].id != NONE
        for i in range(0 if self.size else document.size):
            document.tokens[i].id = NONE
        while self.size and start < document.size:
            size = min(document.size - start, <size_t>TOKENS_AT_ONCE)
            if not has_ids:
                guess(self, document.tokens + start, size, &doubts)
            verify(self, document.tokens + start, size, document.text, &doubts)
            for i in range(doubts.size):
                token = &document.tokens[start + doubts.tokens[i]]
                token.id = self.slots[probe_term(self, token, document, home(self, token.hash))].entry - 1
            start += size
        return 0

    cdef uint32_t find_term(self, Vocabulary other, uint32_t id) except? 0:
        """The id here of another vocabulary's term, or NONE."""
        cdef const Term* term = &other.terms[id]
        cdef Token token = Token(0, length_of(term), hash_at(other, id), NONE, 1)
        if not self.size:
            return NONE
        if term.kind == OTHER:
            return self.slots[probe_key(self, token.hash, other.names[id], home(self, token.hash))].entry - 1
        return self.slots[probe_text(self, &token, text_of(term), home(self, token.hash))].entry - 1

    cdef void drop_from(self, Document document) noexcept nogil:
        """Drop the tokens whose text is held. The vocabulary must not be empty."""
        cdef size_t i, kept = 0
        cdef Token* token
        for i in range(document.size):
            token = &document.tokens[i]
            document.tokens[kept] = token[0]
            kept += token.length == OBJECT or not self.slots[
                probe_text(self, token, document.text, home(self, token.hash))
            ].entry
        document.size = kept

    cdef int intern(self, Document document) except -1 nogil:
        """Set each token's id, claiming one for a new term."""
        cdef size_t i, at, start = 0, size, n_slots
        cdef Token* token
        cdef Doubts doubts
        if not self.n_slots:
            self.reserve(max(1, min(document.size, <size_t>TOKENS_AT_ONCE)))
        while start < document.size:
            size, n_slots = min(document.size - start, <size_t>TOKENS_AT_ONCE), self.n_slots
            guess(self, document.tokens + start, size, &doubts)
            verify(self, document.tokens + start, size, document.text, &doubts)
            self.reserve(doubts.size)
            for i in range(doubts.size):
                token = &document.tokens[start + doubts.tokens[i]]
                at = doubts.slots[doubts.tokens[i]] if n_slots == self.n_slots else home(self, token.hash)
                at = probe_term(self, token, document, at)
                token.id = self.slots[at].entry - 1
                if token.id == NONE:
                    insert_term(self, document, token, at)
            start += size
        document.edition = self.edition
        return 0

    cdef object name(self, uint32_t id):
        """A string is kept for the next time."""
        if has_place(self, id) and (self.names[id] is not None or self.terms[id].kind == OTHER):
            return self.names[id]
        make_place(self, id)
        name = self.names[id] = self.passing_name(id)
        return name

    cdef object passing_name(self, uint32_t id):
        """For a pass over all terms, which should not leave a string behind for each."""
        cdef const Term* term = &self.terms[id]
        if term.kind == OTHER or (has_place(self, id) and self.names[id] is not None):
            return self.names[id]
        return decode(text_of(term), length_of(term))

    cdef int add_to(self, Document document, uint32_t id) except -1:
        """Append a term to a document, without making a string of it."""
        cdef const Term* term = &self.terms[id]
        if term.kind == OTHER:
            return document.add(self.names[id], 1)
        return document.add_text(Span(text_of(term), length_of(term), UTF8), 1)

    cdef uint32_t tie(self, uint32_t id) noexcept:
        """A number that follows from the term alone. Other objects' hashes may differ by process."""
        return hash_at(self, id) if self.terms[id].kind != OTHER or type(self.names[id]) is int else 0


cdef inline uint64_t new_edition() noexcept:
    global n_editions
    n_editions += 1
    return n_editions


cdef inline bint has_place(Vocabulary self, uint32_t id) noexcept:
    return id < names_of(self).size


cdef void guess(Vocabulary self, Token* tokens, size_t size, Doubts* doubts) noexcept nogil:
    """Set ids by the hash alone. Slots, and then entries, are fetched together, as they miss the caches."""
    cdef size_t i, at, unused = self.end
    cdef bint appends = not self.n_free
    cdef uint32_t id
    for i in range(size):
        prefetch(&self.slots[home(self, tokens[i].hash)])
    for i in range(size):
        at = home(self, tokens[i].hash)
        # One test for both a match and a gap: compilers make two branches of `&`, and neither can be predicted.
        while <uint64_t>self.slots[at].entry * (self.slots[at].hash ^ tokens[i].hash):
            at = next_slot(self, at)
        id = tokens[i].id = self.slots[at].entry - 1
        doubts.slots[i] = at
        prefetch(&self.terms[min(<size_t>id, unused)])  # for a new term, the entry that it may claim
        unused += (id == NONE) & appends


cdef void verify(
    Vocabulary self, const Token* tokens, size_t size, const unsigned char* text, Doubts* doubts
) noexcept nogil:
    """List the tokens whose ids may be wrong, while the counts that they have or may claim load.

    No branch asks if a word is new, as that cannot be predicted.
    """
    cdef const Term* terms = self.terms
    cdef const Term* term
    cdef size_t i, length, n_doubts = 0, end = self.end
    cdef size_t appends = not self.n_free
    cdef uint64_t difference
    for i in range(size):
        length, difference = tokens[i].length, 1
        if length - 1 < (SHORT if end else 0):
            difference = tokens[i].id >= end
            term = &terms[tokens[i].id & (difference - 1)]
            fetch(self, min(<size_t>tokens[i].id, end + appends * n_doubts))
            difference |= term.kind ^ length  # a free id's is 0
            difference |= head_difference(<const unsigned char*>term, text + tokens[i].start, length)
        doubts.tokens[n_doubts] = i
        n_doubts += difference != 0
    doubts.size = n_doubts


cdef inline Py_ssize_t probe_term(Vocabulary self, const Token* token, Document document, size_t at) except -1 nogil:
    """The token's slot, or the empty one where it belongs. `at` is its home, or a slot on the way."""
    if token.length == OBJECT:
        return probe_object(self, token, document, at)
    return probe_text(self, token, document.text, at)


cdef inline size_t probe_text(
    Vocabulary self, const Token* token, const unsigned char* text, size_t at
) noexcept nogil:
    cdef const Term* term
    while self.slots[at].entry:
        if self.slots[at].hash == token.hash:
            term = &self.terms[self.slots[at].entry - 1]
            if length_of(term) == token.length and same_text(text_of(term), text + token.start, token.length):
                break
        at = next_slot(self, at)
    return at


cdef Py_ssize_t probe_object(Vocabulary self, const Token* token, Document document, size_t at) except -1 with gil:
    return probe_key(self, token.hash, document.keys[token.start], at)


cdef Py_ssize_t probe_key(Vocabulary self, uint32_t hash, key, size_t at) except -1:
    cdef size_t id
    while self.slots[at].entry:
        id = self.slots[at].entry - 1
        if self.slots[at].hash == hash and self.terms[id].kind == OTHER:
            if PyObject_RichCompareBool(self.names[id], key, Py_EQ):
                break
        at = next_slot(self, at)
    return at


cdef inline int insert_term(Vocabulary self, Document document, Token* token, size_t at) except -1 nogil:
    """The term is filled before its id is claimed, as only that can fail."""
    cdef uint32_t id = next_id(self, 0)
    if token.length == OBJECT:
        keep_object(self, id, document, token)
    fill(&self.terms[id], token, document.text)
    if token.length > SHORT:
        self.long_bytes += block_size(&self.terms[id])
    if self.hashes != NULL:
        self.hashes[id] = token.hash
    token.id = claim(self, at, token.hash)
    return 0


cdef int keep_object(Vocabulary self, uint32_t id, Document document, const Token* token) except -1 with gil:
    make_place(self, id)
    self.names[id] = document.keys[token.start]
    return 0


cdef int make_place(Vocabulary self, uint32_t id) except -1:
    if self.names is None:
        self.names = []
    if not has_place(self, id):
        self.names.extend([None] * (self.capacity - len(self.names)))
    return 0


cdef void free_text(Vocabulary self, Term* term) noexcept:
    self.long_bytes -= block_size(term)
    empty(term)
