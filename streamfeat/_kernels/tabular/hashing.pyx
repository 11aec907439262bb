"""Hashes that are the same in every process, so that what they decide can be saved and merged."""

from libc.stdint cimport int64_t, uint64_t

from streamfeat._kernels.stats cimport split_mix

from numbers import Number

import numpy as np

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL  # 2**64 over the golden ratio


cdef uint64_t stable_hash(value) except? 0:
    """Equal values have the same. Python's own hash differs between processes, except that of a number."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef unsigned char byte
    if isinstance(value, str):
        value = str.encode(value, "utf-8", "surrogatepass")
    if isinstance(value, bytes):
        for byte in <bytes>value:  # FNV-1a
            state = (state ^ byte) * 0x100000001B3ULL
    elif isinstance(value, tuple):
        for item in value:
            state = split_mix(state, stable_hash(item))
    elif isinstance(value, (int, float, np.bool_, Number)) or type(value).__repr__ is object.__repr__:
        state = <int64_t>hash(value)
    else:
        return stable_hash(repr(value))
    return split_mix(state, 0)
