"""Allocation through Python's allocator, with failure as MemoryError."""

from cpython.mem cimport PyMem_Calloc, PyMem_RawRealloc, PyMem_Realloc
from libc.stdint cimport uint32_t

cdef extern from *:
    """
    #include <stdint.h>
    #ifdef __GNUC__
    /* Without the empty statement, gcc drops the calls to a function that only prefetches. */
    #define streamfeat_prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    #else
    #define streamfeat_prefetch(address) ((void) 0)
    #endif
    """
    const uint32_t NONE "UINT32_MAX"
    void prefetch "streamfeat_prefetch"(const void* address) nogil


cdef inline void fetch_object(const void* start, size_t size) noexcept:
    cdef size_t line
    for line in range((size + 63) // 64):
        prefetch(<void*>(<size_t>start + 64 * line))


cdef inline void* resized(void* block, size_t count, size_t size) except NULL:
    """Like realloc; on failure the old block stays valid."""
    if count > (<size_t>-1) // 2 // size:
        raise MemoryError
    block = PyMem_Realloc(block, count * size)
    if block == NULL:
        raise MemoryError
    return block


cdef inline void* raw_resized(void* block, size_t count, size_t size) except NULL nogil:
    """`resized` for threads without the GIL. Such a block is freed by `PyMem_RawFree`."""
    block = PyMem_RawRealloc(block, count * size) if count <= (<size_t>-1) // 2 // size else NULL
    return block if block != NULL else out_of_memory()


cdef inline void* out_of_memory() except NULL nogil:
    with gil:
        raise MemoryError


cdef inline void* zeroed(size_t count, size_t size) except NULL:
    cdef void* block = PyMem_Calloc(count, size)
    if block == NULL:
        raise MemoryError
    return block


cdef inline size_t roomier(size_t capacity, size_t needed) noexcept nogil:
    """The next capacity: geometric, so that growth is amortised O(1)."""
    return max(needed, capacity + (capacity >> 1) + 8)
