"""The weights, counts and gaps that users hand to any estimator."""

from numbers import Number


cpdef double amount(str name, value) except -1:
    """Check a weight or a count. The range keeps every product of counts inside a double."""
    cdef double number
    try:
        number = value
    except TypeError:
        raise TypeError(f"{name} must be a number, got {value!r:.60}") from None
    except OverflowError:
        raise ValueError(f"{name} must be finite and at most 1e100") from None
    if not 0 <= number <= LARGEST:
        raise ValueError(f"{name} must be finite, not negative and at most 1e100, got {number!r}")
    return number if number >= SMALLEST else 0


cpdef bint is_missing(value) except -1:
    """Whether this is None, a NaN, a NaT or pandas' NA."""
    if value is None or isinstance(value, (str, int)):
        return value is None
    if isinstance(value, float) or isinstance(value, Number) or type(value).__name__ == "datetime64":
        return value != value
    return type(value).__name__ in ("NAType", "NaTType")
