"""A column's memory through Arrow's C stream interface, which polars and pyarrow both offer.

https://arrow.apache.org/docs/format/CStreamInterface.html
"""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef struct ArrowSchema:  # this and the next are as the specification has them
    const char* format
    const char* name
    const char* metadata
    int64_t flags, n_children
    void* children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept
    void* private_data


cdef struct ArrowArrayStream:  # hands out a column's chunks in turn
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept  # both return 0 or an errno
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept
    const char* (*get_last_error)(ArrowArrayStream*) noexcept
    void (*release)(ArrowArrayStream*) noexcept  # the capsule calls it
    void* private_data


@cython.final
cdef class Owner:
    """Keeps an array's memory until nothing looks at it."""

    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


@cython.final
cdef class Buffer:
    cdef object owner
    cdef const void* data
    cdef Py_ssize_t size  # in bytes

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, <void*>self.data, self.size, True, flags)


@cython.final
cdef class Chunk:
    def buffer(self, Py_ssize_t index, Py_ssize_t size):
        """A buffer's first `size` bytes. The interface gives no sizes: they follow from the format."""
        if not 0 <= index < self.n_buffers or size < 0 or (size and self.array.buffers[index] == NULL):
            raise ValueError(f"an Arrow array of format {self.format!r} lacks buffer {index}")
        cdef Buffer buffer = Buffer()
        buffer.owner, buffer.data, buffer.size = self.owner, self.array.buffers[index], size
        return buffer if size else b""


cdef Chunk chunk_of(Owner owner, const ArrowArray* array, const ArrowSchema* schema):
    cdef Chunk chunk = Chunk()
    chunk.owner, chunk.array = owner, array
    chunk.format = "" if is_extension(schema.metadata) else schema.format.decode()
    chunk.length, chunk.offset, chunk.n_buffers = array.length, array.offset, array.n_buffers
    chunk.has_nulls = array.null_count != 0 and array.n_buffers and array.buffers[0] != NULL
    if schema.dictionary != NULL and array.dictionary != NULL:
        chunk.dictionary = chunk_of(owner, array.dictionary, schema.dictionary)
    return chunk


cdef bint is_extension(const char* metadata) except -1:
    """Metadata is a count of pairs, and then each key and value behind its length, all as int32."""
    cdef int i, size, n_pairs = 0
    if metadata != NULL:
        memcpy(&n_pairs, metadata, 4)
        metadata += 4
    for i in range(2 * n_pairs):
        memcpy(&size, metadata, 4)
        if i % 2 == 0 and metadata[4 : 4 + size] == b"ARROW:extension:name":
            return True
        metadata += 4 + size
    return False


cdef int check(ArrowArrayStream* stream, int code) except -1:
    if code == 0:
        return 0
    cdef const char* cause = stream.get_last_error(stream)
    raise OSError(code, "an Arrow column cannot be read" if cause == NULL else cause.decode(errors="replace"))


def chunks(column):
    """The chunks of an object that has `__arrow_c_stream__`. No data is copied."""
    capsule = column.__arrow_c_stream__()
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
    cdef ArrowSchema schema
    cdef Owner owner
    cdef list found = []
    check(stream, stream.get_schema(stream, &schema))
    try:
        while True:
            owner = Owner()
            check(stream, stream.get_next(stream, &owner.array))
            if owner.array.release == NULL:
                return found
            found.append(chunk_of(owner, &owner.array, &schema))
    finally:
        schema.release(&schema)
