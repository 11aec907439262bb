# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from libc.stdint cimport uint32_t


cdef struct Item:
    double score
    uint32_t tie  # orders equal scores in `select`
    uint32_t id


cdef class Namer:
    cdef object feature(self, uint32_t id)
    cdef str sort_key(self, uint32_t id)


cpdef str by_name(key)
cdef void select(Item* items, size_t size, size_t k) noexcept
cdef size_t drop_unscored(Item* items, size_t size) noexcept
cdef Py_ssize_t best(Item* items, size_t size, size_t k, double unit, Namer namer) except -1
cdef list entries(const Item* items, size_t size, double unit, Namer namer, entry)
