"""Arrow's columns of strings, read where they lie."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp

from streamfeat._kernels.base cimport UTF8, ArrowArray, Chunk, Span
from streamfeat._kernels.counts cimport decode

from streamfeat._kernels.base import chunks


cdef struct View:
    int32_t length  # in bytes; up to INLINE of them follow here, in place of the other fields
    int32_t prefix  # the first four bytes
    int32_t buffer, offset  # among the buffers of text, and in bytes

cdef enum Layout:
    OFFSETS
    LARGE_OFFSETS
    VIEWS

cdef enum:
    INLINE = 12
    N_RECENT = 1024  # strings that `to_list` remembers

LAYOUTS = {"u": OFFSETS, "U": LARGE_OFFSETS, "vu": VIEWS}  # by Arrow's format string


cdef inline Span span_at(const ArrowArray* array, Layout layout, size_t i) noexcept:
    """The buffers are a bit a row that is unset if it is missing, then offsets or views, then the text."""
    cdef const void** buffers = array.buffers
    cdef const uint8_t* present = <const uint8_t*>buffers[0]
    cdef const View* view
    cdef int64_t start, end
    i += array.offset
    if array.null_count and present != NULL and not present[i // 8] >> i % 8 & 1:
        return Span(NULL, 0, UTF8)
    if layout == VIEWS:
        view = <const View*>buffers[1] + i
        if view.length <= INLINE:
            return Span(<const uint8_t*>&view.prefix, view.length, UTF8)
        return Span(<const uint8_t*>buffers[2 + view.buffer] + view.offset, view.length, UTF8)
    if layout == OFFSETS:
        start, end = (<const int32_t*>buffers[1])[i], (<const int32_t*>buffers[1])[i + 1]
    else:
        start, end = (<const int64_t*>buffers[1])[i], (<const int64_t*>buffers[1])[i + 1]
    if start >= end:  # the buffer of text may be NULL
        return Span(<const uint8_t*>"", 0, UTF8)
    return Span(<const uint8_t*>buffers[2] + start, end - start, UTF8)


@cython.final
cdef class ArrowStrings:
    cdef list chunks
    cdef Layout layout  # of every chunk
    cdef size_t size  # in rows

    def __cinit__(self, column):
        cdef Chunk chunk
        self.chunks = chunks(column)
        for chunk in self.chunks:
            if chunk.format not in LAYOUTS:
                raise TypeError("the Arrow column does not hold strings")
            self.layout = LAYOUTS[chunk.format]
            self.size += chunk.array.length

    def __len__(self):
        return self.size

    def to_list(self):
        """As Python strings, and None. Equal ones are mostly one object, which is quick for labels."""
        cdef list values = [None] * self.size, strings = [None] * N_RECENT
        cdef Span[N_RECENT] recent
        cdef Chunk chunk
        cdef Span span
        cdef size_t i, at, row = 0
        for chunk in self.chunks:
            for i in range(chunk.array.length):
                span, row = span_at(chunk.array, self.layout, i), row + 1
                if span.data == NULL:
                    continue
                at = span.size
                if span.size:
                    at = (at + 7 * span.data[0] + 31 * span.data[at // 2] + 127 * span.data[at - 1]) % N_RECENT
                if strings[at] is None or not is_same(recent[at], span):
                    strings[at], recent[at] = decode(span.data, span.size), span
                values[row - 1] = strings[at]
        return values

    def slices(self, on, size_t cost):
        """The rows, in slices that each end once they have reached this cost."""
        cdef Slice part = Slice(0, on)
        cdef Chunk chunk
        cdef size_t at
        for chunk in self.chunks:
            at = 0
            while at < chunk.array.length:
                at = fill(part, chunk, self.layout, at, cost)
                if part.cost >= cost:
                    yield part
                    part = Slice(part.start + part.size, on)
        if part.size:
            yield part


cdef inline bint is_same(Span a, Span b) noexcept:
    return a.size == b.size and memcmp(a.data, b.data, a.size) == 0


cdef Py_ssize_t fill(Slice part, Chunk chunk, Layout layout, size_t at, size_t cost) except -1:
    part.owners.append(chunk)
    while True:
        part.append(span_at(chunk.array, layout, at))
        at += 1
        if at == chunk.array.length or part.cost >= cost:
            return at
