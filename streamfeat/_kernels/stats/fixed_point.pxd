"""Fixed-point numbers of 128 bits. Their sums are exact, so they neither drift nor depend on order."""

from libc.math cimport ldexp
from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef enum:
    PLACES = 62  # binary places


cdef struct Fixed:  # (high × 2**64 + low) / 2**PLACES, in two's complement
    uint64_t high, low  # the upper and the lower 64 bits


cdef inline Fixed reciprocal(uint64_t n) noexcept nogil:
    """1 / n, rounded down."""
    return make(0, (<uint64_t>1 << PLACES) // n)


cdef inline Fixed make(uint64_t high, uint64_t low) noexcept nogil:
    cdef Fixed result
    result.high, result.low = high, low
    return result


cdef inline Fixed plus(Fixed a, Fixed b) noexcept nogil:
    return make(a.high + b.high + (a.low + b.low < a.low), a.low + b.low)


cdef inline Fixed minus(Fixed a, Fixed b) noexcept nogil:
    return make(a.high - b.high - (a.low < b.low), a.low - b.low)


cdef inline Fixed times(Fixed a, uint32_t n) noexcept nogil:
    cdef uint64_t upper = (a.low >> 32) * n, lower = <uint64_t><uint32_t>a.low * n
    return plus(make(a.high * n + (upper >> 32), upper << 32), make(0, lower))


cdef inline bint is_positive(Fixed a) noexcept nogil:
    return <int64_t>a.high > 0 or (a.high == 0 and a.low != 0)


cdef inline double quotient(Fixed a, uint32_t n) noexcept nogil:
    """The double nearest to a / n, for 0 < a / n < 32: long division, a byte at a time."""
    cdef uint64_t divisor = <uint64_t>n << 3, remainder = a.high, pending = a.low, digits = 0
    cdef int exponent = 64 + 3 - PLACES
    while digits >> 55 == 0:
        remainder = remainder << 8 | pending >> 56
        pending <<= 8
        digits = digits << 8 | remainder // divisor
        remainder %= divisor
        exponent -= 8
    # The last digit lies below a double's precision, and only tells a tie from what is just above one.
    return ldexp(<double><int64_t>(digits | ((remainder | pending) != 0)), exponent)
