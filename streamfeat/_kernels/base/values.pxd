cdef extern from *:
    const double SMALLEST "1e-100"
    const double LARGEST "1e100"

cpdef enum:
    MAX_LABELS = 10_000


cpdef double amount(str name, value) except -1
cpdef bint is_missing(value) except -1
