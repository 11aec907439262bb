"""A query's bins: a numeric feature's are the lines of its table, and a numeric target's the classes."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from streamfeat._kernels.base cimport resized


cdef struct Buckets:  # in ascending order
    const TwoWeights* pairs  # one a bucket
    const Line* lines  # NULL if no bucket has cells
    const uint64_t* middles  # those that are equal make one bucket; NULL if all differ
    size_t size  # in buckets


cdef struct Placed:
    uint64_t middle  # of a target's bucket
    uint32_t label  # that bucket's id among the labels


cdef int add_bins(Information information, Histogram newest, size_t most_buckets) except -1:
    """Begin a feature, with a line for each bin of its histograms."""
    cdef Buckets buckets = gathered(information, newest, most_buckets)
    cdef size_t i, j
    cdef double* masses = information.masses
    cdef double first = information.balance[0], second = information.balance[1]
    for i in range(buckets.size):
        masses[i] = buckets.pairs[i].weights[0] * first + buckets.pairs[i].weights[1] * second
    for i in range(buckets.size if buckets.lines != NULL else 0):
        first = masses[i]
        for j in range(buckets.lines[i].size):
            first += buckets.lines[i].cells[j].weight * information.balance[buckets.lines[i].cells[j].label]
        masses[i] = first
    cut_at_middles(information, buckets.middles, buckets.size)
    first = second = 0
    for i in range(buckets.size):
        first, second = first + buckets.pairs[i].weights[0], second + buckets.pairs[i].weights[1]
        if buckets.lines != NULL:
            pend_cells(information, &buckets.lines[i])
        if i + 1 == buckets.size or information.bins[i + 1] != information.bins[i]:
            end_line_of_two(information, first, second)
            first = second = 0
    return 0


cdef int add_buckets(Information information, Histogram newest) except -1:
    """Begin a feature, with a line for each bucket. No way of joining them has more information."""
    cdef Buckets buckets = gathered(information, newest, <size_t>-1)
    cdef size_t i
    for i in range(buckets.size):
        if buckets.lines != NULL:
            pend_cells(information, &buckets.lines[i])
        end_line_of_two(information, buckets.pairs[i].weights[0], buckets.pairs[i].weights[1])
    return 0


cdef int bin_target(Information information, Labels labels) except -1:
    """Make the classes bins of the target's buckets."""
    cdef size_t i, size = 0
    cdef Label* label
    cdef int shift = 0
    information.begin(labels.end)
    cdef Placed* placed = <Placed*>resized(NULL, labels.end + 1, sizeof(Placed))
    for i in range(labels.end):
        label, information.class_of[i] = &labels.entries[i], 0
        if label.total.rows:
            placed[size] = Placed(middle_of(label.bucket, label.shift), i)
            size, shift = size + 1, label.shift
    qsort(placed, size, sizeof(Placed), by_middle)
    for i in range(size):
        information.middles[i] = placed[i].middle
        information.masses[i] = labels.entries[placed[i].label].total.weight
    if labels.most > TARGET_BUCKETS:  # a window, which has one era and holds spare buckets
        shift = least_shift(information.middles, size, shift, TARGET_BUCKETS)
        for i in range(size):
            information.middles[i] = middle_of(information.middles[i], shift)
    cut_at_middles(information, information.middles, size)
    for i in range(size):
        information.class_of[placed[i].label] = information.bins[i]
    information.n_classes = information.bins[size - 1] + 1 if size else 0
    PyMem_Free(placed)
    return 0


cdef int by_middle(const void* a, const void* b) noexcept nogil:
    return ((<Placed*>a).middle > (<Placed*>b).middle) - ((<Placed*>a).middle < (<Placed*>b).middle)


cdef inline void end_line_of_two(Information information, double first, double second) noexcept:
    pend(information, 0, first)
    pend(information, 1, second)
    information.end_line()


cdef inline size_t n_bins(Information information) noexcept:
    """A numeric target has bins too, so the cells are many more, and a short table needs fewer."""
    cdef double n_rows = information.total / information.unit
    return bins_for(n_rows, 4, 32) if information.numeric else bins_for(n_rows, 16, 64)


cdef void cut_at_middles(Information information, const uint64_t* middles, size_t size) noexcept:
    """From `masses` to `bins`, where buckets with the same middle count as one."""
    cdef size_t i, place = 0
    cdef double* masses = information.masses
    if middles == NULL or not size:
        cut(masses, size, n_bins(information), information.bins)
        return
    for i in range(1, size):
        if middles[i] == middles[i - 1]:
            masses[place] += masses[i]
        else:
            place += 1
            masses[place] = masses[i]
    cut(masses, place + 1, n_bins(information), information.bins)
    for i in range(size - 1, 0, -1):
        information.bins[i] = information.bins[place]
        place -= middles[i] != middles[i - 1]


cdef Buckets gathered(Information information, Histogram newest, size_t most_buckets) except *:
    """Begin a feature, and list the buckets of all its eras, with at most `most_buckets` middles in each."""
    cdef size_t size = 0, merged, own, at
    cdef int shift
    cdef uint64_t middle
    cdef bint has_lines = False
    cdef Histogram histogram = newest
    while histogram is not None:
        size, has_lines = size + histogram.size, has_lines or histogram.lines != NULL
        histogram = histogram.older
    information.begin(size)
    if newest is not None and newest.older is None and size <= most_buckets:
        return Buckets(newest.pairs, newest.lines, NULL, size)
    size, histogram = 0, newest
    while histogram is not None:  # merged in from the back, so that nothing is overwritten
        shift = least_shift(histogram.buckets, histogram.size, histogram.shift, most_buckets)
        merged, size = size, size + histogram.size
        for own in range(histogram.size, 0, -1):
            middle = middle_of(histogram.buckets[own - 1], shift)
            while merged and information.middles[merged - 1] > middle:
                merged -= 1
                information.middles[merged + own] = information.middles[merged]
                information.pairs[merged + own] = information.pairs[merged]
                information.lines[merged + own] = information.lines[merged]
            at = merged + own - 1
            information.middles[at], information.pairs[at] = middle, histogram.pairs[own - 1]
            information.lines[at] = Line(NULL, 0, 0)
            if histogram.lines != NULL:
                information.lines[at] = histogram.lines[own - 1]
        histogram = histogram.older
    cdef Buckets buckets = Buckets(information.pairs, NULL, information.middles, size)
    if has_lines:
        buckets.lines = information.lines
    return buckets
