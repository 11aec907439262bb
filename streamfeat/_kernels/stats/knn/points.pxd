"""Points on a line, whose distances are compared without rounding.

A point is its value plus a jitter that is infinitely smaller, so the jitter decides only between equal
distances, whatever the unit or the magnitude of the values.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t


cdef struct Point:
    double value  # finite
    uint64_t jitter  # no two points have the same


cdef inline bint precedes(const Point* a, const Point* b) noexcept nogil:
    return a.value < b.value if a.value != b.value else a.jitter < b.jitter


cdef inline const Point* earlier(const Point* a, const Point* b) noexcept nogil:
    return a if precedes(a, b) else b


cdef inline const Point* later(const Point* a, const Point* b) noexcept nogil:
    return b if precedes(a, b) else a


cdef inline bint is_nearer(const Point* origin, const Point* a, const Point* b) noexcept nogil:
    """Whether |a − origin| < |b − origin|."""
    return compare_gaps(later(a, origin), earlier(a, origin), later(b, origin), earlier(b, origin)) < 0


cdef inline int compare_gaps(const Point* a, const Point* b, const Point* c, const Point* d) noexcept nogil:
    """The sign of (a − b) − (c − d). Rounding can make unequal gaps equal, but never swaps them."""
    cdef double first = a.value - b.value, second = c.value - d.value
    if first != second:
        return (first > second) - (first < second)
    return compare_near_gaps(a, b, c, d)


cdef inline int compare_near_gaps(
    const Point* a, const Point* b, const Point* c, const Point* d
) noexcept nogil:
    # Where a gap overflows, both of its ends are so large that halving them is exact.
    cdef double scale = 0.5 if fabs(a.value - b.value) == INFINITY else 1
    cdef double first = a.value * scale - b.value * scale, second = c.value * scale - d.value * scale
    if first == second:
        first = rounded_away(a.value * scale, -b.value * scale)
        second = rounded_away(c.value * scale, -d.value * scale)
    if first != second:
        return (first > second) - (first < second)
    # a + d against c + b, each with its carry.
    cdef uint64_t left = a.jitter + d.jitter, right = c.jitter + b.jitter
    cdef int carries = <int>(left < a.jitter) - <int>(right < c.jitter)
    return carries if carries else (left > right) - (left < right)


cdef inline double rounded_away(double x, double y) noexcept nogil:
    """What the sum x + y loses to rounding: Dekker's two-sum, which overflows only if the sum does."""
    return y - ((x + y) - x) if fabs(x) >= fabs(y) else x - ((x + y) - y)
