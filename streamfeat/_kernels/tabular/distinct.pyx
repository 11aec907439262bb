"""A sample of a feature's distinct numbers, each with the whole weight of every label that came with it.

This is distinct sampling (Gibbons, 2001). A number is kept if its hash is under a limit, which is lowered a
*level* at a time until few enough are left. A limit never rises, so no kept number has missed a row. The
sample therefore depends on the rows alone, not on their order, and two samples merge exactly.

Each *stratum* has its own limit, so that a rare label keeps all its numbers. A stratum is a label. Under a
numeric target, a number is sampled together with its exact target, and the strata are the targets that are 0,
other whole numbers, and the rest. A target that is mostly one value so keeps its rare values too.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs
from libc.stdint cimport UINT64_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memmove, memset

from streamfeat._kernels.base cimport resized, zeroed

cpdef enum:
    TOP_LEVEL = 255  # whose limit is 1
    TARGET_STRATA = 3

cdef size_t SAMPLE_SIZE = 3072  # shared among the labels; a score from it has an error of about 0.01
cdef size_t LEAST_STRATUM = 256  # that each may keep, however many they are
cdef size_t FEW_UNSORTED = 32  # up to which observations are moved into place one by one
cdef uint64_t ZERO = position_of(0)

# Four levels halve a limit.
cdef uint64_t[4] LIMITS = [UINT64_MAX, 0xD744FCCAD69D6AF4ULL, 0xB504F333F9DE6484ULL, 0x9837F0518DB8A96FULL]


cdef struct Observation:
    uint64_t position  # of the feature's number
    uint64_t label  # its id; or the position of a numeric target
    double weight  # negative for a row that has left a window, until it is merged with the others


@cython.final
@cython.no_gc
cdef class DistinctSample:
    """Observations are appended, and those that repeat are merged when room runs out or a query comes."""

    cdef Observation* items
    cdef size_t size, capacity  # in items
    cdef size_t n_sorted  # the first items, which are distinct and in order, though some may weigh 0
    cdef uint8_t* levels  # by stratum
    cdef size_t n_strata
    cdef bint numeric  # whether the target is
    cdef bint windowed  # whether it keeps twice as many as a query needs, since rows will leave
    cdef bint lacking  # whether it had no memory to note a row that left

    def __cinit__(self, Rules rules not None):
        self.numeric, self.windowed = rules.numeric_target, rules.windowed
        self.reserve_strata(TARGET_STRATA)

    def __dealloc__(self):
        PyMem_Free(self.items)
        PyMem_Free(self.levels)

    def __sizeof__(self):
        return sizeof(DistinctSample) + self.capacity * sizeof(Observation) + self.n_strata

    cdef inline size_t stratum_of(self, uint64_t label) noexcept:
        if not self.numeric:
            return label
        cdef double target = number_at(label)
        return (target == 0) + (fabs(target) < 1e15 and target == <int64_t>target)

    cdef inline bint is_under(self, const Observation* item, const uint8_t* levels) noexcept:
        cdef uint64_t limit = limit_of(levels[self.stratum_of(item.label)])
        if self.numeric:
            return split_mix(item.position, hash_of_bits(item.label)) <= limit
        return hash_of_bits(bits_at(item.position)) <= limit

    cdef int reserve_strata(self, size_t n_strata) except -1:
        if n_strata > self.n_strata:
            self.levels = <uint8_t*>resized(self.levels, n_strata, 1)
            memset(self.levels + self.n_strata, 0, n_strata - self.n_strata)
            self.n_strata = n_strata
        return 0

    cdef int reserve(self, size_t capacity) except -1:
        if capacity > self.capacity:
            self.items = <Observation*>resized(self.items, capacity, sizeof(Observation))
            self.capacity = capacity
        return 0

    cdef int expect(self, size_t more) except -1:
        """Make room for so many at once, and for more until it has a third over its usual size."""
        cdef size_t size = self.size + more
        return self.reserve(max(size, min(size + size // 3, SAMPLE_SIZE + SAMPLE_SIZE // 3)))

    cdef inline int claim(self, uint64_t label) except -1:
        """Make room for one `add`."""
        if self.stratum_of(label) >= self.n_strata:
            self.reserve_strata(label + 1)
        if self.size == self.capacity:
            self.compact()
            self.reserve(self.size + max(self.size // 3, min(self.size, SAMPLE_SIZE // 3)) + 4)
        return 0

    cdef inline void add(self, Observation item) noexcept:
        self.items[self.size] = item
        self.size += self.is_under(&item, self.levels)

    cdef inline int put(self, Observation item) except -1:
        self.claim(item.label)
        self.add(item)
        return 0

    cdef void remove(self, Observation item) noexcept:
        try:
            self.put(Observation(item.position, item.label, -item.weight))
        except MemoryError:
            self.lacking = True

    cdef int raise_level(self, size_t stratum, uint8_t level) except -1:
        """Before the observations of a sample with this level are added."""
        self.reserve_strata(stratum + 1)
        self.levels[stratum] = max(self.levels[stratum], level)
        return 0

    cdef void rescale(self, double factor) noexcept:
        cdef size_t i
        for i in range(self.size):
            self.items[i].weight *= factor

    cdef void prune(self, double floor) noexcept:
        """Let go of the observations that are under `floor`, or over their limit."""
        cdef size_t i, kept = 0, n_sorted = 0
        cdef bint stays
        for i in range(self.size):
            stays = (self.items[i].weight >= floor) & self.is_under(&self.items[i], self.levels)
            self.items[kept] = self.items[i]
            kept, n_sorted = kept + stays, n_sorted + (stays & (i < self.n_sorted))
        self.size, self.n_sorted = kept, n_sorted

    cdef int compact(self) except -1:
        """Merge the observations that repeat, and thin out the rest. No query can tell."""
        merge_repeats(self)
        thin(self, self.levels, 2 if self.windowed else 1)
        self.prune(5e-324)
        return 0

    cdef int sort(self) except -1:
        """Put all in order, and merge those that repeat."""
        if self.size - self.n_sorted > FEW_UNSORTED:
            self.compact()
            qsort(self.items, self.size, sizeof(Observation), by_position_and_label)
            self.n_sorted = self.size
        cdef size_t i, at, n = self.n_sorted
        cdef Observation item
        for i in range(self.n_sorted, self.size):
            item = self.items[i]
            at = self.place_of(item.position, item.label)
            if at < n and not by_position_and_label(&self.items[at], &item):
                merge_weight(&self.items[at], item.weight)
            else:
                memmove(self.items + at + 1, self.items + at, (n - at) * sizeof(Observation))
                self.items[at] = item
                self.n_sorted = n = n + 1
        self.size = n
        return 0

    cdef size_t place_of(self, uint64_t position, uint64_t label) noexcept:
        """How many of the sorted observations come before this one."""
        cdef Observation wanted = Observation(position, label, 0)
        cdef size_t low = 0, size = self.n_sorted
        while size:
            low += (by_position_and_label(&self.items[low + size // 2], &wanted) < 0) * (size - size // 2)
            size //= 2
        return low

    cdef bint may_be_stale(self) noexcept:
        """Whether it may lack numbers that a sample of a window's present rows would have."""
        cdef size_t i
        for i in range(self.n_strata if self.windowed else 0):
            if self.levels[i]:
                return True
        return self.lacking

    cdef int find_levels(self, uint8_t* levels) except -1:
        """After `sort`, give the levels that the rows held would have had by themselves.

        False if so many have left a window that those might be lower than its own, and it must be built anew.
        """
        cdef size_t i
        memcpy(levels, self.levels, self.n_strata)
        thin(self, levels, 1)
        for i in range(self.n_strata if self.windowed else 0):
            if 0 < levels[i] == self.levels[i]:
                return False
        return not self.lacking


