from libc.stdint cimport uint32_t


cdef struct Item:
    double score  # raw; −inf leaves the item out
    uint32_t tie  # orders equal scores in `select`
    uint32_t id  # what a Namer turns into a feature


cdef class Namer:
    cdef object feature(self, uint32_t id)
    cdef str sort_key(self, uint32_t id)
    cdef bint precedes(self, uint32_t a, uint32_t b) except -1


cpdef str by_name(key)
cdef void select(Item* items, size_t size, size_t k) noexcept
cdef void sort(Item* items, size_t size) noexcept
cdef size_t drop_unscored(Item* items, size_t size) noexcept
cdef int order_by_name(Item* items, size_t size, size_t start, size_t end, Namer namer) except -1
cdef Py_ssize_t best(Item* items, size_t size, size_t k, double unit, Namer namer, bint ordered=*) except -1
cdef list entries(const Item* items, size_t size, double unit, Namer namer, entry)
