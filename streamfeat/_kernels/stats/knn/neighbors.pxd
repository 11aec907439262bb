cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport Sum


cdef struct Ball:
    Point centre  # the point whose ball this is
    uint32_t edge  # the ball of the k-th neighbour, NONE until measured; in a free ball, the next free one
    uint32_t m  # the points strictly inside, its own included; 0 until measured


cdef struct Group:
    uint32_t label  # no two groups have the same
    IdArray members  # the label's balls, in the order of their centres; never empty


cdef struct Labelled:
    Point point  # first, so that the whole can be sorted as a point
    uint32_t label  # any number but NONE


@cython.final
cdef class Neighborhoods:
    cdef size_t k  # at least 1
    cdef Ball* balls  # by id
    cdef size_t n_balls, ball_capacity  # ever used, and allocated
    cdef uint32_t free  # the first free ball, or NONE
    cdef Group* groups  # by label
    cdef size_t n_groups, group_capacity  # in use, and allocated
    cdef IdArray everyone  # all balls in order, but for a label's only one: that has no neighbour
    cdef Sum total  # of ψ(m) over `everyone`; exact, since each is a multiple of 2**-52

    cdef int fill(self, Labelled* points, size_t size) except -1
    cdef int add(self, Labelled point) except -1
    cdef void remove(self, Labelled point) noexcept
    cdef double estimate(self) noexcept
