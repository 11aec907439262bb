"""A vocabulary's key in 16 bytes, so that it never spans two cache lines. Most words fit in them whole."""

from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t
from libc.string cimport memcmp, memcpy

from streamfeat._kernels.base cimport raw_resized

cdef enum:
    SHORT = HEAD - 1  # the most bytes of text that a term holds itself
    LONG = SHORT + 1  # the kind of a longer text, which lies in a block of its own, behind its length
    OTHER = SHORT + 2  # the kind of a key that is not a string, and is among the vocabulary's names
    HASH_AT = 8


cdef struct Term:
    # Short text as UTF-8, and arbitrary bytes behind it. Otherwise a block's address, and at HASH_AT the hash.
    unsigned char[SHORT] data
    unsigned char kind  # a short text's length, or LONG or OTHER; 0 for a free id too


cdef inline unsigned char* block_of(const Term* term) noexcept nogil:
    cdef unsigned char* block
    memcpy(&block, term.data, sizeof(block))
    return block


cdef inline const unsigned char* text_of(const Term* term) noexcept nogil:
    """HEAD bytes are readable from there."""
    if term.kind == LONG:
        return block_of(term) + sizeof(uint32_t)
    return <const unsigned char*>term


cdef inline uint32_t length_of(const Term* term) noexcept nogil:
    """As a Token's."""
    cdef uint32_t length = term.kind
    if length == LONG:
        memcpy(&length, block_of(term), sizeof(length))
    elif length == OTHER:
        length = OBJECT
    return length


cdef inline bint precedes(const Term* a, const Term* b) noexcept:
    """Of two texts. UTF-8 sorts as Python's strings do."""
    cdef int order = memcmp(text_of(a), text_of(b), min(length_of(a), length_of(b)))
    return order < 0 if order else length_of(a) < length_of(b)


cdef inline uint32_t term_hash(const Term* term) noexcept nogil:
    cdef uint32_t hash
    if term.kind <= SHORT:
        return hash_text(<const unsigned char*>term, term.kind)
    memcpy(&hash, term.data + HASH_AT, sizeof(hash))
    return hash


cdef inline int fill(Term* term, const Token* token, const unsigned char* text) except -1 nogil:
    """From a token of this text. The term is left as it was if that fails."""
    cdef unsigned char* block = NULL
    if token.length <= SHORT:
        memcpy(term, text + token.start, HEAD)
        term.kind = token.length
        return 0
    if token.length != OBJECT:
        block = <unsigned char*>raw_resized(NULL, sizeof(uint32_t) + token.length, 1)
        memcpy(block, &token.length, sizeof(uint32_t))
        memcpy(block + sizeof(uint32_t), text + token.start, token.length)
    memcpy(term.data, &block, sizeof(block))
    memcpy(term.data + HASH_AT, &token.hash, sizeof(uint32_t))
    term.kind = OTHER if block == NULL else LONG
    return 0


cdef inline size_t block_size(const Term* term) noexcept nogil:
    return sizeof(uint32_t) + length_of(term) if term.kind == LONG else 0


cdef inline void empty(Term* term) noexcept:
    if term.kind == LONG:
        PyMem_RawFree(block_of(term))
    term.kind = 0
