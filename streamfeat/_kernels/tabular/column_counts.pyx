"""The buckets of one whole column of numbers, counted in a hash table that fits the fastest cache."""

from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    ROOM = 512  # buckets; more than are wanted, so that joining them is rare
    SLOT_BITS = 13

cdef extern from *:
    const uint64_t EXPONENT "0x7FF0000000000000ULL"  # all of these bits are set in an infinity or a NaN
    const uint64_t NEGATIVE_ZERO "0x8000000000000000ULL"


cdef struct BucketIndex:  # buckets in order of arrival, named by a number's bits without the lowest `shift`
    uint16_t[1 << SLOT_BITS] slots  # places in `keys`; 0 is an empty slot
    uint64_t[ROOM + 1] keys  # the first is that of −0.0, which is counted as 0.0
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
    index.keys[0], index.end = NEGATIVE_ZERO, 1


cdef int coarsen_index(BucketIndex* index, double* counts, size_t n_labels, size_t most) noexcept:
    """Drop the fewest further bits that leave at most `most` buckets, and return how many."""
    cdef uint64_t[ROOM + 1] keys
    cdef size_t i, label, place, end = index.end
    cdef int low = 1, high = 63, middle
    if end - 1 <= most:
        return 0
    memcpy(keys, index.keys, sizeof(keys))
    while low < high:
        middle = low if low < 3 else (low + high) // 2  # after the first time, a bit or two will do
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
    const uint64_t* limits  # by label: of the hashes that a sample would keep


cdef struct ColumnCounts:
    double* weights  # by bucket and label
    uint32_t* sampled  # the rows whose hashes are within the limits; it has room for one more than all
    size_t n_sampled, n_missing


cdef inline void count_number(
    ColumnCounts* counts, Numbers column, size_t i, uint64_t bits, size_t place
) noexcept:
    cdef size_t label = column.labels[i]
    counts.weights[place * column.n_labels + label] += 1 if column.weights == NULL else column.weights[i]
    counts.sampled[counts.n_sampled] = i  # without a branch, which could not be predicted
    counts.n_sampled += hash_of_bits(bits) <= column.limits[label]


cdef inline size_t count_known(
    BucketIndex* index, ColumnCounts* counts, Numbers column, size_t i, int shift
) noexcept:
    """Count rows from the i-th on, up to the first that is not in its bucket's first slot.

    While the shift leaves the exponent whole, no bucket has NaN or infinity.
    """
    cdef ColumnCounts own = counts[0]  # a copy that the compiler can keep in registers
    cdef uint64_t bits
    cdef size_t place
    while i < column.size:
        memcpy(&bits, &column.numbers[i], 8)
        place = index.slots[bucket_home(bits >> shift)]
        if index.keys[place] != bits >> shift or bits == NEGATIVE_ZERO:
            break
        count_number(&own, column, i, bits, place)
        i += 1
    counts.n_sampled = own.n_sampled
    return i


cdef int count_column(
    BucketIndex* index, ColumnCounts* counts, Numbers column, int shift, size_t most
) except -1:
    """Add to `counts`, which begin as zeros, and give the shift, which is at least this one."""
    cdef uint64_t bits
    cdef double number
    cdef size_t i = 0
    clear_index(index)
    while i < column.size:
        number = column.numbers[i] + 0.0  # −0.0 becomes 0.0
        memcpy(&bits, &number, 8)
        if number != number:
            counts.n_missing += 1
        elif bits & EXPONENT == EXPONENT:
            raise ValueError("a number is infinite")
        else:
            count_number(counts, column, i, bits, enter_bucket(index, bits >> shift))
            if index.end > ROOM:
                shift += coarsen_index(index, counts.weights, column.n_labels, most)
        i = count_known(index, counts, column, i + 1, shift) if shift <= 52 else i + 1
    return shift + coarsen_index(index, counts.weights, column.n_labels, most)


cdef inline uint64_t bucket_at(const BucketIndex* index, size_t place, int shift) noexcept:
    return bucket_of(ordered(index.keys[place] << shift), shift)
