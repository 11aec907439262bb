cimport cython

from streamfeat._kernels.base cimport Flags, Item, Namer


@cython.final
cdef class Ties:
    cdef Scorer scorer
    cdef bint ahead  # whether it sets the first names ahead, in place of the last ones aside
    cdef dict witnesses  # by signature, a list of (name, id) that ends with the nearest to those set apart

    cdef Py_ssize_t thin(self, Item* items, size_t size, size_t room, Namer namer) except -1
    cdef bint hold(self, const Flags* flags, unsigned chosen) except -1
