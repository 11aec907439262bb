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
    """List the crowded ones among ascending buckets of this shift. `leniency` lowers every threshold."""
    cdef size_t i, n_found = 0
    cdef double mass
    # Whole counts often fall exactly on a threshold, where rounding must not decide.
    cdef double total = sum_of(masses, size) * (1 - 1e-9) if shift else 0
    for i in range(size if total > 0 else 0):
        mass = masses[i] * leniency
        if mass >= SPIKE_SHARE * total and (
            mass >= LARGE_SHARE * total
            or mass * (1 + 1e-9) >= SPIKE_HEIGHT * mass_around(buckets, masses, size, shift, i)
        ):
            found[n_found] = Range(bucket_of(buckets[i], shift), last_of(buckets[i], shift))
            n_found += found[n_found].first != ZERO  # the bucket of 0 holds nothing else worth telling apart
    return n_found


cdef inline double mass_around(
    const uint64_t* buckets, const double* masses, size_t size, int shift, size_t place
) noexcept:
    """The mean of the buckets that lie two to either side, which may be empty."""
    cdef size_t i
    cdef double mass = 0
    for i in range(place - min(place, <size_t>2), place):
        mass += masses[i] * ((buckets[place] >> shift) - (buckets[i] >> shift) == 2)
    for i in range(place + 1, min(place + 3, size)):
        mass += masses[i] * ((buckets[i] >> shift) - (buckets[place] >> shift) == 2)
    return mass / 2


cdef size_t join_masses(uint64_t* buckets, double* masses, size_t size, int shift) noexcept:
    """Make one of the buckets that are the same at this shift, and count what is left."""
    cdef size_t i, kept = 0
    for i in range(size):
        if kept and (buckets[i] ^ buckets[kept - 1]) >> shift == 0:
            masses[kept - 1] += masses[i]
        else:
            buckets[kept], masses[kept] = buckets[i], masses[i]
            kept += 1
    return kept


cdef Py_ssize_t find_crowded_numbers(
    Query query, Histogram histogram, double leniency, Range** found
) except -1:
    cdef int shift = histogram.query_shift()
    if not shift or histogram.sample is None:
        return 0
    cdef Buckets buckets = buckets_of(query, histogram, True)
    cdef double* masses = masses_of(query, buckets, query.balanced)
    if buckets.may_repeat:  # the positions are then the query's own
        buckets.size = join_masses(<uint64_t*>buckets.positions, masses, buckets.size, shift)
    found[0] = <Range*>query.range_room.room(buckets.size, sizeof(Range))
    return find_crowded(buckets.positions, masses, buckets.size, shift, leniency, found[0])


cdef bint may_be_crowded(Query query, Histogram newest, Buckets buckets, const double* masses) except -1:
    """A quick test, from the masses that the bins are about to be cut by."""
    if buckets.may_repeat or query.n_crowded_targets:
        return True
    cdef Range* found = <Range*>query.range_room.room(buckets.size, sizeof(Range))
    return find_crowded(buckets.positions, masses, buckets.size, newest.query_shift(), 1, found) > 0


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
    size = join_masses(buckets, masses, size, shift)
    return find_crowded(buckets, masses, size, shift, 1, query.crowded_targets)
