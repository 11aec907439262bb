"""The columns of every contingency table, read once for all features: labels, or bins of a numeric target.

Chance and evidence depend on how many rows a weight stands for. A class's weights are numbers of rows if they
are whole and differ. Otherwise its rows count as Kish's effective number, (Σw)² / Σw². That is their
true number under class weights, or one weight for all. Decay lowers that number alike for all classes.
"""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from streamfeat._kernels.base cimport Sum, add_to, ln, rows_per_weight, value_of


cdef struct Class:
    double total  # its weight in all rows
    double per_weight  # the rows that a unit of that weight stands for, decay apart
    bint has_counts  # whether its weights are numbers of rows
    double count, first, second, fractional  # the sums of its labels, from which those two follow


cdef struct Placed:
    uint64_t middle  # of a target's bucket
    uint32_t label  # that bucket's id among the labels


@cython.final
@cython.no_gc
cdef class Classes:
    cdef Class* entries
    cdef size_t size, n_held  # all, and those that have weight
    cdef double total, entropy  # the weight of all rows, and the classes' entropy in nats
    cdef double decayed  # Σ total × per_weight: the rows, each counted as what decay has left of it
    cdef double unit  # how much of that makes one effective row; 1 without decay
    cdef size_t n_counting  # the classes that have counts
    cdef bint numeric  # whether they are bins of a numeric target

    cdef uint32_t* class_of  # by label id
    cdef uint64_t* edges  # of a numeric target: the position at which each class begins

    cdef Chance expectation
    cdef bint expects  # whether that has been prepared for these classes
    cdef Scratch entry_room, label_room, edge_room

    def __cinit__(self):
        self.expectation = Chance()
        self.entry_room, self.label_room, self.edge_room = Scratch(), Scratch(), Scratch()

    cdef int begin(self, size_t size) except -1:
        """Empty classes, which the caller gives a `total` and a `per_weight`, and then calls `finish`."""
        self.entries = <Class*>self.entry_room.room(size + 2, sizeof(Class))
        memset(self.entries, 0, (size + 2) * sizeof(Class))
        self.size, self.unit, self.n_counting, self.expects = size, 1, 0, False
        return 0

    cdef void finish(self) noexcept:
        cdef size_t i
        cdef Sum total = Sum(0, 0), decayed = Sum(0, 0), entropy = Sum(0, 0)
        for i in range(self.size):
            add_to(&total, self.entries[i].total)
            add_to(&decayed, self.entries[i].total * self.entries[i].per_weight)
        self.total, self.decayed, self.n_held = value_of(total), value_of(decayed), 0
        for i in range(self.size):
            if self.entries[i].total > 0:
                self.n_held += 1
                add_to(&entropy, self.entries[i].total * ln(self.total / self.entries[i].total))
        self.entropy = max(0.0, value_of(entropy) / self.total) if self.n_held else 0

    cdef int read(self, Labels labels) except -1:
        cdef size_t i
        self.numeric = labels.numeric
        self.class_of = <uint32_t*>self.label_room.room(labels.end + 2, sizeof(uint32_t))
        for i in range(labels.end + 2):  # the labels 0 and 1 are read even if they have not come
            self.class_of[i] = 0 if labels.numeric else i
        if labels.numeric:  # the target's bins depend on the number of rows, which one class for all tells
            sum_labels(self, labels, 1)
        return sum_labels(self, labels, bin_target(self, labels) if labels.numeric else labels.end)

    cdef inline double n_rows(self) noexcept:
        return self.decayed / self.unit

    cdef size_t n_bins(self) noexcept:
        """A numeric target has bins too, so the cells are many more, and a short table needs fewer."""
        return bins_for(self.n_rows(), 4, 32) if self.numeric else bins_for(self.n_rows(), 16, 64)

    cdef uint32_t class_at(self, uint64_t position) noexcept:
        """That of a numeric target's exact value."""
        cdef size_t half, low = 0, size = self.size
        while size > 1:
            half = size // 2
            low, size = low + (half if self.edges[low + half] <= position else 0), size - half
        return low

    cdef Chance chance(self):
        cdef size_t i
        cdef double total, per_weight
        if not self.expects:
            self.expectation.begin(self.size)
            for i in range(self.size):
                total, per_weight = self.entries[i].total, self.entries[i].per_weight
                if total > 0:
                    self.expectation.add_class(total * per_weight / self.unit, 1 / per_weight)
            self.expectation.finish()
            self.expects = True
        return self.expectation


cdef int sum_labels(Classes self, Labels labels, size_t n_classes) except -1:
    cdef size_t i
    cdef Class* entry
    cdef const Label* label
    cdef double square = 0
    self.begin(n_classes)
    for i in range(labels.end):
        entry, label = &self.entries[self.class_of[i]], &labels.entries[i]
        entry.total += label.weight.high
        entry.count += label.count.high
        entry.first += label.first.high
        entry.second += label.second.high
        entry.fractional += label.fractional.high
    for i in range(n_classes):
        entry = &self.entries[i]
        entry.per_weight = rows_per_weight(entry.count, entry.first, entry.second, entry.fractional)
        entry.has_counts = entry.per_weight == 1 and entry.second > entry.first * (1 + 1e-9)
        self.n_counting += entry.has_counts
        square += entry.first * entry.per_weight
    self.finish()
    self.unit = square / self.decayed if square > 0 < self.decayed else 1
    return 0


cdef Py_ssize_t bin_target(Classes self, Labels labels) except -1:
    """Give each of a numeric target's buckets its class, and count the classes."""
    cdef size_t i, size = 0, n_classes = 0
    cdef Label* label
    cdef int shift = 0
    cdef Scratch place_room = Scratch(), middle_room = Scratch(), mass_room = Scratch(), bin_room = Scratch()
    cdef Placed* placed = <Placed*>place_room.room(labels.end, sizeof(Placed))
    cdef uint64_t* middles = <uint64_t*>middle_room.room(labels.end, sizeof(uint64_t))
    cdef double* masses = <double*>mass_room.room(labels.end, sizeof(double))
    cdef uint32_t* bins = <uint32_t*>bin_room.room(labels.end, sizeof(uint32_t))
    self.edges = <uint64_t*>self.edge_room.room(labels.end, sizeof(uint64_t))
    for i in range(labels.end):
        label = &labels.entries[i]
        if label.rows:
            placed[size] = Placed(middle_of(label.key, label.shift), i)
            size, shift = size + 1, label.shift
    qsort(placed, size, sizeof(Placed), by_middle)
    for i in range(size):
        middles[i], masses[i] = placed[i].middle, labels.entries[placed[i].label].weight.high
    if labels.most > TARGET_BUCKETS:  # a window, which has one era and holds spare buckets
        shift = least_shift(middles, size, shift, TARGET_BUCKETS)
        for i in range(size):
            middles[i] = middle_of(middles[i], shift)
    cut_at_middles(masses, middles, size, self.n_bins(), bins)
    for i in range(size):  # `cut` may pass over a bin, and the classes are those that are left
        if i == 0 or bins[i] != bins[i - 1]:
            self.edges[n_classes] = labels.entries[placed[i].label].key
            n_classes += 1
        self.class_of[placed[i].label] = n_classes - 1
    return n_classes


cdef int by_middle(const void* a, const void* b) noexcept nogil:
    return ((<Placed*>a).middle > (<Placed*>b).middle) - ((<Placed*>a).middle < (<Placed*>b).middle)
