# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Counts keyed by terms or labels: strings as UTF-8 bytes, any other hashable as itself."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_RawFree
from cpython.object cimport Py_EQ, PyObject_RichCompareBool
from libc.string cimport memcpy

from .counts cimport claim, home, next_slot
from .document cimport OBJECT, Token, decode, same_text
from .memory cimport NONE, prefetch, raw_resized, resized

cdef enum:
    CHUNK = 128  # tokens


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    def __cinit__(self):
        self.names = []

    def __dealloc__(self):
        cdef size_t id
        for id in range(self.end):
            free_text(self, &self.terms[id])
        PyMem_Free(self.terms)

    def __sizeof__(self):
        return Counts.__sizeof__(self) + self.capacity * sizeof(Term) + self.long_bytes

    cdef uint32_t hash_of(self, uint32_t id) noexcept:
        return self.terms[id].hash

    cdef int grow_keys(self, size_t capacity) except -1:
        self.terms = <Term*>resized(self.terms, capacity, sizeof(Term))
        self.names.extend([None] * (capacity - len(self.names)))
        return 0

    cdef void forget_key(self, uint32_t id) noexcept:
        free_text(self, &self.terms[id])
        self.names[id] = None

    cdef int find(self, Document document) except -1 nogil:
        """Set each token's id, to NONE if its term is not held."""
        cdef size_t i
        cdef Token* token
        # A document that has just been learned comes with ids, which are likely still right.
        cdef bint has_ids = document.size and document.tokens[0].id != NONE
        for i in range(document.size):
            token = &document.tokens[i]
            if i % CHUNK == 0 and not has_ids and self.size:
                guess(self, token, min(document.size - i, <size_t>CHUNK))
            if not has_id(self, token, document.text):
                token.id = self.slots[probe(self, token, document)].entry - 1 if self.size else NONE
        return 0

    cdef void drop_from(self, Document document) noexcept nogil:
        """Drop the tokens whose text is held. The vocabulary must not be empty."""
        cdef size_t i, kept = 0
        cdef Token* token
        for i in range(document.size):
            token = &document.tokens[i]
            document.tokens[kept] = token[0]
            kept += token.length == OBJECT or not self.slots[probe_text(self, token, document.text)].entry
        document.size = kept

    cdef int intern(self, Document document) except -1 nogil:
        """Set each token's id, claiming one for a new term."""
        cdef size_t i, at
        cdef Token* token
        self.reserve(1)
        for i in range(document.size):
            token = &document.tokens[i]
            if i % CHUNK == 0:
                guess(self, token, min(document.size - i, <size_t>CHUNK))
            if not has_id(self, token, document.text):
                at = probe(self, token, document)
                token.id = self.slots[at].entry - 1
                if token.id == NONE:
                    insert(self, document, token, at)
                    self.reserve(1)
        return 0

    cdef void fetch_names(self, Document document) noexcept:
        """Start to load the names of the tokens that have ids, which lie all over the heap."""
        cdef size_t i
        for i in range(document.size):
            if document.tokens[i].id != NONE:
                prefetch(PyList_GET_ITEM(self.names, document.tokens[i].id))

    cdef object name(self, uint32_t id):
        cdef Term* term = &self.terms[id]
        name = self.names[id]
        if name is None and term.length != OBJECT:
            name = self.names[id] = decode(text_of(term), term.length)
        return name

    cdef uint32_t tie(self, uint32_t id) noexcept:
        """A number that follows from the term alone. Other objects' hashes may differ by process."""
        return self.terms[id].hash if self.terms[id].length != OBJECT or type(self.names[id]) is int else 0


cdef void guess(Vocabulary self, Token* tokens, size_t size) noexcept nogil:
    """Set ids by the hash alone. Slots, and then terms, are fetched together, as they miss the caches."""
    cdef size_t i, at
    cdef uint32_t id
    for i in range(size):
        prefetch(&self.slots[home(self, tokens[i].hash)])
    for i in range(size):
        at = home(self, tokens[i].hash)
        while (self.slots[at].entry != 0) & (self.slots[at].hash != tokens[i].hash):
            at = next_slot(self, at)
        id = tokens[i].id = self.slots[at].entry - 1
        prefetch(&self.terms[0 if id == NONE else id])


cdef inline bint has_id(Vocabulary self, const Token* token, const unsigned char* text) noexcept nogil:
    """Whether the token is text and its id is that text's. A free id has a length of 0."""
    if token.id >= self.end or token.length == 0 or token.length == OBJECT:
        return False
    cdef const Term* term = &self.terms[token.id]
    return term.length == token.length and same_text(text_of(term), text + token.start, token.length)


cdef inline Py_ssize_t probe(Vocabulary self, const Token* token, Document document) except -1 nogil:
    """The token's slot, or the empty one where it belongs."""
    if token.length == OBJECT:
        return probe_object(self, token, document)
    return probe_text(self, token, document.text)


cdef inline size_t probe_text(Vocabulary self, const Token* token, const unsigned char* text) noexcept nogil:
    cdef const Term* term
    cdef size_t at = home(self, token.hash)
    while self.slots[at].entry:
        if self.slots[at].hash == token.hash:
            term = &self.terms[self.slots[at].entry - 1]
            if term.length == token.length and same_text(text_of(term), text + token.start, token.length):
                break
        at = next_slot(self, at)
    return at


cdef Py_ssize_t probe_object(Vocabulary self, const Token* token, Document document) except -1 with gil:
    cdef uint32_t hash = token.hash
    key = document.keys[token.start]
    cdef size_t id, at = home(self, hash)
    while self.slots[at].entry:
        id = self.slots[at].entry - 1
        if self.slots[at].hash == hash and self.terms[id].length == OBJECT:
            if PyObject_RichCompareBool(self.names[id], key, Py_EQ):
                break
        at = next_slot(self, at)
    return at


cdef int insert(Vocabulary self, Document document, Token* token, size_t at) except -1 nogil:
    cdef Term term
    term.length, term.hash = token.length, token.hash
    if token.length <= HEAD:
        memcpy(term.text.short_text, document.text + token.start, HEAD)
    elif token.length != OBJECT:
        term.text.long_text = <unsigned char*>raw_resized(NULL, token.length, 1)
        memcpy(term.text.long_text, document.text + token.start, token.length)
        self.long_bytes += token.length
    token.id = claim(self, at, token.hash)
    self.terms[token.id] = term
    return keep_object(self, token, document) if token.length == OBJECT else 0


cdef int keep_object(Vocabulary self, const Token* token, Document document) except -1 with gil:
    self.names[token.id] = document.keys[token.start]
    return 0


cdef void free_text(Vocabulary self, Term* term) noexcept:
    if HEAD < term.length != OBJECT:
        PyMem_RawFree(term.text.long_text)
        self.long_bytes -= term.length
    term.length = 0
