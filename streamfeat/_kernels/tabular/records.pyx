"""A table's snapshot as a few long arrays of records, which docs/internals/tables.md describes.

Records follow each other in the order of their owners, and an owner says how many it has. So a snapshot costs
no Python object for each feature.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.stdint cimport uint32_t, uint64_t

import numpy as np

cpdef enum:  # a feature's kind
    NUMERIC = 0
    COUNTED = 1
    HASHED = 2


cdef struct FeatureRecord:
    uint64_t n_rows
    uint64_t n_seen  # by its reservoir, if it has one
    uint32_t kind, n_grids, n_values, n_samples


cdef struct GridRecord:  # a histogram, a category's lines, or the one line of a feature with a reservoir
    double era
    uint32_t shift, n_lines, n_levels, n_observations


cdef struct LineRecord:
    uint64_t key  # a bucket; or the place of a value among its feature's
    uint64_t n_cells


cdef struct LevelRecord:
    uint32_t stratum, level


cdef struct SampleRecord:  # of a reservoir
    uint64_t serial
    double value
    uint64_t label


cdef struct EntryRecord:
    uint64_t content  # the bits of a number, or the place of a value among its feature's
    uint64_t row


cdef object layout(str fields, size_t size):
    """The numpy type of a struct, given as name:type pairs."""
    cdef list pairs = []
    for field in fields.split():
        pairs.append(tuple(field.split(":")))
    if np.dtype(pairs).itemsize != size:
        raise ImportError(f"the compiler has padded the struct of {fields}")
    return np.dtype(pairs)


RECORDS = {
    "labels": layout(
        "weight:f8 weight_low:f8 count:f8 count_low:f8 first:f8 first_low:f8 second:f8 second_low:f8 "
        "fractional:f8 fractional_low:f8 n_rows:i8 bucket:i8 era:f8 shift:i8",
        sizeof(Label),
    ),
    "features": layout(
        "n_rows:i8 n_seen:i8 kind:u4 n_grids:u4 n_values:u4 n_samples:u4", sizeof(FeatureRecord)
    ),
    "grids": layout("era:f8 shift:u4 n_lines:u4 n_levels:u4 n_observations:u4", sizeof(GridRecord)),
    "lines": layout("key:i8 n_cells:i8", sizeof(LineRecord)),
    "cells": layout("weight:f8 low:f8 square:f8 label:u4 n_rows:u4", sizeof(Cell)),
    "levels": layout("stratum:u4 level:u4", sizeof(LevelRecord)),
    "observations": layout("position:i8 label:i8 weight:f8", sizeof(Observation)),
    "mentions": layout("n_rows:i8", sizeof(uint64_t)),
    "samples": layout("serial:i8 value:f8 label:i8", sizeof(SampleRecord)),
    "rows": layout("time:f8 weight:f8 target:f8 label:u4 size:u4", sizeof(Row)),
    "entries": layout("content:i8 row:i8", sizeof(EntryRecord)),
}


@cython.final
cdef class RecordWriter:
    cdef object dtype
    cdef bytearray data
    cdef size_t width, size  # in bytes

    def __cinit__(self, str name):
        self.dtype, self.data, self.width = RECORDS[name], bytearray(), RECORDS[name].itemsize

    cdef inline void* append(self, size_t count) except NULL:
        """Room for so many more, which is valid until the next call."""
        self.size += count * self.width
        if self.size >= <size_t>len(self.data):
            PyByteArray_Resize(self.data, self.size + self.size // 8 + 256)
        return PyByteArray_AS_STRING(self.data) + self.size - count * self.width

    cdef object finish(self):
        return np.frombuffer(self.data, self.dtype, self.size // self.width)


@cython.final
cdef class RecordReader:
    cdef str name
    cdef object array
    cdef const unsigned char[::1] data
    cdef size_t width  # of a record, in bytes
    cdef size_t size, taken  # in records

    def __cinit__(self, dict state not None, str name):
        self.name, self.width = name, RECORDS[name].itemsize
        self.array = np.require(state[name], RECORDS[name], "CA").reshape(-1)
        self.data, self.size = self.array.view(np.uint8), len(self.array)

    cdef inline size_t n_left(self) noexcept:
        return self.size - self.taken

    cdef inline const void* peek(self, size_t count) except? NULL:
        if count > self.n_left():
            raise ValueError(f"there are too few {self.name}")
        return &self.data[0] + self.taken * self.width

    cdef inline const void* take(self, size_t count) except? NULL:
        cdef const void* records = self.peek(count)
        self.taken += count
        return records
