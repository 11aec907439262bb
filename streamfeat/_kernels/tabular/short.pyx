"""The neighbour estimate of a number that has few rows, made from its histogram.

Each bucket is then one exact number. The jitter that breaks ties follows from the number, the label, and how
many such rows there are. So the estimate depends on the rows held, and not on how they came.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs, isfinite
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.base cimport resized
from streamfeat._kernels.stats cimport Labelled, Neighborhoods, split_mix

cdef size_t FEW_CHANGES = 12  # past which new neighbourhoods cost less than changed ones


cdef struct Occurrence:  # one row
    uint64_t position
    uint32_t label
    uint32_t number  # among the rows with that position and label


@cython.final
@cython.no_gc
cdef class ShortEstimate:
    """The neighbourhoods of the last estimate, which the next one changes where its rows differ."""

    cdef Neighborhoods index  # None before the first estimate, and after a failure
    cdef Occurrence* rows  # that it holds, in order
    cdef size_t size

    def __dealloc__(self):
        PyMem_Free(self.rows)

    def __sizeof__(self):
        return self.size * sizeof(Occurrence) + (0 if self.index is None else self.index.__sizeof__())

    cdef double of(self, Histogram histogram, size_t n_rows, Labels labels) except -2:
        """Ross's estimate, or −1 unless all rows have one weight."""
        cdef Occurrence[SHORT] rows
        cdef Labelled[SHORT] points
        cdef size_t i
        if not list_rows(histogram, n_rows, rows):
            return -1
        cdef Neighborhoods index = self.index
        self.index = None
        if index is None or not follow(self, index, rows, n_rows, histogram.rules, labels):
            for i in range(n_rows):
                points[i] = point_for(rows[i], histogram.rules, labels)
            index = Neighborhoods(n_neighbors=histogram.rules.n_neighbors)
            index.fill(points, n_rows)
        self.rows = <Occurrence*>resized(self.rows, n_rows, sizeof(Occurrence))
        memcpy(self.rows, rows, n_rows * sizeof(Occurrence))
        self.index, self.size = index, n_rows
        return index.estimate()


cdef bint list_rows(Histogram histogram, size_t n_rows, Occurrence* rows) noexcept:
    """False unless each cell weighs a whole multiple of the mean row."""
    cdef size_t i, j, number, size = 0
    cdef double count, total = 0
    cdef Cell cell
    if histogram.shift or n_rows > SHORT:
        return False
    for i in range(histogram.size):
        for j in range(histogram.n_cells(i)):
            total += histogram.cell_at(i, j).weight
    cdef double per_weight = n_rows / total
    for i in range(histogram.size):
        for j in range(histogram.n_cells(i)):
            cell = histogram.cell_at(i, j)
            count = cell.weight * per_weight
            if not size + count < n_rows + 0.5 or fabs(count - <size_t>(count + 0.5)) > 1e-9 * count:
                return False
            for number in range(<size_t>(count + 0.5)):
                rows[size] = Occurrence(histogram.buckets[i], cell.label, number)
                size += 1
        if not isfinite(number_at(histogram.buckets[i])):
            return False
    return size == n_rows


cdef inline Labelled point_for(Occurrence row, Rules rules, Labels labels) noexcept:
    cdef Labelled point
    cdef uint64_t seed = split_mix(split_mix(rules.seed, row.position), labels.entries[row.label].key)
    point.point.value, point.point.jitter = number_at(row.position), split_mix(seed, row.number)
    point.label = row.label
    return point


cdef inline int compare_rows(const Occurrence* a, const Occurrence* b) noexcept:
    if a.position != b.position:
        return 1 if a.position > b.position else -1
    if a.label != b.label:
        return 1 if a.label > b.label else -1
    return (a.number > b.number) - (a.number < b.number)


cdef bint follow(
    ShortEstimate self, Neighborhoods index, const Occurrence* rows, size_t size, Rules rules, Labels labels
) except -1:
    """Bring the index from the old rows to these. False, with the index spoilt, if too many differ."""
    cdef size_t old = 0, new = 0, n_changes = 0
    cdef int order
    while old < self.size or new < size:
        order = 1 if old == self.size else -1 if new == size else compare_rows(&self.rows[old], &rows[new])
        n_changes += order != 0
        if n_changes > FEW_CHANGES:
            return False
        if order < 0:
            index.remove(point_for(self.rows[old], rules, labels))
        elif order > 0:
            index.add(point_for(rows[new], rules, labels))
        old, new = old + (order <= 0), new + (order >= 0)
    return True
