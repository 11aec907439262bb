"""Text where it lies, in a Python string or an Arrow buffer, and its characters one by one."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GetLength, PyUnicode_KIND
from libc.stdint cimport uint16_t, uint32_t

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    UTF8 = 0
    INVALID = 0x110000  # in place of a character, for bytes that are not UTF-8


cdef struct Span:
    const unsigned char* data  # borrowed from a string or an Arrow buffer
    size_t size  # in units of `width`, or in bytes
    int width  # of a character in bytes, as Python stores it; or UTF8, which includes ASCII


cdef inline Span span_of(text) noexcept:
    """`text` is a string, and outlives the span."""
    cdef size_t size = PyUnicode_GetLength(text)  # in Python 3.11 this also readies a legacy string
    cdef int width = UTF8 if PyUnicode_IS_ASCII(text) else <int>PyUnicode_KIND(text)
    return Span(<const unsigned char*>PyUnicode_DATA(text), size, width)


cdef inline uint32_t next_point(Span text, size_t* at) noexcept nogil:
    """The character at `at`, which then moves past it. Nothing beyond the span is read."""
    cdef size_t i = at[0], length
    at[0] += 1
    if text.width == 2:
        return (<const uint16_t*>text.data)[i]
    if text.width == 4:
        return (<const uint32_t*>text.data)[i]
    cdef uint32_t point = text.data[i]
    if point < 0x80 or text.width == 1:
        return point
    length = 2 + (point >= 0xE0) + (point >= 0xF0)
    if not 0xC2 <= point <= 0xF4 or length > text.size - i:
        return INVALID
    point &= 0x7F >> length
    while at[0] < i + length:
        if text.data[at[0]] >> 6 != 2:
            return INVALID
        point = point << 6 | text.data[at[0]] & 63
        at[0] += 1
    return point if (length == 2 or point >> (5 * length - 4)) and point < INVALID else INVALID  # not overlong


cdef inline size_t utf8_room(Span text) noexcept nogil:
    """The most bytes that the text takes as UTF-8, also when lowercased."""
    return text.size + text.size // 2 if text.width == UTF8 else text.size * min(text.width + 1, 4)


cdef inline unsigned char* put_utf8(unsigned char* out, uint32_t point) noexcept nogil:
    """Write a code point, a lone surrogate too, and return the place after it."""
    if point < 0x80:
        out[0] = point
        return out + 1
    if point < 0x800:
        out[0], out[1] = 0xC0 | point >> 6, 0x80 | point & 63
        return out + 2
    if point < 0x10000:
        out[0], out[1], out[2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 63, 0x80 | point & 63
        return out + 3
    out[0], out[1] = 0xF0 | point >> 18, 0x80 | point >> 12 & 63
    out[2], out[3] = 0x80 | point >> 6 & 63, 0x80 | point & 63
    return out + 4
