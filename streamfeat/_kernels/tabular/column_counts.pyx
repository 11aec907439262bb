"""The counts of one whole column, which a batch adds to a table in one step."""

from libc.stdint cimport UINT64_MAX, int32_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from streamfeat._kernels.base cimport accumulate

import numpy as np

cdef enum:
    ROOM = 512  # buckets; more than are wanted, so that joining them is rare
    SLOT_BITS = 12

cdef extern from *:
    const uint64_t EXPONENT "0x7FF0000000000000ULL"  # all of these bits are set in an infinity or a NaN


cdef struct BucketIndex:  # buckets in order of arrival, named by a number's bits without the lowest `shift`
    uint16_t[1 << SLOT_BITS] slots  # places in `keys`; 0 is an empty slot
    uint64_t[ROOM + 1] keys  # the first is one that no number has
    size_t end  # the first unused place in `keys`


cdef inline size_t bucket_home(uint64_t key) noexcept:
    return key * 0x9E3779B97F4A7C15ULL >> 64 - SLOT_BITS


cdef inline size_t enter_bucket(BucketIndex* index, uint64_t key) noexcept:
    """A new key is entered; the caller sees to room."""
    cdef size_t at = bucket_home(key)
    while index.keys[index.slots[at]] != key:
        if index.slots[at]:
            at = (at + 1) & ((1 << SLOT_BITS) - 1)
        else:
            index.slots[at], index.keys[index.end] = index.end, key
            index.end += 1
    return index.slots[at]


cdef void clear_index(BucketIndex* index) noexcept:
    memset(index.slots, 0, sizeof(index.slots))
    index.keys[0], index.end = UINT64_MAX, 1


cdef int coarsen_index(BucketIndex* index, double* counts, size_t n_labels, size_t most) noexcept:
    """Drop the fewest further bits that leave at most `most` buckets, and return how many."""
    cdef uint64_t[ROOM + 1] keys
    cdef size_t i, label, place, end = index.end
    cdef int low = 0, high = 63, middle
    if end - 1 <= most:
        return 0
    memcpy(keys, index.keys, sizeof(keys))
    while low < high:
        middle = (low + high) // 2
        clear_index(index)
        for i in range(1, end):
            enter_bucket(index, keys[i] >> middle)
        if index.end - 1 > most:
            low = middle + 1
        else:
            high = middle
    clear_index(index)
    for i in range(1, end):
        place = enter_bucket(index, keys[i] >> low)
        for label in range(n_labels if place != i else 0):
            counts[place * n_labels + label] += counts[i * n_labels + label]
            counts[i * n_labels + label] = 0
    return low


cdef struct Numbers:
    const double* numbers  # one a row
    const int32_t* labels  # each under `n_labels`
    const double* weights  # NULL for all ones
    size_t size, n_labels  # in rows, and in distinct labels


cdef inline void count_number(double* counts, Numbers column, size_t i, size_t place) noexcept:
    counts[place * column.n_labels + column.labels[i]] += 1 if column.weights == NULL else column.weights[i]


cdef inline size_t count_known(BucketIndex* index, double* counts, Numbers column, size_t i, int shift) noexcept:
    """Count rows from the i-th on, up to the first that is not finite or not in its bucket's first slot."""
    cdef uint64_t bits
    cdef double number
    cdef size_t place
    while i < column.size:
        number = column.numbers[i] + 0.0  # −0.0 becomes 0.0
        memcpy(&bits, &number, 8)
        place = index.slots[bucket_home(bits >> shift)]
        if index.keys[place] != bits >> shift or bits << 1 >= EXPONENT << 1:
            break
        count_number(counts, column, i, place)
        i += 1
    return i


def histogram(
    const double[::1] numbers not None,
    const int32_t[::1] labels not None,
    const double[::1] weights,
    size_t n_labels,
    size_t most,
):
    """The shift, the buckets in any order, their weights by label, and how many numbers are not NaN.

    Without `weights` each row weighs 1.
    """
    cdef BucketIndex index
    cdef size_t i, size = len(numbers), n_missing = 0
    cdef uint64_t bits
    cdef double number
    cdef int shift = 0
    if len(labels) != size or (weights is not None and len(weights) != size) or not 2 <= most < ROOM:
        raise ValueError("the columns differ in length, or the buckets are too many")
    cdef double[:, ::1] matrix = np.zeros((ROOM + 1, n_labels))
    if np.asarray(labels).view(np.uint32).max(initial=0) >= n_labels:
        raise ValueError("a label is out of range")
    cdef double* counts = &matrix[0, 0]
    cdef Numbers column
    column.numbers, column.labels, column.weights = &numbers[0], &labels[0], NULL
    column.size, column.n_labels = size, n_labels
    if weights is not None:
        column.weights = &weights[0]
    clear_index(&index)
    i = count_known(&index, counts, column, 0, shift)
    while i < size:
        number = numbers[i] + 0.0
        memcpy(&bits, &number, 8)
        if number != number:
            n_missing += 1
        elif bits & EXPONENT == EXPONENT:
            raise ValueError("a number is infinite")
        else:
            count_number(counts, column, i, enter_bucket(&index, bits >> shift))
            if index.end > ROOM:
                shift += coarsen_index(&index, counts, n_labels, most)
        i = count_known(&index, counts, column, i + 1, shift)
    shift += coarsen_index(&index, counts, n_labels, most)
    firsts = np.empty(index.end - 1, np.uint64)
    cdef uint64_t[::1] buckets = firsts
    for i in range(buckets.shape[0]):
        bits = index.keys[i + 1] << shift
        buckets[i] = bucket_of(ordered(bits), shift)
    return shift, firsts, matrix.base[1 : index.end], size - n_missing


def positions(const double[::1] numbers not None):
    cdef uint64_t[::1] found = np.empty(len(numbers), np.uint64)
    cdef Py_ssize_t i
    for i in range(numbers.shape[0]):
        found[i] = position_of(numbers[i])
    return np.asarray(found)


def cells(
    const int32_t[::1] codes not None,
    const int32_t[::1] labels not None,
    const double[::1] weights,
    size_t n_codes,
    size_t n_labels,
):
    """By code and label: the rows, their weight, and what rounding left out of it. −1 is no code."""
    cdef Py_ssize_t i, size = len(codes)
    if len(labels) != size or (weights is not None and len(weights) != size):
        raise ValueError("the columns differ in length")
    cdef Py_ssize_t[:, ::1] rows = np.zeros((n_codes, n_labels), np.intp)
    cdef double[:, ::1] sums = np.zeros((n_codes, n_labels)), lows = np.zeros((n_codes, n_labels))
    cdef bint is_weighted = weights is not None
    for i in range(size):
        if <size_t>codes[i] < n_codes and <size_t>labels[i] < n_labels:
            rows[codes[i], labels[i]] += 1
            if is_weighted:
                accumulate(&sums[codes[i], labels[i]], &lows[codes[i], labels[i]], weights[i])
    return rows.base, sums.base if is_weighted else rows.base.astype(float), lows.base
