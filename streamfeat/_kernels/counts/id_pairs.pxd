cimport cython
from libc.stdint cimport uint32_t


cdef struct Pair:
    uint32_t left, right  # ids in the owner's other tables, or plain numbers


@cython.final
@cython.no_gc_clear
cdef class Pairs(Counts):
    cdef Pair* keys  # by id; valid where `held`
    cdef bint unordered  # whether (a, b) is (b, a); a key then has left <= right

    cdef uint32_t find(self, uint32_t left, uint32_t right) noexcept
    cdef double count_of(self, uint32_t left, uint32_t right) noexcept
    cdef int intern(
        self, const uint32_t* left, const uint32_t* right, size_t step, size_t size, uint32_t* ids
    ) except -1 nogil
    cdef int chain_both_sides(self) except -1
