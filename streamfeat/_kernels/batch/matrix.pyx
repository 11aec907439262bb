"""Bags whose terms have places, as the rows of a CSR matrix or as dicts."""

from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport NONE, raw_resized, roomy_dict

import numpy as np


cdef struct Nonzero:
    uint32_t row, entry  # positions in the bags


def keep_counts(Bags bags not None, columns):
    """The transform that only chooses terms: those among `columns`, or with `None` all."""
    place(bags, columns)


def number_terms(Bags bags not None, dict columns not None):
    """Place each kept term at its value in `columns`, where a new one gets the next number."""
    cdef size_t i
    check_placed(bags)
    for i in range(bags.terms.size):
        if bags.places[i] != NONE:
            bags.places[i] = columns.setdefault(bags.name(i), len(columns))


def as_dicts(Bags bags not None, bint whole):
    """A dict of the kept terms for each row; with `whole`, their values are ints."""
    cdef list names = [None] * bags.terms.size, results = []
    cdef dict result
    cdef double count
    cdef size_t i, row, n_kept
    check_placed(bags)
    for i in range(bags.terms.size):
        if bags.places[i] != NONE:
            names[i] = bags.name(i)
    for row in range(bags.size):
        n_kept = 0
        for i in range(bags.starts[row], bags.starts[row + 1]):
            n_kept += bags.places[bags.entries.ids[i]] != NONE
        result = roomy_dict(n_kept)
        for i in range(bags.starts[row], bags.starts[row + 1]):
            if bags.places[bags.entries.ids[i]] != NONE:
                count = bags.entries.counts[i]
                result[names[bags.entries.ids[i]]] = <object><size_t>count if whole else <object>count
        results.append(result)
    return results


def as_rows(Bags bags not None):
    """The values that are kept and not zero, their columns in rising order, and how many each row has."""
    check_placed(bags)
    cdef size_t i, row, n_kept = 0, n_terms = bags.terms.size, n_cells = 0
    cdef bytearray sorted_terms = bytearray(n_terms * sizeof(uint64_t))
    cdef uint64_t* terms = <uint64_t*><char*>sorted_terms
    for i in range(n_terms):
        terms[n_kept] = <uint64_t>bags.places[i] << 32 | i
        n_kept += bags.places[i] != NONE
    np.frombuffer(sorted_terms, np.uint64)[:n_kept].sort()
    sizes = np.zeros(bags.size, np.int32)
    cdef int32_t* row_sizes = <int32_t*>address(sizes)
    cdef uint32_t* ends = <uint32_t*>raw_resized(NULL, n_terms + bags.size + 1, sizeof(uint32_t))
    try:
        with nogil:
            memset(ends, 0, n_terms * sizeof(uint32_t))
            for row in range(bags.size):
                for i in range(bags.starts[row], bags.starts[row + 1]):
                    if is_stored(bags, i):
                        ends[bags.entries.ids[i]] += 1
                        row_sizes[row] += 1
                ends[n_terms + row] = n_cells
                n_cells += row_sizes[row]
        values, columns = np.empty(n_cells), np.empty(n_cells, np.int32)
        transpose_twice(
            bags, terms, n_kept, ends, n_cells, <double*>address(values), <int32_t*>address(columns)
        )
    finally:
        PyMem_RawFree(ends)
    return values, columns, sizes


cdef int transpose_twice(
    Bags bags, const uint64_t* terms, size_t n_kept, uint32_t* ends, size_t n_cells, double* values,
    int32_t* columns,
) except -1:
    """Deal the entries out by column and then by row, which sorts every row in linear time.

    `ends` holds each term's number of entries, and behind those where each row starts.
    """
    cdef Nonzero* cells = <Nonzero*>raw_resized(NULL, n_cells + 1, sizeof(Nonzero))
    cdef uint32_t* row_ends = ends + bags.terms.size
    cdef uint32_t total = 0, term, at
    cdef size_t i, row
    with nogil:
        for i in range(n_kept):
            term = <uint32_t>terms[i]
            ends[term], total = total, total + ends[term]
        for row in range(bags.size):
            for i in range(bags.starts[row], bags.starts[row + 1]):
                if is_stored(bags, i):
                    cells[ends[bags.entries.ids[i]]] = Nonzero(row, i)
                    ends[bags.entries.ids[i]] += 1
        for i in range(n_cells):
            at = row_ends[cells[i].row]
            row_ends[cells[i].row] = at + 1
            values[at] = bags.entries.counts[cells[i].entry]
            columns[at] = bags.places[bags.entries.ids[cells[i].entry]]
    PyMem_RawFree(cells)
    return 0


cdef inline bint is_stored(Bags bags, size_t entry) noexcept nogil:
    return bags.places[bags.entries.ids[entry]] != NONE and bags.entries.counts[entry] != 0


cdef size_t address(array) except? 0:
    return array.__array_interface__["data"][0]


cdef int check_placed(Bags bags) except -1:
    if bags.places == NULL:
        raise ValueError("the terms have no places yet")
    return 0
