cimport cython
from libc.stdint cimport int64_t


cdef struct ArrowArray:  # as the specification has it
    int64_t length, null_count  # in rows; the count is −1 if it is not known
    int64_t offset  # of the first row, in every buffer
    int64_t n_buffers, n_children
    const void** buffers  # a bit a row, unset if it is missing; values, offsets or views; then any text
    void* children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept  # NULL once released, and at the end of a stream
    void* private_data


@cython.final
cdef class Chunk:
    cdef object owner  # keeps the array's memory
    cdef const ArrowArray* array
    cdef readonly str format  # the specification's format string; empty for an extension type
    cdef readonly Py_ssize_t length, offset, n_buffers  # the array's
    cdef readonly bint has_nulls
    cdef readonly Chunk dictionary  # what its items are indices into, or None
