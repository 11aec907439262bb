# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .feature cimport Feature
from .tallies cimport Line


@cython.final
cdef class Counted(Feature):
    cdef dict ids  # by value
    cdef list values  # by id
    cdef Line* lines  # by id; an empty one is of a value that is not held, whose id stays taken
    cdef size_t end, capacity  # ids taken, and allocated
    cdef size_t size  # values held
    cdef uint64_t seen  # rows ever, with those that it has forgotten

    cdef bint declared  # whether the user has said that it is no identifier
    cdef bint dropped  # whether it had too many values, and is no longer counted
    cdef bint reported  # whether the user has been warned of it

    cdef Py_ssize_t intern(self, value) except -1
    cdef bint would_be_identifier(self, size_t id) noexcept
    cdef int drop(self) except -1
