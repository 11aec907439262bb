"""The measures of association. Informations are scaled by the total count: N·H and N·MI."""

from libc.math cimport INFINITY, fabs, log


cdef struct Square:  # a 2×2 table of counts for the events a and b
    double both, only_a, only_b, neither  # weights, none negative


cdef struct Sum:  # twice the precision of a double, so that the order of the terms does not show
    double high, low  # the rounded total, and what rounding left out


cdef inline void accumulate(double* high, double* low, double x) noexcept nogil:
    """Knuth's two-sum: `high` is the rounded total and `low` what rounding left out."""
    cdef double total = high[0] + x
    cdef double taken = total - high[0]
    cdef double error = (high[0] - (total - taken)) + (x - taken) + low[0]
    high[0] = total + error
    low[0] = error - (high[0] - total)


cdef inline double rest(double whole, double part) noexcept nogil:
    """whole − part, where a difference that is only rounding is 0."""
    return whole - part if whole - part > 1e-14 * whole else 0


cdef inline double log_one_plus(double x) noexcept nogil:
    """ln(1 + x), as accurate for small x as libm's log1p and faster."""
    cdef double rounded = 1 + x
    return log(rounded) + (x - (rounded - 1) if x < 1 else 0)


cdef inline double entropy(double p, double q) noexcept:
    """n·H(p/n) = p·ln(n/p) + q·ln(n/q) for n = p + q. It never falls when p or q grows."""
    cdef double small = p if p < q else q, large = q if p < q else p
    if small <= 0:
        return 0
    return (p + q) * log_one_plus(small / large) - small * log(small / large)


cdef inline double information(double marginal, double conditional) noexcept:
    """N·MI = N·H(T) − N·H(T|Y)."""
    return marginal - conditional if marginal - conditional > 1e-13 * marginal else 0


cdef inline double least_informative(double bar, double total) noexcept:
    """A count below which an event's entropy, and so its information about anything, is under `bar`."""
    cdef double low = 0, high = total / 2, middle
    for _ in range(32 if bar > 0 else 0):
        middle = (low + high) / 2
        if entropy(middle, total - middle) < bar:
            low = middle
        else:
            high = middle
    return low


cdef inline Square square(double both, double a, double b, double total) noexcept:
    cdef double only_a = rest(a, both), only_b = rest(b, both)
    return Square(both, only_a, only_b, rest(total, both + (only_a + only_b)))


cdef inline Square best_square(double both, double lasting, double a, double b, double limit) noexcept:
    """The most that an untouched pair's table can show in this epoch, given the lasting counts.

    Every measure of a positive association rises with the diagonal and falls with the other two cells.
    """
    cdef double only_a = rest(a, lasting), only_b = rest(b, lasting)
    return Square(both, only_a, only_b, max(0.0, limit - both - only_a - only_b))


cdef inline bint attracts(Square s) noexcept:
    """Whether PMI is positive, beyond rounding."""
    return s.both * s.neither > s.only_a * s.only_b * (1 + 1e-12)


cdef inline double square_information(Square s) noexcept:
    # Conditioning on the commoner event cancels less, and makes (a, b) and (b, a) agree to the bit.
    cdef double rare = min(s.only_a, s.only_b), common = max(s.only_a, s.only_b)
    return information(
        entropy(s.both + rare, common + s.neither), entropy(s.both, common) + entropy(rare, s.neither)
    )


cdef inline double square_chi2(Square s) noexcept:
    """N·(ad − bc)² over the product of the four margins."""
    cdef double rows = (s.both + s.only_a) * (s.only_b + s.neither)
    cdef double columns = (s.both + s.only_b) * (s.only_a + s.neither)
    cdef double cross = s.both * s.neither - s.only_a * s.only_b
    if rows <= 0 or columns <= 0 or fabs(cross) <= 1e-13 * s.both * s.neither:
        return 0
    return (s.both + s.only_a + s.only_b + s.neither) * (cross / rows) * (cross / columns)


cdef inline double lift(double both, double a, double b, double total) noexcept:
    """p(a,b) / (p(a)·p(b))."""
    return both * max(total, both) / (max(a, both) * max(b, both)) if both > 0 else 0


cdef inline double log_lift(double ratio) noexcept:
    if ratio <= 0:
        return -INFINITY
    return log(ratio) if fabs(ratio - 1) > 1e-14 else 0


cdef inline double pmi(double both, double a, double b, double total) noexcept:
    return log_lift(lift(both, a, b, total))


cdef inline double npmi(double both, double a, double b, double total) noexcept:
    """PMI / −ln p(a,b)."""
    if both <= 0:
        return -1
    if rest(total, both) == 0:
        return 1
    return max(-1.0, min(1.0, pmi(both, a, b, total) / log(total / both)))


cdef inline double spread(Square s) noexcept:
    """(a / both)·(b / both), so that the lift is total / both / spread."""
    return (1 + s.only_a / s.both) * (1 + s.only_b / s.both)
