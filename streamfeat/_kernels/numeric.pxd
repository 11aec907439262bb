# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython

from .feature cimport Feature
from .histogram cimport Histogram
from .samples cimport Samples
from .tallies cimport Line


@cython.final
cdef class Numeric(Feature):
    cdef Histogram newest  # the first of a chain, with one for each era; None if bins play no part
    cdef Samples samples  # None unless it is scored by neighbours
    cdef Line present  # the labels of its rows, for as long as it has samples

    cdef Histogram claimed  # the histogram of the row that is being learned

    cdef Histogram histogram(self, double era)
    cdef void drop_samples(self) noexcept
