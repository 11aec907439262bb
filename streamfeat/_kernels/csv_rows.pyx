"""Where the rows of a block of CSV lie, and on which lines, which Arrow's parser does not tell."""

from cpython.mem cimport PyMem_Free
from libc.string cimport memchr

from streamfeat._kernels.base cimport resized, roomier

import numpy as np


cdef struct CsvRow:
    Py_ssize_t start, end  # offsets; the end is after the line ending
    Py_ssize_t first, last  # the indexes of its lines
    Py_ssize_t frame  # of several lines: how many delimiters the first and the last both have; or else −1


cdef struct CsvRows:
    CsvRow* items
    size_t size, capacity


cdef struct Block:
    const unsigned char* data
    Py_ssize_t size
    unsigned char delimiter
    int quote  # −1 for none


ROW = np.dtype({"names": ["start", "end", "first", "last", "frame"], "formats": [np.intp] * 5})


def whole_rows(bytes data not None, str delimiter not None, str quote):
    """Those at the start of the block, as an array of `ROW`. Empty lines are no rows.

    It is empty if a quote goes against CSV's rules, since parsers differ on those.
    """
    cdef Block block = Block(data, len(data), ord(delimiter), ord(quote) if quote else -1)
    cdef CsvRows rows = CsvRows(NULL, 0, 0)
    try:
        if not lay_out(block, &rows) or rows.size == 0:
            return np.empty(0, ROW)
        return np.frombuffer((<char*>rows.items)[: rows.size * sizeof(CsvRow)], ROW)
    finally:
        PyMem_Free(rows.items)


cdef bint lay_out(Block block, CsvRows* rows) except -1:
    cdef Py_ssize_t at = 0, stop, feed = -1, carriage = -1
    cdef Py_ssize_t quote = block.size if block.quote < 0 else find(block, block.quote, 0)
    cdef CsvRow row = CsvRow(0, 0, 0, 0, -1)
    cdef bint is_quoted = False
    while at < block.size:  # a line at a time
        if is_quoted and carriage > quote:  # the lines before the next quote need only be counted
            stop = quote
            while stop > at and block.data[stop - 1] != c"\n":
                stop -= 1
            at, row.last = stop, row.last + count(block, c"\n", at, stop)
        if feed < at:
            feed = find(block, c"\n", at)
        if carriage < at:
            carriage = find(block, c"\r", at)
        stop = min(feed, carriage)
        while quote < stop:  # quotes open and close in turn; a doubled one closes and opens again
            if not may_border_quote(block, quote + 1 if is_quoted else quote - 1):
                return False
            is_quoted, quote = not is_quoted, find(block, block.quote, quote + 1)
        if stop == block.size:
            break
        row.end = feed + 1 if carriage + 1 == feed < block.size else stop + 1
        if is_quoted and row.last == row.first:
            row.frame = count(block, block.delimiter, at, stop)
        elif not is_quoted:
            if row.last > row.first and row.frame != count(block, block.delimiter, at, stop):
                row.frame = -1
            if stop > row.start:
                append(rows, row)
            row.start, row.first, row.frame = row.end, row.last + 1, -1
        at, row.last = row.end, row.last + 1
    return True


cdef inline Py_ssize_t find(Block block, int byte, Py_ssize_t start) noexcept:
    """The block's size if there is none."""
    cdef const unsigned char* found = <const unsigned char*>memchr(block.data + start, byte, block.size - start)
    return block.size if found == NULL else found - block.data


cdef inline bint may_border_quote(Block block, Py_ssize_t at) noexcept:
    return not 0 <= at < block.size or block.data[at] in (block.delimiter, block.quote, c"\n", c"\r")


cdef inline Py_ssize_t count(Block block, unsigned char byte, Py_ssize_t start, Py_ssize_t stop) noexcept:
    cdef Py_ssize_t i, n = 0
    cdef unsigned char few
    while stop - start >= 32:  # compilers turn a loop of fixed length into vector instructions
        few = 0
        for i in range(32):
            few += block.data[start + i] == byte
        start, n = start + 32, n + few
    for i in range(start, stop):
        n += block.data[i] == byte
    return n


cdef inline int append(CsvRows* rows, CsvRow row) except -1:
    cdef size_t capacity
    if rows.size == rows.capacity:
        capacity = roomier(rows.capacity, rows.size + 1)
        rows.items = <CsvRow*>resized(rows.items, capacity, sizeof(CsvRow))
        rows.capacity = capacity
    rows.items[rows.size] = row
    rows.size += 1
    return 0
