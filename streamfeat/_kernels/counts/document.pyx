"""One document's terms, as slices of a UTF-8 buffer, so that counting them makes no Python strings."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_RawFree
from cpython.object cimport Py_EQ, PyObject_RichCompareBool
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from streamfeat._kernels.base cimport (
    NONE, UTF8, Span, next_point, prefetch, put_utf8, raw_resized, roomier, span_of, utf8_room, zeroed,
)

cdef enum:
    STACK_SLOTS = 4096


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Document:
    def __dealloc__(self):
        PyMem_RawFree(self.text)
        PyMem_RawFree(self.tokens)

    cdef int reserve_text(self, size_t extra) except -1 nogil:
        cdef size_t room
        if self.used + extra + HEAD > self.room:
            if self.used + extra >= 0x7FFFFFFF:
                return too_large()
            room = roomier(self.room, self.used + extra + HEAD + 128)
            self.text = <unsigned char*>raw_resized(self.text, room, 1)
            self.room = room
        return 0

    cdef int reserve_tokens(self, size_t extra) except -1 nogil:
        cdef size_t capacity
        if self.size + extra > self.capacity:
            if self.size + extra >= 0x7FFFFFFF:
                return too_large()
            capacity = roomier(self.capacity, self.size + extra)
            self.tokens = <Token*>raw_resized(self.tokens, capacity, sizeof(Token))
            self.capacity = capacity
        return 0

    cdef int add(self, key, double count) except -1:
        """Append any hashable key as it is."""
        cdef uint32_t code
        if isinstance(key, str):
            self.add_text(span_of(key), count)
            if self.values is not None:
                self.keys.append(key)
            return 0
        try:
            code = mix(hash(key))
        except TypeError as error:
            raise TypeError(f"terms and labels must be hashable, got a {type(key).__name__}") from error
        self.reserve_tokens(1)
        if self.keys is None:
            self.keys = []
        self.keys.append(key)
        self.tokens[self.size] = Token(len(self.keys) - 1, OBJECT, code, NONE, count)
        self.size += 1
        return 0

    cdef int add_text(self, Span text, double count) except -1 nogil:
        cdef size_t at = 0, length = text.size
        self.reserve_tokens(1)
        self.reserve_text(length if text.width == UTF8 else utf8_room(text))
        cdef unsigned char* start = self.text + self.used
        cdef unsigned char* out = start
        if text.width == UTF8:
            memcpy(start, text.data, length)
        else:
            while at < text.size:
                out = put_utf8(out, next_point(text, &at))
            length = out - start
        self.tokens[self.size] = Token(self.used, length, hash_text(start, length), NONE, count)
        self.size += 1
        self.used += length
        return 0

    cdef void finish(self) noexcept nogil:
        """Hash the tokens of a scan in a pass of their own, when the writes to the text have settled."""
        cdef Token* token
        cdef size_t i
        for i in range(self.size):
            token = &self.tokens[i]
            token.hash, token.id = hash_text(self.text + token.start, token.length), NONE

    cdef int tally(self, const void* index=NULL, size_t n_bytes=0) except -1:
        """Keep the first of each term's tokens, with their total count.

        If the terms will be looked up in an `index` that is ordered by hash, their slots load meanwhile.
        """
        if self.tallied or self.values is not None or self.size < 2:  # a dict's keys are distinct already
            return 0
        cdef uint32_t[STACK_SLOTS] stack
        cdef uint32_t* slots = stack
        cdef size_t n_slots = 64
        while n_slots < 2 * self.size or n_slots < min(8 * self.size, <size_t>STACK_SLOTS):
            n_slots *= 2
        if n_slots > STACK_SLOTS:
            slots = <uint32_t*>zeroed(n_slots, sizeof(uint32_t))
        else:
            memset(slots, 0, n_slots * sizeof(uint32_t))
        try:
            self.size = keep_firsts(self, slots, n_slots - 1, <size_t>index, n_bytes)
        finally:
            if n_slots > STACK_SLOTS:
                PyMem_Free(slots)
        self.tallied = True
        return 0

    cdef object name(self, size_t i):
        if self.values is not None:
            return self.keys[i]
        if self.tokens[i].length == OBJECT:
            return self.keys[self.tokens[i].start]
        return decode(self.text + self.tokens[i].start, self.tokens[i].length)

    cdef dict as_counts(self, bint known_only):
        """A transform's result: all terms, or those with an id. A dict's count comes back as it was given."""
        cdef dict counts = {}
        cdef size_t i
        for i in range(self.size):
            if not known_only or self.tokens[i].id != NONE:
                counts[self.name(i)] = <size_t>self.tokens[i].count if self.values is None else self.values[i]
        return counts


cdef Py_ssize_t keep_firsts(Document self, uint32_t* slots, uint32_t mask, size_t index, size_t n_bytes) except -1:
    """A slot holds the place, plus one, of a term's first token. Returns how many terms there are."""
    cdef Token* tokens = self.tokens
    cdef Token* first
    cdef const unsigned char* text = self.text
    cdef const Token* token = tokens
    cdef const Token* end = tokens + self.size
    cdef size_t entry, size = 0
    cdef uint32_t at
    cdef double count
    while token != end:
        # Whether a word repeats cannot be predicted, so no branch asks: an empty slot stands for the next
        # free place, where the token is put with a count of 0 and so matches itself.
        count, at = token.count, token.hash & mask
        tokens[size] = token[0]
        tokens[size].count = 0
        prefetch(<void*>(index + (<uint64_t>token.hash * n_bytes >> 32)))
        while True:
            entry = slots[at]
            entry |= (size + 1) & -<size_t>(entry == 0)
            first = tokens + entry - 1
            if first.length == token.length and (
                not head_difference(text + first.start, text + token.start, token.length)
                if token.length - 1 < <uint32_t>HEAD
                else same_term(self, first, token)
            ):
                break
            at = (at + 1) & mask
        first.count += count
        slots[at] = entry
        size += entry > size
        token += 1
    return size


cdef bint same_term(Document self, const Token* a, const Token* b) except -1:
    """Of two tokens of one length."""
    if a.hash != b.hash:
        return False
    if a.length == OBJECT:
        return PyObject_RichCompareBool(self.keys[a.start], self.keys[b.start], Py_EQ)
    return same_text(self.text + a.start, self.text + b.start, a.length)


cdef int too_large() except -1 with gil:
    raise ValueError("the terms of one document or state take more than 2 GB")


cdef str decode(const unsigned char* text, size_t length):
    return PyUnicode_DecodeUTF8(<const char*>text, length, "surrogatepass")


cdef Document single(key):
    cdef Document document = Document.__new__(Document)
    document.add(key, 1)
    return document


cdef Document listed(keys):
    cdef Document document = Document.__new__(Document)
    for key in keys:
        document.add(key, 1)
    return document
