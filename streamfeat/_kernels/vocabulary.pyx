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
    AHEAD = 12  # how many tokens ahead a slot is fetched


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
        fetch_first(self, document)
        for i in range(document.size):
            document.tokens[i].id = self.slots[probe(self, document, i)].entry - 1 if self.size else NONE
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
        self.reserve(1)
        fetch_first(self, document)
        for i in range(document.size):
            at = probe(self, document, i)
            if self.slots[at].entry:
                document.tokens[i].id = self.slots[at].entry - 1
            else:
                insert(self, document, &document.tokens[i], at)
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


cdef inline void fetch_first(Vocabulary self, Document document) noexcept nogil:
    cdef size_t i
    for i in range(min(document.size, <size_t>AHEAD) if self.size else 0):
        prefetch(&self.slots[home(self, document.tokens[i].hash)])


cdef inline Py_ssize_t probe(Vocabulary self, Document document, size_t i) except -1 nogil:
    """The slot of the document's i-th token, or the empty one where it belongs."""
    cdef const Token* token = &document.tokens[i]
    if i + AHEAD < document.size:
        prefetch(&self.slots[home(self, token[AHEAD].hash)])
    if i + AHEAD // 2 < document.size and self.slots[home(self, token[AHEAD // 2].hash)].entry:
        prefetch(&self.terms[self.slots[home(self, token[AHEAD // 2].hash)].entry - 1])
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
