"""The arithmetic of sums over many cells: quick logarithms, and totals in which order does not show."""

from libc.math cimport log

cdef extern from *:
    """
    static double streamfeat_logs[4096];
    """
    double[4096] LOGS "streamfeat_logs"  # of whole numbers, in each module; 0 until it is first needed


cdef inline double ln(double x) noexcept:
    """Exactly log(x), for a positive x. Most counts are small and whole, and those are looked up."""
    cdef int whole = <int>min(4095.0, x)
    if whole != x:
        return log(x)
    if LOGS[whole] == 0 and whole > 1:
        LOGS[whole] = log(x)
    return LOGS[whole]


cdef inline void add_to(Sum* total, double x) noexcept:
    """`accumulate` without its last step, so that one addition need not wait for all of the one before."""
    cdef double high = total.high + x
    cdef double taken = high - total.high
    total.low += (total.high - (high - taken)) + (x - taken)
    total.high = high


cdef inline double value_of(Sum total) noexcept:
    return total.high + total.low
