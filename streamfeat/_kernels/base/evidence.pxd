from libc.stdint cimport int64_t

cdef enum:
    N_PRIORS = 4


cdef double log_rising(double start, double steps) noexcept
cdef double log_mean_exp(const double* logs, size_t size) noexcept
cdef size_t discoveries(Item* items, size_t size, double n_features, double rate) noexcept
cdef double rows_per_weight(double rows, double weight, double squares, double fractional) noexcept


cdef inline double concentration(size_t prior) noexcept:
    """Of each Dirichlet prior that an e-value averages over. A low one expects a strong association."""
    return 1 if prior == 0 else 10 if prior == 1 else 100 if prior == 2 else 1000


cdef inline bint is_row_count(double weight) noexcept nogil:
    """Whether a weight could be the number of equal rows that one row stands for."""
    return weight <= 1e12 and weight == <int64_t>weight