cdef inline uint64_t hash_of_bits(uint64_t bits) noexcept nogil:
    """A whole number's bits end in zeros, which a product would hardly mix, so the halves swap first."""
    return (bits >> 32 | bits << 32) * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t limit_of(uint8_t level) noexcept nogil:
    return LIMITS[level & 3] >> (level >> 2)


cdef inline double rate_of(int level) noexcept nogil:
    """The share of the numbers that a level keeps."""
    return limit_of(level) / <double>UINT64_MAX


cdef inline size_t stratum_size(size_t n_strata) noexcept:
    return max(LEAST_STRATUM, SAMPLE_SIZE // max(n_strata, <size_t>1))


cdef inline void merge_weight(Observation* item, double weight) noexcept:
    """What is left after a value's last row has been taken back is rounding, and becomes 0."""
    item.weight = item.weight + weight if item.weight + weight > -1e-9 * weight else 0


cdef int by_position_and_label(const void* a, const void* b) noexcept nogil:
    cdef const Observation* x = <Observation*>a
    cdef const Observation* y = <Observation*>b
    if x.position != y.position:
        return (x.position > y.position) - (x.position < y.position)
    return (x.label > y.label) - (x.label < y.label)


cdef int merge_repeats(DistinctSample self) except -1:
    """Each goes into the first of its kind, which a hash table finds, and is left with no weight."""
    cdef size_t i, at
    cdef int bits = 4
    cdef Observation* item
    while <size_t>1 << bits < 4 * self.size:
        bits += 1
    cdef uint32_t* slots = <uint32_t*>zeroed(<size_t>1 << bits, sizeof(uint32_t))  # a place plus one
    for i in range(self.size):
        item = &self.items[i]
        at = split_mix(item.position, item.label) >> 64 - bits
        while slots[at] and by_position_and_label(&self.items[slots[at] - 1], item):
            at = (at + 1) & ((<size_t>1 << bits) - 1)
        if slots[at]:
            merge_weight(&self.items[slots[at] - 1], item.weight)
            item.weight = 0
        else:
            slots[at] = i + 1
    PyMem_Free(slots)
    return 0


cdef int thin(DistinctSample self, uint8_t* levels, size_t spare) except -1:
    """Raise each of these levels until its stratum is at most `spare` times the size that a query has."""
    cdef size_t i, most = 0, n_held = 0
    cdef bint is_over = self.size > spare * LEAST_STRATUM
    cdef size_t* counts = <size_t*>zeroed(self.n_strata, sizeof(size_t))
    while is_over:
        for i in range(self.size):
            counts[self.stratum_of(self.items[i].label)] += (
                (self.items[i].weight > 0) & self.is_under(&self.items[i], levels)
            )
        for i in range(0 if most else self.n_strata):
            n_held += counts[i] > 0
        most, is_over = spare * stratum_size(1 if self.numeric else n_held), False
        for i in range(self.n_strata):
            if counts[i] > most and levels[i] < TOP_LEVEL:
                levels[i], is_over = levels[i] + 1, True
            counts[i] = 0
    PyMem_Free(counts)
    return 0
