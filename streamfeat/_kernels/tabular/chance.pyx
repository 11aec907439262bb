"""The mutual information that shuffled labels would show, a cell at a time.

With the margins fixed, a cell's count n is hypergeometric, and N × MI is the sum of n ln(n / mean) over
the cells (Vinh, Epps and Bailey, 2010). The usual (rows − 1)(columns − 1) / 2 holds only if no cell is small.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport log
from libc.stdlib cimport qsort
from libc.string cimport memset

from streamfeat._kernels.base cimport Sum, add_to, ln, resized, roomier, value_of


cdef struct EqualColumns:  # columns of equal weight, which have the same share of chance
    double n_rows  # each one's weight, in rows
    double count  # how many columns


cdef struct Known:
    double weight  # of a line; 0 in an unused slot
    double chance  # its cells' part of N × MI, in rows

cdef enum:
    KNOWN_BITS = 10
    MANY_LINES = 64  # from which the cache is worth clearing


@cython.final
cdef class Chance:
    cdef EqualColumns* runs
    cdef size_t n_runs, capacity  # in runs
    cdef double n_rows  # of the whole table
    cdef double unit  # the weight that counts as one row
    cdef Known* known  # a cache, by a hash of the weight; NULL until a feature has many lines
    cdef bint knows  # whether it is of these columns

    def __dealloc__(self):
        PyMem_Free(self.runs)
        PyMem_Free(self.known)

    cdef int prepare(self, const double* columns, size_t size, double total, double unit) except -1:
        """Take the columns' weights, their sum, and the weight that counts as one row."""
        cdef size_t i, n_runs = 0
        if size > self.capacity:
            self.runs = <EqualColumns*>resized(self.runs, roomier(self.capacity, size), sizeof(EqualColumns))
            self.capacity = roomier(self.capacity, size)
        for i in range(size):
            self.runs[i] = EqualColumns(columns[i] / unit, 1)
        if size:
            qsort(self.runs, size, sizeof(EqualColumns), by_rows)
        for i in range(size):
            if n_runs and self.runs[i].n_rows == self.runs[n_runs - 1].n_rows:
                self.runs[n_runs - 1].count += 1
            elif self.runs[i].n_rows > 0:
                self.runs[n_runs] = self.runs[i]
                n_runs += 1
        self.n_runs, self.n_rows, self.unit, self.knows = n_runs, total / unit, unit, False
        return 0

    cdef double of(self, const double* lines, size_t size) except -1:
        """In nats, for a table whose lines have these weights."""
        cdef size_t i
        cdef Sum total = Sum(0, 0)
        cdef Known* known
        if size > MANY_LINES and not self.knows:
            self.known = <Known*>resized(self.known, 1 << KNOWN_BITS, sizeof(Known))
            memset(self.known, 0, sizeof(Known) << KNOWN_BITS)
            self.knows = True
        for i in range(size):
            if not self.knows:
                add_to(&total, of_line(self, lines[i]))
                continue
            known = &self.known[(position_of(lines[i]) >> 20) * 0x9E3779B97F4A7C15ULL >> 64 - KNOWN_BITS]
            if known.weight != lines[i]:
                known[0] = Known(lines[i], of_line(self, lines[i]))
            add_to(&total, known.chance)
        return max(0.0, value_of(total) / self.n_rows)


cdef int by_rows(const void* a, const void* b) noexcept nogil:
    return ((<EqualColumns*>a).n_rows > (<EqualColumns*>b).n_rows) - ((<EqualColumns*>a).n_rows < (<EqualColumns*>b).n_rows)


cdef double of_line(Chance self, double weight) noexcept:
    cdef size_t i
    cdef double chance = 0, n_rows = weight / self.unit
    for i in range(self.n_runs):
        chance += self.runs[i].count * expected(n_rows, self.runs[i].n_rows, self.n_rows)
    return chance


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


cdef inline double summed(double a, double b, double total, double mean) noexcept:
    """Term by term. Each probability follows from the last, and all are scaled to sum to 1 at the end."""
    cdef double n = max(0.0, a + b - total), odds = 1, all_odds = 0, first = 0, moment = 0
    while odds > 0 and (n <= mean + 1 or odds > 1e-7 * first):
        all_odds += odds
        first += odds * n
        moment += odds * n * ln(n) if n else 0
        odds *= max(a - n, 0.0) * max(b - n, 0.0) / ((n + 1) * (total - a - b + n + 1))
        n += 1
    return mean * (moment / first - log(first / all_odds)) if first > 0 else 0
