"""A numeric feature's buckets or bins, as the lines of its contingency table."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

cdef double CHASM = 30  # how many times wider a gap between clusters is than two steps on either side of it
cdef double CLUSTER_SHARE = 1.0 / 64  # the least of a cluster
cdef size_t CLUSTER_BINS = 10  # the least that a cluster is cut into


cdef struct Buckets:  # in ascending order
    const TwoWeights* pairs  # one a bucket
    const Line* lines  # NULL if no bucket has cells
    const uint64_t* positions  # those that are equal make one bucket
    uint64_t offset  # from a position to its bucket's middle
    bint may_repeat  # whether any positions may be equal
    size_t size  # in buckets
    bint may_have_chasm


cdef int add_bins(Query query, Histogram newest, const double* balance, size_t n_bins) except -1:
    """Begin a table, with a line for each bin of the histograms."""
    cdef Buckets buckets = gathered(query, newest, True)
    return add_weighed_bins(query, buckets, masses_of(query, buckets, balance), n_bins)


cdef int add_weighed_bins(Query query, Buckets buckets, double* masses, size_t n_bins) except -1:
    cdef size_t i
    cdef double first = 0, second = 0
    cdef uint32_t* bins = <uint32_t*>query.bins.room(buckets.size, sizeof(uint32_t))
    cut_by_cluster(buckets, masses, n_bins, bins)
    query.table.begin(buckets.size)
    for i in range(buckets.size):
        first, second = first + buckets.pairs[i].weights[0], second + buckets.pairs[i].weights[1]
        if buckets.lines != NULL:
            query.table.pend_cells(&buckets.lines[i])
        if i + 1 == buckets.size or bins[i + 1] != bins[i]:
            end_bin(query.table, first, second)
            first = second = 0
    return 0


cdef void cut_by_cluster(Buckets buckets, double* masses, size_t n_bins, uint32_t* bins) noexcept:
    """Clusters that lie far apart are each cut by themselves, so that no bin spans the gap between two."""
    cdef size_t stop, start = 0
    cdef double mass, before = 0, total = 0
    for stop in range(1, buckets.size if buckets.may_have_chasm and n_bins > 1 else 0):
        if is_chasm(buckets, stop):
            total, mass = total or sum_of(masses, buckets.size), sum_of(masses + start, stop - start)
            if min(mass, total - before - mass) >= CLUSTER_SHARE * total * (1 - 1e-9):
                cut_run(buckets, masses, start, stop, bins_of_cluster(n_bins, mass / total), bins)
                start, before = stop, before + mass
    n_bins = bins_of_cluster(n_bins, 1 - before / total) if start else n_bins
    cut_run(buckets, masses, start, buckets.size, n_bins, bins)


cdef inline size_t bins_of_cluster(size_t n_bins, double share) noexcept:
    return max(min(n_bins, CLUSTER_BINS), <size_t>(n_bins * share + 1e-6))


cdef void cut_run(
    Buckets buckets, double* masses, size_t start, size_t stop, size_t n_bins, uint32_t* bins
) noexcept:
    cdef size_t i
    if buckets.may_repeat:
        cut_at_middles(masses + start, buckets.positions + start, stop - start, n_bins, bins + start)
    else:
        cut(masses + start, stop - start, n_bins, bins + start)
    for i in range(start, stop if start else 0):
        bins[i] += bins[start - 1] + 1


cdef inline bint is_chasm(Buckets buckets, size_t right) noexcept:
    """Whether the gap before this bucket is one."""
    cdef const uint64_t* positions = buckets.positions
    cdef size_t left = right - 1, low = left, high = right
    cdef uint64_t gap = positions[right] - positions[left]
    if not left or gap >> 2 <= positions[left] - positions[left - 1]:
        return False  # quickly, as most are
    for _ in range(2):
        while low and positions[low - 1] == positions[low]:
            low -= 1
        while high + 1 < buckets.size and positions[high + 1] == positions[high]:
            high += 1
        if not low or high + 1 == buckets.size:
            return False
        low, high = low - 1, high + 1
    if gap >> 2 <= positions[left] - positions[low]:
        return False
    cdef double steps = max(distance(buckets, low, left), distance(buckets, right, high))
    return distance(buckets, left, right) > CHASM * steps


cdef inline double distance(Buckets buckets, size_t low, size_t high) noexcept:
    cdef uint64_t offset = buckets.offset
    return number_at(buckets.positions[high] + offset) - number_at(buckets.positions[low] + offset)


cdef int add_buckets(Query query, Histogram newest) except -1:
    """Begin a table, with a line for each bucket. No way of joining them has more information."""
    cdef Buckets buckets = gathered(query, newest, False)
    cdef size_t i
    query.table.begin(buckets.size)
    for i in range(buckets.size):
        if buckets.lines != NULL:
            query.table.pend_cells(&buckets.lines[i])
        end_bin(query.table, buckets.pairs[i].weights[0], buckets.pairs[i].weights[1])
    return 0


cdef inline int end_bin(Contingency table, double first, double second) except -1:
    table.pend(table.classes.class_of[0], first)
    table.pend(table.classes.class_of[1], second)
    return table.end_line(0)


cdef double* masses_of(Query query, Buckets buckets, const double* balance) except NULL:
    """Each bucket's weight, with that of each label multiplied by its `balance`."""
    cdef size_t i, j
    cdef double mass, first = balance[0], second = balance[1]
    cdef double* masses = <double*>query.masses.room(buckets.size, sizeof(double))
    for i in range(buckets.size):
        masses[i] = buckets.pairs[i].weights[0] * first + buckets.pairs[i].weights[1] * second
    for i in range(buckets.size if buckets.lines != NULL else 0):
        mass = masses[i]
        for j in range(buckets.lines[i].size):
            mass += buckets.lines[i].cells[j].weight * balance[buckets.lines[i].cells[j].label]
        masses[i] = mass
    return masses


