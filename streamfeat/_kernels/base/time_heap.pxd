"""What every window is made of: records by time, oldest first. O(log n) each, in whatever order they come.

A record is any struct whose first field is its time, as a double. A sorted array is a heap too, so while
records come in order, or nearly so, the heap stays sorted and works as a queue, in O(1).
"""

from cpython.mem cimport PyMem_Free
from libc.string cimport memmove

cdef enum:
    NEARLY = 64  # how many newer records one may overtake in a sorted heap


cdef struct Heap:
    void** records  # no record is older than the one at (its place − 1) // 2
    size_t size, capacity  # in records
    size_t n_before  # the places of the allocation that lie before `records`, which a queue has left behind
    bint is_unsorted


cdef inline double record_time(const void* record) noexcept:
    return (<const double*>record)[0]


cdef inline void free_heap(Heap* heap) noexcept:
    """The records are the owner's to free."""
    PyMem_Free(heap.records - heap.n_before)


cdef inline int reserve_heap(Heap* heap, size_t extra) except -1:
    cdef size_t capacity, needed = heap.size + extra
    if heap.n_before + needed <= heap.capacity:
        return 0
    if heap.n_before:
        memmove(heap.records - heap.n_before, heap.records, heap.size * sizeof(void*))
        heap.records, heap.n_before = heap.records - heap.n_before, 0
    if needed + needed // 4 > heap.capacity:  # with room to spare, so that a queue seldom moves
        capacity = roomier(heap.capacity, needed + needed // 4)
        heap.records = <void**>resized(heap.records, capacity, sizeof(void*))
        heap.capacity = capacity
    return 0


cdef inline void push(Heap* heap, void* record) noexcept:
    cdef size_t before, at = heap.size
    if at == 0:
        heap.is_unsorted = False
    elif at > NEARLY and record_time(record) < record_time(heap.records[at - 1]):
        heap.is_unsorted |= record_time(record) < record_time(heap.records[at - NEARLY])
    heap.size += 1
    while at:
        before = (at - 1) // 2 if heap.is_unsorted else at - 1
        if record_time(record) >= record_time(heap.records[before]):
            break
        heap.records[at], at = heap.records[before], before
    heap.records[at] = record


cdef inline bint is_due(const Heap* heap, double cutoff) noexcept:
    """Whether the oldest record is of `cutoff` or before."""
    return heap.size != 0 and record_time(heap.records[0]) <= cutoff


cdef inline void* pop(Heap* heap) noexcept:
    heap.size -= 1
    cdef void* oldest = heap.records[0]
    if not heap.is_unsorted:
        heap.records, heap.n_before = heap.records + 1, heap.n_before + 1
        return oldest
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
