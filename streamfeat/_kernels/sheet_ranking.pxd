# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
from .information cimport Information
from .sheet cimport Sheet


cdef list top(Sheet sheet, Information information, size_t k, entry)
