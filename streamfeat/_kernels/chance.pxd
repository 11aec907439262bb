# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The mutual information that shuffled labels would show, a cell at a time.

With the margins fixed, a cell's count n is hypergeometric, and N × MI is the sum of n ln(n / mean) over
the cells (Vinh, Epps and Bailey, 2010). The usual (rows − 1)(columns − 1) / 2 holds only if no cell is small.
"""

cimport cython
from libc.math cimport log


@cython.cdivision(True)
cdef inline double expected(double a, double b, double total) noexcept:
    """The expectation of n ln(n / mean) in a cell with the margins `a` and `b`, which need not be whole."""
    # A margin of less than one row behaves as a single row does, in proportion.
    cdef double part = min(a, 1.0) * min(b, 1.0)
    a, b = max(a, 1.0), max(b, 1.0)
    if not (a < total and b < total):
        return 0
    cdef double p = a / total, q = b / total, mean = p * b
    if mean < 5.0001:  # not a round number, which whole counts would meet to within rounding
        return part * summed(a, b, total, mean)
    # Taylor's series about the mean, from the distribution's moments.
    cdef double spread = (1 - p) * (1 - q) * total / (total - 1), skew = (1 - 2 * p) * (1 - 2 * q)
    return spread * (0.5 + (spread / 4 - skew / 6 + spread * skew * skew / (9 * mean)) / mean)


@cython.cdivision(True)
cdef inline double summed(double a, double b, double total, double mean) noexcept:
    """Term by term. Each probability follows from the last, and all are scaled to sum to 1 at the end."""
    cdef double n = max(0.0, a + b - total), odds = 1, all_odds = 0, first = 0, moment = 0
    while odds > 0 and (n <= mean + 1 or odds > 1e-7 * first):
        all_odds += odds
        first += odds * n
        moment += odds * n * log(n) if n else 0
        odds *= max(a - n, 0.0) * max(b - n, 0.0) / ((n + 1) * (total - a - b + n + 1))
        n += 1
    return mean * (moment / first - log(first / all_odds)) if first > 0 else 0
