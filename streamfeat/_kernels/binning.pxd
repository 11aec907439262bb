# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .histogram cimport Histogram
from .information cimport Information
from .labels cimport Labels


cdef int add_bins(Information information, Histogram newest, size_t most_buckets) except -1
cdef int add_buckets(Information information, Histogram newest) except -1
cdef int bin_target(Information information, Labels labels) except -1
