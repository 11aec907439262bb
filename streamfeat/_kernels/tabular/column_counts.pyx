"""The buckets of one whole column of numbers, counted in a hash table that fits the fastest cache."""

from libc.stdint cimport UINT64_MAX, int32_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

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


cdef int count_column(BucketIndex* index, double* counts, Numbers column, size_t most, size_t* n_rows) except -1:
    """Fill `counts`, which are zeros by bucket and label, count the rows that are not NaN, and give the shift."""
    cdef uint64_t bits
    cdef double number
    cdef int shift = 0
    clear_index(index)
    n_rows[0] = column.size
    cdef size_t i = count_known(index, counts, column, 0, shift)
    while i < column.size:
        number = column.numbers[i] + 0.0
        memcpy(&bits, &number, 8)
        if number != number:
            n_rows[0] -= 1
        elif bits & EXPONENT == EXPONENT:
            raise ValueError("a number is infinite")
        else:
            count_number(counts, column, i, enter_bucket(index, bits >> shift))
            if index.end > ROOM:
                shift += coarsen_index(index, counts, column.n_labels, most)
        i = count_known(index, counts, column, i + 1, shift)
    return shift + coarsen_index(index, counts, column.n_labels, most)


cdef inline uint64_t bucket_at(const BucketIndex* index, size_t place, int shift) noexcept:
    return bucket_of(ordered(index.keys[place] << shift), shift)
