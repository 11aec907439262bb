"""Memory that a query works in, and keeps for the next one."""

cimport cython
from cpython.mem cimport PyMem_Free

from streamfeat._kernels.base cimport resized, roomier


@cython.final
@cython.no_gc
cdef class Scratch:
    cdef void* data
    cdef size_t capacity  # in items, which always have the same size

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline void* room(self, size_t count, size_t size) except NULL:
        """For `count` items. It may move, and keeps what it held."""
        if count >= self.capacity:
            self.data = resized(self.data, roomier(self.capacity, count + 1), size)
            self.capacity = roomier(self.capacity, count + 1)
        return self.data
