"""Numbers as buckets, and buckets as bins.

A number's *position* is its bits, read as an integer that sorts as the number does. A *bucket* is the
positions that agree in all but their lowest `shift` bits, and is named by the first of them. The least
shift that leaves few enough buckets in use depends on the set of numbers alone, not on their order, and it
suits any unit or offset. A query joins neighbouring buckets into *bins* of about equal weight.
"""

from libc.math cimport INFINITY, cbrt
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    # In half-lives. A bucket cannot be split again, so under decay each era's rows get buckets of their own.
    const double ERA "10.0"


cdef inline uint64_t ordered(uint64_t bits) noexcept nogil:
    """A negative number's bits are all flipped, and any other's sign."""
    return bits ^ (-(bits >> 63) | <uint64_t>1 << 63)


cdef inline uint64_t position_of(double number) noexcept nogil:
    cdef uint64_t bits
    number += 0.0  # −0.0 becomes 0.0
    memcpy(&bits, &number, 8)
    return ordered(bits)


cdef inline uint64_t bits_at(uint64_t position) noexcept nogil:
    """Undoes `ordered`."""
    return position ^ (-(~position >> 63) | <uint64_t>1 << 63)


cdef inline double number_at(uint64_t position) noexcept nogil:
    """Undoes `position_of`."""
    cdef uint64_t bits = bits_at(position)
    cdef double number
    memcpy(&number, &bits, 8)
    return number


cdef inline uint64_t bucket_of(uint64_t position, int shift) noexcept nogil:
    return position >> shift << shift


cdef inline uint64_t middle_of(uint64_t position, int shift) noexcept nogil:
    return bucket_of(position, shift) + (<uint64_t>1 << shift >> 1)


cdef inline uint64_t last_of(uint64_t position, int shift) noexcept nogil:
    return position | (<uint64_t>1 << shift) - 1


cdef inline int least_shift(const uint64_t* positions, size_t size, int shift, size_t most) noexcept nogil:
    """The least shift from `shift` up that leaves at most `most` buckets of these ascending positions."""
    cdef size_t i, n_buckets = size
    while n_buckets > most and shift < 63:
        n_buckets = 1
        for i in range(1, size):
            n_buckets += (positions[i] ^ positions[i - 1]) >> shift != 0
        shift += n_buckets > most
    return shift


cdef inline size_t with_spares(size_t most, bint windowed) noexcept:
    """How many buckets to hold, so that a query can have `most`.

    A window's rows leave, and then a smaller shift may do. With over twice the buckets, a query finds that
    shift itself, and the rows need bucketing anew only once a fifth of the buckets or more have emptied.
    """
    return most * 5 // 2 if windowed else most


cdef inline size_t bins_for(double n_rows, size_t least, size_t most) noexcept:
    """The cube root of the rows, the usual rate for a histogram, within limits."""
    return <size_t>min(max(cbrt(n_rows) + 1e-7, <double>least), <double>most)


cdef inline double sum_of(const double* masses, size_t size, double most=INFINITY) noexcept:
    """With none counted as over `most`. It goes in four strands, so that no addition waits for the last."""
    cdef size_t i = 0
    cdef double a = 0, b = 0, c = 0, d = 0
    while i + 4 <= size:
        a, b = a + min(masses[i], most), b + min(masses[i + 1], most)
        c, d = c + min(masses[i + 2], most), d + min(masses[i + 3], most)
        i += 4
    while i < size:
        a, i = a + min(masses[i], most), i + 1
    return (a + b) + (c + d)


cdef inline void cut(const double* masses, size_t size, size_t n_bins, uint32_t* bins) noexcept:
    """Give each bucket the bin that its middle falls in. Buckets that are few enough each get their own.

    None counts for more than one bin's share, so that a very common value leaves bins for the others.
    """
    cdef size_t i
    cdef double mass, before = 0, total = sum_of(masses, size)
    if size <= n_bins or not 0 < total < 1e300:
        for i in range(size):
            bins[i] = i
        return
    cdef double share = total / n_bins
    cdef double scale = n_bins / sum_of(masses, size, share), last = n_bins - 1.0
    for i in range(size):
        mass = min(masses[i], share)
        # Whole counts often fall exactly on an edge, where the rounding of sums must not decide.
        bins[i] = <int>min(last, (before + mass / 2) * scale + 1e-9)
        before += mass


cdef void cut_at_middles(
    double* masses, const uint64_t* middles, size_t size, size_t n_bins, uint32_t* bins
) noexcept:
    """`cut`, where buckets with the same middle count as one. It overwrites the masses."""
    cdef size_t i, place = 0
    for i in range(1, size):
        if middles[i] == middles[i - 1]:
            masses[place] += masses[i]
        else:
            place += 1
            masses[place] = masses[i]
    cut(masses, min(size, place + 1), n_bins, bins)
    for i in range(size, 1, -1):
        bins[i - 1] = bins[place]
        place -= middles[i - 1] != middles[i - 2]
