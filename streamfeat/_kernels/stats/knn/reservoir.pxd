cimport cython
from libc.stdint cimport uint32_t, uint64_t


cdef struct Sample:
    double value  # finite
    uint64_t serial  # how many samples were offered before it
    uint32_t label  # NONE marks the hole that a removed sample leaves


cdef struct SampleChange:
    Labelled point  # the sample as the index knows it
    bint added  # or else removed


@cython.final
cdef class Reservoir:
    cdef size_t k  # how many neighbours a sample looks at
    cdef uint64_t capacity  # of the reservoir; 0 to hold each sample until it is removed
    cdef uint64_t jitter_seed, slot_seed  # two streams of draws, both indexed by serial number

    cdef readonly uint64_t seen  # the samples ever offered, and so the next serial number
    cdef readonly size_t size  # the samples held
    cdef Sample* slots  # a reservoir's; otherwise by serial number, with holes
    cdef size_t n_slots, room  # in use, and allocated
    cdef uint32_t displaced  # the label that the last `add` let go, its own if it was not taken; or NONE

    cdef Neighborhoods index  # None until an estimate is asked for
    cdef SampleChange* changes  # what the index has yet to see
    cdef size_t n_changes, most_changes  # past the most they are not kept, and the index is built anew
    cdef double known  # the index's estimate

    cdef int reserve(self, size_t more) except -1
    cdef uint64_t add(self, double value, uint32_t label) noexcept nogil
    cdef void remove(self, uint64_t serial) noexcept nogil
    cdef Sample* find(self, uint64_t serial) noexcept nogil
    cpdef double estimate(self) except -1


cdef inline uint64_t split_mix(uint64_t seed, uint64_t n) noexcept nogil:
    """The n-th output of SplitMix64. No two are equal, and there is no generator state to save."""
    cdef uint64_t z = seed + (n + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL
    return z ^ z >> 31
