# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Columns of strings, read where they lie through Arrow's C stream interface, which needs no library.

The structs are those of https://arrow.apache.org/docs/format/CDataInterface.html and CStreamInterface.html.
"""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp

from .document cimport decode
from .slices cimport Slice
from .spans cimport UTF8, Span


cdef struct ArrowSchema:
    const char* format  # "u" for strings, "U" with 64-bit offsets, "vu" as views
    const char* name  # this and all below but `release` are unused
    const char* metadata
    int64_t flags, n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept
    void* private_data


cdef struct ArrowArray:
    int64_t length, null_count  # in rows; the count is −1 if it is not known
    int64_t offset  # of the first row, in every buffer
    int64_t n_buffers, n_children
    const void** buffers  # a bit a row, unset if it is missing; offsets or views; then the text
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept  # NULL once released, and at the end of a stream
    void* private_data


cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept  # both return 0 or an errno
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept
    const char* (*get_last_error)(ArrowArrayStream*) noexcept
    void (*release)(ArrowArrayStream*) noexcept  # the capsule calls it
    void* private_data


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

LAYOUTS = {b"u": OFFSETS, b"U": LARGE_OFFSETS, b"vu": VIEWS}


@cython.final
cdef class Chunk:
    cdef ArrowArray array
    cdef Layout layout

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)

    cdef Span span(self, size_t i) noexcept:
        cdef const void** buffers = self.array.buffers
        cdef const uint8_t* present = <const uint8_t*>buffers[0]
        cdef const View* view
        cdef int64_t start, end
        i += self.array.offset
        if self.array.null_count and present != NULL and not present[i // 8] >> i % 8 & 1:
            return Span(NULL, 0, UTF8)
        if self.layout == VIEWS:
            view = <const View*>buffers[1] + i
            if view.length <= INLINE:
                return Span(<const uint8_t*>&view.prefix, view.length, UTF8)
            return Span(<const uint8_t*>buffers[2 + view.buffer] + view.offset, view.length, UTF8)
        if self.layout == OFFSETS:
            start, end = (<const int32_t*>buffers[1])[i], (<const int32_t*>buffers[1])[i + 1]
        else:
            start, end = (<const int64_t*>buffers[1])[i], (<const int64_t*>buffers[1])[i + 1]
        if start >= end:  # the buffer of text may be NULL
            return Span(<const uint8_t*>"", 0, UTF8)
        return Span(<const uint8_t*>buffers[2] + start, end - start, UTF8)


@cython.final
cdef class ArrowStrings:
    cdef list chunks
    cdef size_t size  # in rows

    def __cinit__(self, column):
        capsule = column.__arrow_c_stream__()
        cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        cdef ArrowSchema schema
        check(stream, stream.get_schema(stream, &schema))
        try:
            layout = LAYOUTS.get(<bytes>schema.format)
        finally:
            schema.release(&schema)
        if layout is None:
            raise TypeError("the Arrow column does not hold strings")
        self.chunks = []
        while True:
            chunk = Chunk()
            check(stream, stream.get_next(stream, &chunk.array))
            if chunk.array.release == NULL:
                break
            chunk.layout = layout
            self.chunks.append(chunk)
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
                span, row = chunk.span(i), row + 1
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
                at = fill(part, chunk, at, cost)
                if part.cost >= cost:
                    yield part
                    part = Slice(part.start + part.size, on)
        if part.size:
            yield part


cdef inline bint is_same(Span a, Span b) noexcept:
    return a.size == b.size and memcmp(a.data, b.data, a.size) == 0


cdef Py_ssize_t fill(Slice part, Chunk chunk, size_t at, size_t cost) except -1:
    part.owners.append(chunk)
    while True:
        part.append(chunk.span(at))
        at += 1
        if at == chunk.array.length or part.cost >= cost:
            return at


cdef int check(ArrowArrayStream* stream, int code) except -1:
    if code == 0:
        return 0
    cdef const char* cause = stream.get_last_error(stream)
    raise OSError(code, "an unreadable Arrow column" if cause == NULL else cause.decode(errors="replace"))
