"""The mutual information of one feature's contingency table, H(class) − H(class | line).

`prepare` and `sum_classes` read the labels once for all features. Then, for each feature: `begin`, add its
lines, and `finish`. The rows that lack the feature make one more line, so the result is
MI(present; label) + share present × MI(value; label | present).
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport Sum, add_to, ln, resized, rest, roomier, value_of


cdef struct Class:  # a column of the contingency table: a label, or a bin of a numeric target
    double present  # its weight in the finished lines
    double pending  # and in the line that is being added up


cdef double NOISE = 1e-13  # what rounding can leave of a difference of entropies that is really 0


@cython.final
cdef class Information:
    cdef bint numeric  # whether the classes are bins of a numeric target
    cdef double total, entropy  # the weight of all rows, and the classes' entropy in nats
    cdef double unit  # the weight that counts as one row
    cdef size_t n_classes, n_held  # all, and those that have weight
    cdef Chance expectation
    cdef bint expects  # whether that has been prepared for these classes

    cdef uint32_t* class_of  # by label id
    cdef double* balance  # by label id: what a unit of its weight counts when bins are cut
    cdef Class* classes
    cdef double* totals  # by class: its weight in all rows
    cdef uint32_t* pending  # the classes that the unfinished line has
    cdef uint32_t* present  # the classes that a finished line has
    cdef size_t n_pending, n_present
    cdef size_t label_room  # the length of those six arrays

    cdef Sum doubt  # weight × H(class | line), summed over the finished lines
    cdef double* margins  # the weight of each finished line
    cdef size_t n_lines
    cdef uint64_t* middles  # these five are by bucket, and scratch for cutting bins
    cdef TwoWeights* pairs
    cdef Line* lines  # which share their cells with a histogram's
    cdef double* masses
    cdef uint32_t* bins
    cdef size_t line_room  # the length of those six arrays

    def __cinit__(self):
        self.expectation = Chance()

    def __dealloc__(self):
        PyMem_Free(self.class_of)
        PyMem_Free(self.balance)
        PyMem_Free(self.classes)
        PyMem_Free(self.totals)
        PyMem_Free(self.pending)
        PyMem_Free(self.present)
        PyMem_Free(self.margins)
        PyMem_Free(self.middles)
        PyMem_Free(self.pairs)
        PyMem_Free(self.lines)
        PyMem_Free(self.masses)
        PyMem_Free(self.bins)

    cdef int prepare(self, Labels labels) except -1:
        """Make each label a class."""
        cdef size_t i, size = labels.end + 2  # the labels 0 and 1 are read even if they have not come
        cdef double weight
        reserve_labels(self, size)
        memset(self.classes, 0, size * sizeof(Class))
        self.numeric, self.total, self.n_classes = labels.numeric, labels.total.high, labels.end
        self.unit = labels.square.high / self.total if labels.square.high > 0 < self.total else 1
        self.n_pending, self.n_present, self.expects = 0, 0, False
        for i in range(size):
            weight = labels.entries[i].total.weight if i < labels.end else 0
            # Every label weighs the same, so that a rare one has bins of its own.
            self.balance[i] = 1 if labels.numeric or weight <= 0 else 1 / weight
            self.class_of[i], self.totals[i] = i, 0
        return 0

    cdef void sum_classes(self, Labels labels) noexcept:
        cdef size_t i
        cdef Sum entropy = Sum(0, 0)
        for i in range(labels.end):
            self.totals[self.class_of[i]] += labels.entries[i].total.weight
        self.n_held = 0
        for i in range(self.n_classes):
            if self.totals[i] > 0 < self.total:
                self.n_held += 1
                add_to(&entropy, self.totals[i] * ln(self.total / self.totals[i]))
        self.entropy = max(0.0, value_of(entropy) / self.total) if self.n_held else 0

    cdef int begin(self, size_t most_lines) except -1:
        cdef size_t i
        reserve_lines(self, most_lines + 1)
        for i in range(self.n_present):
            self.classes[self.present[i]].present = 0
        self.n_lines, self.n_present, self.doubt = 0, 0, Sum(0, 0)
        return 0

    cdef void add_line(self, const Line* line) noexcept:
        pend_cells(self, line)
        end_line(self)

    cdef void end_line(self) noexcept:
        end_line(self)

    cdef double finish(self) noexcept:
        """Add the line of absence, and give the mutual information. It takes O(the labels present)."""
        cdef size_t i
        cdef uint32_t id
        cdef double absent, total
        # Σ weight × ln(N / weight) over the classes that never have the feature, and their weight.
        cdef Sum never = Sum(self.entropy * self.total, 0), others = Sum(self.total, 0), line = Sum(0, 0)
        cdef bint has_others = self.n_present < self.n_held
        for i in range(self.n_present):
            id = self.present[i]
            total = self.totals[id]
            add_to(&line, rest(total, self.classes[id].present))
            if has_others and total > 0:
                add_to(&others, -total)
                add_to(&never, -total * ln(self.total / total))
        cdef double margin = value_of(line) + (max(0.0, value_of(others)) if has_others else 0)
        if margin > 0:
            for i in range(self.n_present):
                absent = rest(self.totals[self.present[i]], self.classes[self.present[i]].present)
                add_to(&self.doubt, absent * ln(margin / absent) if absent else 0)
            if has_others:
                add_to(&self.doubt, value_of(never) + value_of(others) * ln(margin / self.total))
            self.margins[self.n_lines] = margin
            self.n_lines += 1
        cdef double shared = self.entropy - value_of(self.doubt) / self.total
        return shared if shared > NOISE else 0

    cdef double chance(self) except -1:
        """The mutual information expected of the finished table, were its labels shuffled."""
        if not self.expects:
            self.expectation.prepare(self.totals, self.n_classes, self.total, self.unit)
            self.expects = True
        return self.expectation.of(self.margins, self.n_lines)


cdef inline void end_line(Information self) noexcept:
    cdef size_t i, size = self.n_pending
    cdef Class* entry
    cdef Sum total = Sum(0, 0)
    for i in range(size):
        add_to(&total, self.classes[self.pending[i]].pending)
    cdef double margin = value_of(total)
    cdef double log_margin = ln(margin) if size > 1 else 0
    for i in range(size):
        entry = &self.classes[self.pending[i]]
        if size > 1:
            add_to(&self.doubt, entry.pending * (log_margin - ln(entry.pending)))
        if entry.present == 0:
            self.present[self.n_present] = self.pending[i]
            self.n_present += 1
        entry.present, entry.pending = entry.present + entry.pending, 0
    self.margins[self.n_lines] = margin
    self.n_lines, self.n_pending = self.n_lines + (size > 0), 0


cdef int reserve_labels(Information self, size_t size) except -1:
    if size > self.label_room:
        size = roomier(self.label_room, size)
        self.class_of = <uint32_t*>resized(self.class_of, size, sizeof(uint32_t))
        self.balance = <double*>resized(self.balance, size, sizeof(double))
        self.classes = <Class*>resized(self.classes, size, sizeof(Class))
        self.totals = <double*>resized(self.totals, size, sizeof(double))
        self.pending = <uint32_t*>resized(self.pending, size, sizeof(uint32_t))
        self.present = <uint32_t*>resized(self.present, size, sizeof(uint32_t))
        self.label_room = size
    return 0


cdef int reserve_lines(Information self, size_t size) except -1:
    if size > self.line_room:
        size = roomier(self.line_room, size)
        self.margins = <double*>resized(self.margins, size, sizeof(double))
        self.middles = <uint64_t*>resized(self.middles, size, sizeof(uint64_t))
        self.pairs = <TwoWeights*>resized(self.pairs, size, sizeof(TwoWeights))
        self.lines = <Line*>resized(self.lines, size, sizeof(Line))
        self.masses = <double*>resized(self.masses, size, sizeof(double))
        self.bins = <uint32_t*>resized(self.bins, size, sizeof(uint32_t))
        self.line_room = size
    return 0


cdef inline void pend(Information self, uint32_t label, double weight) noexcept:
    """Add to the unfinished line."""
    cdef uint32_t id = self.class_of[label]
    if weight > 0:
        self.pending[self.n_pending] = id
        self.n_pending += self.classes[id].pending == 0
        self.classes[id].pending += weight


cdef inline void pend_cells(Information self, const Line* line) noexcept:
    cdef size_t i
    for i in range(line.size):
        pend(self, line.cells[i].label, line.cells[i].weight)
