# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython


@cython.final
cdef class Guard:
    cdef unsigned long owner
    cdef size_t waiting

    cdef int enter(self) except -1
    cdef void leave(self) noexcept
