"""What every window is made of: records by time, oldest first. O(log n) each, in whatever order they come.

A record is any struct whose first field is its time, as a double.
"""

from cpython.mem cimport PyMem_Free


cdef struct Heap:
    void** records  # no record is older than the one at (its place − 1) // 2
    size_t size, capacity  # in records


cdef inline double record_time(const void* record) noexcept:
    return (<const double*>record)[0]


cdef inline void free_heap(Heap* heap) noexcept:
    """The records are the owner's to free."""
    PyMem_Free(heap.records)


cdef inline int reserve_heap(Heap* heap, size_t extra) except -1:
    cdef size_t capacity
    if heap.size + extra > heap.capacity:
        capacity = roomier(heap.capacity, heap.size + extra)
        heap.records = <void**>resized(heap.records, capacity, sizeof(void*))
        heap.capacity = capacity
    return 0


cdef inline void push(Heap* heap, void* record) noexcept:
    cdef size_t at = heap.size
    heap.size += 1
    while at and record_time(record) < record_time(heap.records[(at - 1) // 2]):
        heap.records[at] = heap.records[(at - 1) // 2]
        at = (at - 1) // 2
    heap.records[at] = record


cdef inline bint is_due(const Heap* heap, double cutoff) noexcept:
    """Whether the oldest record is of `cutoff` or before."""
    return heap.size != 0 and record_time(heap.records[0]) <= cutoff


cdef inline void* pop(Heap* heap) noexcept:
    heap.size -= 1
    cdef void* oldest = heap.records[0]
    cdef void* last = heap.records[heap.size]
    cdef size_t at = 0, child = 1
    while child < heap.size:
        if child + 1 < heap.size and record_time(heap.records[child + 1]) < record_time(heap.records[child]):
            child += 1
        if record_time(last) <= record_time(heap.records[child]):
            break
        heap.records[at] = heap.records[child]
        at, child = child, 2 * child + 1
    heap.records[at] = last
    return oldest
