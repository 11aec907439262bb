cimport cython

from streamfeat._kernels.counts cimport Document, Vocabulary


@cython.final
cdef class MatrixColumns:
    cdef Vocabulary terms  # a term's id is its column; never changed, so threads share it


cdef MatrixColumns sorted_columns(Document terms)
cdef int place(Bags bags, columns) except -1
