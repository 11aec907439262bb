cimport cython

from streamfeat._kernels.base cimport Flags, Item


@cython.final
cdef class Ties:
    cdef Scorer scorer
    cdef dict witnesses  # by signature, a list of (name, id) in order; all that are set aside come after it

    cdef Py_ssize_t thin(self, Item* items, size_t size, size_t room) except -1
    cdef bint lose(self, const Flags* flags, unsigned chosen) except -1
