cimport cython
from cpython.pythread cimport PyThread_type_lock


@cython.final
cdef class Guard:
    cdef unsigned long owner  # the thread that is inside; 0 for none, or HANDED on the way to a waiter
    cdef public bint reentrant  # whether the owner may enter again
    cdef size_t depth  # how many times it has done so
    cdef size_t waiting  # threads at the gate
    cdef PyThread_type_lock gate  # locked, except to let one waiter in; NULL until a thread has had to wait

    cdef int enter(self) except -1
    cdef void leave(self) noexcept
