"""The arithmetic of e-values against independence, and the rule that turns them into a selection."""

from libc.math cimport INFINITY, exp, lgamma, log

cdef enum:
    STIRLING = 8  # from here on, the series below is exact to 1e-11


cdef inline double stirling_tail(double x) noexcept:
    """What ln Γ(x) has beyond (x − ½) ln x − x + ½ ln 2π."""
    cdef double inverse = 1 / x, square = inverse * inverse
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680))))


cdef double log_rising(double start, double steps) noexcept:
    """ln(start × (start + 1) × …), of so many factors, whose number need not be whole.

    It is ln Γ(start + steps) − ln Γ(start), without the loss of digits in that difference.
    """
    cdef double gained = 1, lost = 1
    if start < STIRLING:
        if start < 1e-30 or steps > 1e30:  # the products below would overflow
            return lgamma(start + steps) - lgamma(start)
        for _ in range(STIRLING):  # Γ(x + 1) = x Γ(x)
            gained, lost, start = gained * (start + steps), lost * start, start + 1
    cdef double end = start + steps
    cdef double leading = (start - 0.5) * log_one_plus(steps / start) + steps * (log(end) - 1)
    return leading + stirling_tail(end) - stirling_tail(start) + (log(lost / gained) if lost != gained else 0)


cdef double log_mean_exp(const double* logs, size_t size) noexcept:
    """The logarithm of the mean of some e-values, given theirs. A mean of e-values is an e-value."""
    cdef double greatest = -INFINITY, total = 0
    cdef size_t i
    for i in range(size):
        greatest = max(greatest, logs[i])
    for i in range(size):
        total += exp(logs[i] - greatest)
    return greatest + log(total / size)


cdef size_t discoveries(Item* items, size_t size, double n_features, double rate) noexcept:
    """The e-BH rule (Wang and Ramdas, 2022): bring to the front, and count, the items that it keeps.

    Scores are evidence. It keeps the r best, for the greatest r whose r-th has ln(n_features / (rate × r)).
    Whatever misses the bar for `size` misses that for any lower r, so dropping it needs no sort.
    """
    cdef size_t i, kept
    cdef double bar
    while size:
        kept, bar = 0, log(n_features / (rate * size))
        for i in range(size):
            if items[i].score >= bar:
                items[kept], items[i] = items[i], items[kept]
                kept += 1
        if kept == size:
            break
        size = kept
    return size


cdef double rows_per_weight(double rows, double weight, double squares, double fractional) noexcept:
    """What turns one label's weights into numbers of rows, given its Σ 1, Σ w, Σ w² and Σ [w is no row count].

    Whole weights that differ are counts of aggregated rows. Any others give Kish's effective sample size,
    which for equal weights is the number of rows.
    """
    if not (weight > 0 and squares > 0):
        return 1
    cdef bint differ = squares / weight > (1 + 1e-9) * (weight / rows)
    return 1 if differ and fractional <= 1e-9 * rows else weight / squares
