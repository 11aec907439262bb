"""The mutual information that shuffled labels would show, a line at a time.

With the margins fixed, a cell's count n is hypergeometric, and N × MI is the sum of n ln(n / mean) over
the cells (Vinh, Epps and Bailey, 2010). The usual (rows − 1)(columns − 1) / 2 holds only if none is small.

Where the rows of some classes weigh more than those of others, each cell's part is weighed likewise. A line's
weight M then varies under shuffling too, and M ln(M / mean) has to be taken off again.
"""

cimport cython
from libc.math cimport exp, log
from libc.stdlib cimport qsort
from libc.string cimport memset

from streamfeat._kernels.base cimport ln


cdef struct EqualClasses:  # those that are alike have the same share of chance
    double n_rows  # of each
    double row_weight  # of each
    double count  # how many classes


cdef struct Known:
    double n_rows  # of a line; 0 in an unused slot
    double chance  # its part of N × MI


cdef struct Node:  # of the integral in `by_integral`
    double t
    double log_plain  # ln E[exp(−t × a row's weight)]
    double biased  # E[weight × exp(−t × weight)]; weights here are relative to their mean


cdef enum:
    KNOWN_BITS = 10

cdef double STEP = 0.75  # between nodes, in ln t; the trapezoid rule is then right to about 1e-6


@cython.final
@cython.no_gc
cdef class Chance:
    cdef EqualClasses* runs
    cdef size_t n_runs
    cdef double n_rows  # of the whole table
    cdef double mean, variance, skew  # of a row's weight; the last two are central and relative to the mean
    cdef Node* nodes
    cdef size_t n_nodes  # 0 until they are needed
    cdef Known* known  # a cache, by a hash of the rows; NULL until a feature has many lines
    cdef Scratch run_room, node_room, known_room

    def __cinit__(self):
        self.run_room, self.node_room, self.known_room = Scratch(), Scratch(), Scratch()

    cdef int begin(self, size_t most_classes) except -1:
        self.runs = <EqualClasses*>self.run_room.room(most_classes, sizeof(EqualClasses))
        self.n_runs, self.n_nodes, self.known = 0, 0, NULL
        return 0

    cdef inline void add_class(self, double n_rows, double row_weight) noexcept:
        self.runs[self.n_runs] = EqualClasses(n_rows, row_weight, 1)
        self.n_runs += 1

    cdef void finish(self) noexcept:
        cdef size_t i, size = self.n_runs
        cdef double share, deviation
        qsort(self.runs, size, sizeof(EqualClasses), by_rows)
        self.n_runs = 0
        self.n_rows = self.mean = self.variance = self.skew = 0
        for i in range(size):
            self.n_rows += self.runs[i].n_rows
            self.mean += self.runs[i].n_rows * self.runs[i].row_weight
            if self.n_runs and not by_rows(&self.runs[i], &self.runs[self.n_runs - 1]):
                self.runs[self.n_runs - 1].count += 1
            else:
                self.runs[self.n_runs] = self.runs[i]
                self.n_runs += 1
        self.mean /= self.n_rows
        for i in range(self.n_runs):
            share, deviation = share_of(self, i), self.runs[i].row_weight / self.mean - 1
            self.variance += share * deviation * deviation
            self.skew += share * deviation * deviation * deviation

    cdef int remember(self) except -1:
        """Keep the answers from now on, which pays where a feature has many lines."""
        if self.known == NULL:
            self.known = <Known*>self.known_room.room(1 << KNOWN_BITS, sizeof(Known))
            memset(self.known, 0, sizeof(Known) << KNOWN_BITS)
        return 0

    cdef inline double of_line(self, double n_rows) except? -1:
        """What a line of this many rows is expected to add to N × MI."""
        if self.known == NULL:
            return line_chance(self, n_rows)
        cdef Known* known = &self.known[(position_of(n_rows) >> 20) * GOLDEN >> 64 - KNOWN_BITS]
        if known.n_rows != n_rows:
            known[0] = Known(n_rows, line_chance(self, n_rows))
        return known.chance


cdef int by_rows(const void* a, const void* b) noexcept nogil:
    cdef const EqualClasses* x = <EqualClasses*>a
    cdef const EqualClasses* y = <EqualClasses*>b
    if x.n_rows != y.n_rows:
        return (x.n_rows > y.n_rows) - (x.n_rows < y.n_rows)
    return (x.row_weight > y.row_weight) - (x.row_weight < y.row_weight)


cdef inline double share_of(Chance self, size_t run) noexcept:
    return self.runs[run].count * self.runs[run].n_rows / self.n_rows


cdef double line_chance(Chance self, double n_rows) except? -1:
    cdef size_t i
    cdef double correction, chance = 0, whole = max(n_rows, 1.0)
    for i in range(self.n_runs):
        chance += (
            self.runs[i].count * self.runs[i].row_weight * expected(n_rows, self.runs[i].n_rows, self.n_rows)
        )
    if self.variance > 1e-18 and whole < self.n_rows:
        # `of_margin` draws the rows with replacement, which this usual factor makes up for.
        correction = (self.n_rows - whole) / (self.n_rows - 1)
        chance -= self.mean * min(n_rows, 1.0) * of_margin(self, whole) * correction
    return chance


cdef double of_margin(Chance self, double n) except? -1:
    """The expectation of M ln(M / n), where M is the relative weight of n rows."""
    if self.variance < 0.02 * n:  # Taylor's series about the mean
        return self.variance / 2 + (self.variance * self.variance / 4 - self.skew / 6) / n
    return by_integral(self, n)


cdef double by_integral(Chance self, double n) except? -1:
    """From ln(M / n) = ∫ (exp(−t n) − exp(−t M)) dt / t, in which the expectation factors by row."""
    cdef size_t i
    cdef double total = 0
    if not self.n_nodes:
        place_nodes(self)
    for i in range(self.n_nodes):
        total += exp(-self.nodes[i].t * n) - self.nodes[i].biased * exp((n - 1) * self.nodes[i].log_plain)
    return n * total * STEP


cdef int place_nodes(Chance self) except -1:
    cdef size_t i, size = 0
    cdef double weight, term, plain, biased, lightest = 1, heaviest = 1
    for i in range(self.n_runs):
        weight = self.runs[i].row_weight / self.mean
        lightest, heaviest = min(lightest, weight), max(heaviest, weight)
    cdef double t = 1e-5 / min(heaviest, 1e12)
    while t < 30 / max(lightest, 1e-12):
        plain = biased = 0
        for i in range(self.n_runs):
            weight = self.runs[i].row_weight / self.mean
            term = share_of(self, i) * exp(-t * weight)
            plain, biased = plain + term, biased + term * weight
        self.nodes = <Node*>self.node_room.room(size + 1, sizeof(Node))
        self.nodes[size] = Node(t, log(max(plain, 1e-300)), biased)
        size, t = size + 1, t * exp(STEP)
    self.n_nodes = size
    return 0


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