cdef Buckets buckets_of(Query query, Histogram histogram, bint joins) except *:
    """Those of one histogram. If it `joins`, a window's spare buckets make the wider ones of a query."""
    cdef uint64_t offset = middle_of(0, histogram.shift)
    cdef size_t n_own = histogram.size
    cdef Buckets own = Buckets(histogram.pairs, histogram.lines, histogram.buckets, offset, False, n_own, True)
    cdef int shift = histogram.query_shift() if joins else histogram.shift
    if histogram.rules.windowed and query.labels.end <= 2:  # its pairs say what its cells do, and are quicker
        own.lines = NULL
    elif histogram.rules.windowed:
        own.pairs = <TwoWeights*>query.pairs.room(own.size, sizeof(TwoWeights))
        memset(<void*>own.pairs, 0, own.size * sizeof(TwoWeights))
    cdef size_t i, size = 0
    if shift == histogram.shift:
        if histogram.has_chasm < 0:
            histogram.has_chasm = False
            for i in range(1, own.size):
                histogram.has_chasm |= is_chasm(own, i)
        own.may_have_chasm = histogram.has_chasm
        return own
    cdef uint64_t* middles = <uint64_t*>query.middles.room(own.size, sizeof(uint64_t))
    if own.lines != NULL:
        for i in range(own.size):
            middles[i] = middle_of(own.positions[i], shift)
        return Buckets(own.pairs, own.lines, middles, 0, True, own.size, True)
    cdef TwoWeights* pairs = <TwoWeights*>query.pairs.room(own.size, sizeof(TwoWeights))
    cdef double first = 0, second = 0, goes_on
    cdef bint is_last
    for i in range(own.size):  # without a branch, which could not be predicted
        first, second = first + own.pairs[i].weights[0], second + own.pairs[i].weights[1]
        middles[size] = middle_of(own.positions[i], shift)
        pairs[size].weights[0], pairs[size].weights[1] = first, second
        is_last = i + 1 == own.size or (own.positions[i] ^ own.positions[i + 1]) >> shift != 0
        goes_on, size = not is_last, size + is_last
        first, second = first * goes_on, second * goes_on
    return Buckets(pairs, NULL, middles, 0, False, size, True)


cdef Buckets gathered(Query query, Histogram newest, bint joins) except *:
    """The buckets of all eras."""
    if newest.older is None:
        return buckets_of(query, newest, joins)
    cdef size_t size = 0, merged, own, at
    cdef uint64_t middle
    cdef bint has_lines = False
    cdef Histogram histogram = newest
    while histogram is not None:
        size, has_lines = size + histogram.size, has_lines or histogram.lines != NULL
        histogram = histogram.older
    cdef uint64_t* middles = <uint64_t*>query.middles.room(size, sizeof(uint64_t))
    cdef TwoWeights* pairs = <TwoWeights*>query.pairs.room(size, sizeof(TwoWeights))
    cdef Line* lines = <Line*>query.lines.room(size, sizeof(Line))  # the cells stay the histogram's
    size, histogram = 0, newest
    while histogram is not None:  # merged in from the back, so that nothing is overwritten
        merged, size = size, size + histogram.size
        for own in range(histogram.size, 0, -1):
            middle = middle_of(histogram.buckets[own - 1], histogram.query_shift())
            while merged and middles[merged - 1] > middle:
                merged -= 1
                at = merged + own
                middles[at], pairs[at], lines[at] = middles[merged], pairs[merged], lines[merged]
            at = merged + own - 1
            middles[at], pairs[at], lines[at] = middle, histogram.pairs[own - 1], Line(NULL, 0, 0)
            if histogram.lines != NULL:
                lines[at] = histogram.lines[own - 1]
        histogram = histogram.older
    if not has_lines:
        lines = NULL
    return Buckets(pairs, lines, middles, 0, True, size, True)
