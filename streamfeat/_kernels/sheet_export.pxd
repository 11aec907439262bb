# cython: wraparound=False, cdivision=True, auto_pickle=False
from .sheet cimport Sheet


cdef dict export(Sheet sheet)
