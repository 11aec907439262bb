cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from streamfeat._kernels.base cimport Span

cdef extern from *:
    """
    #include <stdint.h>
    static const unsigned char streamfeat_masks[32] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    """
    const unsigned char* MASKS "streamfeat_masks"
    const uint32_t OBJECT "UINT32_MAX"
    const double AFTER_BREAK "2.0"  # a token's count, where a reader marks breaks and one came before it

cdef enum:
    HEAD = 16  # text is compared this many bytes at once, so as many must be readable from its start
    MAX_CHARACTERS = 64_000_000


cdef struct Token:
    uint32_t start  # in the document's text; for an object, in its keys
    uint32_t length  # in bytes, or OBJECT for a key that is not a string
    uint32_t hash  # of the text, or from the object's own; the same for equal terms
    uint32_t id  # set by a vocabulary; NONE before, and for a term that it does not hold
    double count  # of occurrences; a transform turns it into the term's value


@cython.final
cdef class Document:
    cdef unsigned char* text  # UTF-8, with HEAD readable bytes behind what is used
    cdef size_t used, room  # in bytes
    cdef Token* tokens  # in the text's order; after `tally`, each term's first
    cdef size_t size, capacity  # in tokens
    cdef list keys  # of a dict, one a token; otherwise only those that are not strings
    cdef list values  # of a dict, one a token; otherwise None
    cdef bint tallied  # whether the tokens are known to be distinct
    cdef uint64_t edition  # of the vocabulary that last interned it, so that a transform can trust its ids; or 0

    cdef int reserve_text(self, size_t extra) except -1 nogil
    cdef int reserve_tokens(self, size_t extra) except -1 nogil
    cdef int add(self, key, double count) except -1
    cdef int add_text(self, Span text, double count) except -1 nogil
    cdef void finish(self) noexcept nogil
    cdef int tally(self, const void* index=*, size_t n_bytes=*) except -1
    cdef object name(self, size_t i)
    cdef dict as_counts(self, bint known_only)


cdef Document single(key)
cdef Document listed(keys)
cdef str decode(const unsigned char* text, size_t length)


cdef inline void read_head(const unsigned char* text, size_t length, uint64_t* words) noexcept nogil:
    """The first HEAD bytes, with those past `length` as zeros."""
    cdef uint64_t[2] masks
    memcpy(words, text, HEAD)
    memcpy(masks, MASKS + HEAD - min(length, <size_t>HEAD), HEAD)
    words[0] &= masks[0]
    words[1] &= masks[1]


cdef inline uint32_t mix(uint64_t x) noexcept nogil:
    x *= 0x9E3779B97F4A7C15ULL
    return ((x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL) >> 32


cdef inline uint32_t hash_text(const unsigned char* text, size_t length) noexcept nogil:
    cdef uint64_t[2] words
    cdef uint64_t state = length
    while True:
        read_head(text, length, words)
        state = (state ^ words[1]) * 0xC2B2AE3D27D4EB4FULL
        state = (state ^ (state >> 29)) + words[0]
        if length <= HEAD:
            return mix(state)
        state *= 0x9E3779B97F4A7C15ULL
        state ^= state >> 32
        text += HEAD
        length -= HEAD


cdef inline uint64_t head_difference(const unsigned char* a, const unsigned char* b, size_t length) noexcept nogil:
    """0 if two texts of at most HEAD bytes are equal."""
    cdef uint64_t[2] ours, theirs, masks
    memcpy(ours, a, HEAD)
    memcpy(theirs, b, HEAD)
    memcpy(masks, MASKS + HEAD - length, HEAD)
    return (ours[0] ^ theirs[0]) & masks[0] | (ours[1] ^ theirs[1]) & masks[1]


cdef inline bint same_text(const unsigned char* a, const unsigned char* b, size_t length) noexcept nogil:
    if length <= HEAD:
        return not head_difference(a, b, length)
    return memcmp(a, b, length) == 0


cdef inline int copy_token(Document document, Token token, const unsigned char* text) except -1 nogil:
    """Append a token of another text, which has HEAD readable bytes from the token's start."""
    if document.size == document.capacity:
        document.reserve_tokens(1)
    if token.length != OBJECT:
        if document.used + token.length + HEAD > document.room:
            document.reserve_text(token.length)
        memcpy(document.text + document.used, text + token.start, HEAD)
        if token.length > HEAD:
            memcpy(document.text + document.used, text + token.start, token.length)
        token.start = document.used
        document.used += token.length
    document.tokens[document.size] = token
    document.size += 1
    return 0


cdef inline bint follows_break(Document document, size_t i) noexcept nogil:
    """Of a document that is not tallied."""
    return document.tokens[i].count == AFTER_BREAK
