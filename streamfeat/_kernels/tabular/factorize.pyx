"""A column as codes into its distinct values, in the order of their first rows. A missing cell is −1."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcmp, memcpy

from streamfeat._kernels.base cimport is_missing, resized, zeroed

import numpy as np

cdef enum:
    INLINE = 12  # the longest text that Arrow's 16-byte view holds itself

ctypedef fused Offset:
    int32_t
    int64_t


cdef struct Key:  # a number's bits, or a text
    uint64_t head  # the bits; or as in a view, the text's length and first four bytes
    uint64_t tail  # the rest of a short text, or a hash of a long one
    const uint8_t* text  # where a long text lies; else NULL
    Py_ssize_t row  # the first that has it


@cython.final
cdef class Factors:
    """An open-addressed table for one chunk, whose memory outlives it."""

    cdef Key* keys  # by code
    cdef uint32_t* slots  # a code plus one; 0 is an empty slot
    cdef size_t size  # in keys; at most a quarter of the slots
    cdef int bits  # there are 2**bits slots

    def __cinit__(self):
        grow(self, 8)

    def __dealloc__(self):
        PyMem_Free(self.keys)
        PyMem_Free(self.slots)


cdef inline size_t factor_home(Factors self, uint64_t head, uint64_t tail) noexcept:
    cdef uint64_t mixed = (head + tail * 0xC2B2AE3D27D4EB4FULL) * GOLDEN
    return (mixed ^ mixed >> 32) * GOLDEN >> 64 - self.bits


cdef inline uint32_t length_of(uint64_t head) noexcept:
    cdef uint32_t length
    memcpy(&length, &head, 4)
    return length


cdef inline int32_t code_of(
    Factors self, uint64_t head, uint64_t tail, const uint8_t* text, size_t row
) except -1:
    cdef size_t at = factor_home(self, head, tail)
    cdef const Key* key
    while self.slots[at]:
        key = &self.keys[self.slots[at] - 1]
        if key.head == head and key.tail == tail:
            if text == NULL or not memcmp(text, key.text, length_of(head)):
                return self.slots[at] - 1
        at = (at + 1) & ((<size_t>1 << self.bits) - 1)
    return insert_factor(self, Key(head, tail, text, row), at)


cdef int32_t insert_factor(Factors self, Key key, size_t at) except -1:
    if self.size == INT32_MAX:
        raise MemoryError
    self.keys[self.size] = key
    self.size += 1
    self.slots[at] = self.size
    if self.size == <size_t>1 << self.bits - 2:
        grow(self, self.bits + 2)
    return self.size - 1


cdef int grow(Factors self, int bits) except -1:
    cdef size_t code, at
    self.keys = <Key*>resized(self.keys, <size_t>1 << bits - 2, sizeof(Key))
    cdef uint32_t* slots = <uint32_t*>zeroed(<size_t>1 << bits, sizeof(uint32_t))
    PyMem_Free(self.slots)
    self.slots, self.bits = slots, bits
    for code in range(self.size):
        at = factor_home(self, self.keys[code].head, self.keys[code].tail)
        while slots[at]:
            at = (at + 1) & ((<size_t>1 << bits) - 1)
        slots[at] = code + 1
    return 0


cdef inline int32_t code_of_text(Factors self, const uint8_t* text, uint32_t length, size_t row) except -1:
    cdef uint64_t[2] view = [0, 0]
    cdef uint64_t word
    cdef size_t i
    memcpy(view, &length, 4)
    if length <= INLINE:
        for i in range(length):
            (<uint8_t*>view)[4 + i] = text[i]
        return code_of(self, view[0], view[1], NULL, row)
    for i in range(0, length, 8):
        memcpy(&word, text + min(i, <size_t>length - 8), 8)
        view[1] = (view[1] ^ view[1] >> 29 ^ word) * GOLDEN
    return code_of(self, view[0], view[1], text, row)


cdef list texts(Factors self):
    cdef size_t code
    cdef list found = []
    cdef const Key* key
    cdef const char* text
    for code in range(self.size):
        key = &self.keys[code]
        text = <const char*>key + 4 if key.text == NULL else <const char*>key.text
        found.append(text[: length_of(key.head)].decode())
    return found


cdef blank(Py_ssize_t size, valid):
    """Codes that are 0 where a cell is yet to be read."""
    return np.zeros(size, np.int32) if valid is None else np.subtract(valid.reshape(size), 1, dtype=np.int32)


def of_words(const uint64_t[::1] words not None, valid):
    """Codes of 8-byte values, and the first row of each."""
    cdef Factors factors = Factors()
    cdef int32_t[::1] codes = blank(len(words), valid)
    cdef Py_ssize_t i
    cdef list rows = []
    for i in range(words.shape[0]):
        if not codes[i]:
            codes[i] = code_of(factors, words[i], 0, NULL, i)
    for i in range(factors.size):
        rows.append(factors.keys[i].row)
    return np.asarray(codes), rows


def of_offsets(
    const Offset[::1] starts not None,
    const Offset[::1] stops not None,
    const uint8_t[::1] data not None,
    valid,
):
    """Codes and strings of Arrow's layout in which each text lies between two offsets."""
    cdef Factors factors = Factors()
    cdef int32_t[::1] codes = blank(min(len(starts), len(stops)), valid)
    cdef Py_ssize_t i
    for i in range(codes.shape[0]):
        if not codes[i]:
            if not 0 <= starts[i] <= stops[i] <= min(data.shape[0], starts[i] + <int64_t>INT32_MAX):
                raise ValueError("an Arrow string lies outside its buffer")
            codes[i] = code_of_text(factors, &data[0] + starts[i], stops[i] - starts[i], i)
    return np.asarray(codes), texts(factors)


def of_views(const uint64_t[::1] views not None, buffers, valid):
    """Codes and strings of Arrow's layout in which each text is a view: two of these words."""
    cdef Factors factors = Factors()
    cdef int32_t[::1] codes = blank(len(views) // 2, valid)
    cdef list held = list(buffers)
    cdef const uint8_t[::1] data = b""
    cdef uint32_t[4] view  # a long text's length, first bytes, buffer and offset
    cdef int64_t current = -1
    cdef Py_ssize_t i
    for i in range(codes.shape[0]):
        if codes[i]:
            continue
        if length_of(views[2 * i]) <= INLINE:
            codes[i] = code_of(factors, views[2 * i], views[2 * i + 1], NULL, i)
            continue
        memcpy(view, &views[2 * i], 16)
        if view[2] != current and view[2] < len(held):
            data, current = held[view[2]], view[2]
        if view[2] != current or <int64_t>view[3] + view[0] > data.shape[0]:
            raise ValueError("an Arrow string lies outside its buffer")
        codes[i] = code_of_text(factors, &data[view[3]], view[0], i)
    return np.asarray(codes), texts(factors)


def of_objects(cells):
    """Codes and values of any hashable objects."""
    cdef tuple items = tuple(cells)
    cdef int32_t[::1] codes = np.empty(len(items), np.int32)
    cdef dict known = {}
    cdef Py_ssize_t i
    for i in range(len(items)):
        code = known.get(items[i])
        if code is None:
            code = -1 if is_missing(items[i]) else known.setdefault(items[i], len(known))
        codes[i] = code
    return np.asarray(codes), list(known)
