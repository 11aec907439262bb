"""An array of ids that grows and shrinks at any place."""

from libc.stdint cimport uint32_t
from libc.string cimport memmove

from streamfeat._kernels.base cimport resized, roomier


cdef struct IdArray:
    uint32_t* ids  # owned; NULL until the first insertion
    size_t size, capacity  # in use, and allocated


cdef inline int insert(IdArray* line, size_t at, uint32_t id) except -1:
    if line.size == line.capacity:
        line.ids = <uint32_t*>resized(line.ids, roomier(line.size, 0), sizeof(uint32_t))
        line.capacity = roomier(line.size, 0)
    memmove(line.ids + at + 1, line.ids + at, (line.size - at) * sizeof(uint32_t))
    line.ids[at] = id
    line.size += 1
    return 0


cdef inline void delete(IdArray* line, size_t at) noexcept:
    line.size -= 1
    memmove(line.ids + at, line.ids + at + 1, (line.size - at) * sizeof(uint32_t))
