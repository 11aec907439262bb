# cython: wraparound=False, cdivision=True, auto_pickle=False
from .feature cimport Rules
from .sheet cimport Sheet


cdef Sheet loaded(Rules rules, list states, list factors)
