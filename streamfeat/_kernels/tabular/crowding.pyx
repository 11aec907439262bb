"""The buckets that are too wide for what they hold.

All buckets have one shift. Outliers, or clusters far apart, raise it until the bulk of the numbers lies in a
few buckets. Such a bucket is *crowded*: it holds a large share of all, or stands out as a spike.
"""

from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort

cdef double LARGE_SHARE = 1.0 / 4
cdef double SPIKE_SHARE = 1.0 / 64  # the least of a spike; a smaller one has too few sampled rows
cdef double SPIKE_HEIGHT = 8  # over the mean of the buckets two to either side, since a cluster may span two


cdef size_t find_crowded(
    const uint64_t* buckets, const double* masses, size_t size, int shift, double leniency, Range* found
) noexcept:
    """List the crowded ones among ascending buckets, joined at `shift`. `leniency` lowers every threshold."""
    cdef size_t start = 0, stop, n_found = 0
    cdef double mass
    cdef uint64_t key
    # Whole counts often fall exactly on a threshold, where rounding must not decide.
    cdef double total = sum_of(masses, size) * (1 - 1e-9) if shift else 0
    while start < size and total > 0:
        key, mass, stop = buckets[start] >> shift, masses[start], start + 1
        while stop < size and buckets[stop] >> shift == key:
            mass, stop = mass + masses[stop], stop + 1
        # The bucket of 0 holds nothing else that is worth telling apart.
        if mass * leniency >= SPIKE_SHARE * total and key != ZERO >> shift and (
            mass * leniency >= LARGE_SHARE * total
            or mass * leniency * (1 + 1e-9) >= SPIKE_HEIGHT * mass_around(buckets, masses, size, shift, start)
        ):
            found[n_found] = Range(key << shift, last_of(key << shift, shift))
            n_found += 1
        start = stop
    return n_found


cdef inline double mass_around(
    const uint64_t* buckets, const double* masses, size_t size, int shift, size_t place
) noexcept:
    cdef uint64_t key = buckets[place] >> shift
    cdef size_t i = place
    cdef double mass = 0
    while i and key - (buckets[i - 1] >> shift) <= 2:
        i -= 1
        mass += masses[i] if key - (buckets[i] >> shift) == 2 else 0
    i = place
    while i < size and (buckets[i] >> shift) - key <= 2:
        mass += masses[i] if (buckets[i] >> shift) - key == 2 else 0
        i += 1
    return mass / 2


cdef Py_ssize_t find_crowded_numbers(
    Query query, Histogram histogram, double leniency, Range** found
) except -1:
    cdef int shift = histogram.query_shift()
    if not shift or histogram.sample is None:
        return 0
    cdef Buckets buckets = buckets_of(query, histogram, True)
    cdef double* masses = masses_of(query, buckets, query.balanced)
    found[0] = <Range*>query.range_room.room(buckets.size, sizeof(Range))
    return find_crowded(buckets.positions, masses, buckets.size, shift, leniency, found[0])


cdef Py_ssize_t find_crowded_targets(Query query) except -1:
    """Under decay, the era of the heaviest bucket speaks for all."""
    cdef Labels labels = query.labels
    cdef size_t i, size = 0, heaviest = 0
    cdef Scratch place_room = Scratch()
    cdef Placed* placed = <Placed*>place_room.room(labels.end, sizeof(Placed))
    cdef uint64_t* buckets = <uint64_t*>query.middles.room(labels.end, sizeof(uint64_t))
    cdef double* masses = <double*>query.masses.room(labels.end, sizeof(double))
    query.crowded_targets = <Range*>query.crowded_room.room(labels.end, sizeof(Range))
    for i in range(labels.end):
        heaviest = i if labels.entries[i].weight.high > labels.entries[heaviest].weight.high else heaviest
    for i in range(labels.end):
        if labels.entries[i].rows and labels.entries[i].era == labels.entries[heaviest].era:
            placed[size] = Placed(labels.entries[i].key, i)
            size += 1
    qsort(placed, size, sizeof(Placed), by_middle)
    for i in range(size):
        buckets[i], masses[i] = placed[i].middle, labels.entries[placed[i].label].weight.high
    cdef int shift = least_shift(buckets, size, labels.entries[heaviest].shift, TARGET_BUCKETS) if size else 0
    return find_crowded(buckets, masses, size, shift, 1, query.crowded_targets)
