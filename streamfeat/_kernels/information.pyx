# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The mutual information of one feature's contingency table, and how much of it is chance.

`prepare` reads the labels once for all features. Then, for each feature: `begin`, add its lines, `finish`.
The rows that lack the feature make one more line, so the result is
MI(present; label) + share present × MI(value; label | present).
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport log
from libc.stdlib cimport qsort
from libc.string cimport memset

from .buckets cimport bins_for, cut, least_shift, middle_of, position_of
from .chance cimport expected
from .formulas cimport accumulate, rest
from .labels cimport TARGET_BUCKETS, Label
from .memory cimport resized, roomier

cdef enum:
    KNOWN_BITS = 10


@cython.final
cdef class Information:
    def __dealloc__(self):
        PyMem_Free(self.class_of)
        PyMem_Free(self.balance)
        PyMem_Free(self.classes)
        PyMem_Free(self.runs)
        PyMem_Free(self.pending)
        PyMem_Free(self.present)
        PyMem_Free(self.margins)
        PyMem_Free(self.sources)
        PyMem_Free(self.masses)
        PyMem_Free(self.bins)
        PyMem_Free(self.known)

    cdef int prepare(self, Labels labels) except -1:
        cdef size_t i
        cdef double weight
        cdef Sum entropy = Sum(0, 0)
        reserve_labels(self, labels.end + 2)  # the labels 0 and 1 are read even if they have not come
        memset(self.classes, 0, (labels.end + 2) * sizeof(Class))
        self.numeric, self.total, self.n_classes = labels.numeric, labels.total.high, labels.end
        self.unit = labels.square.high / self.total if labels.square.high > 0 < self.total else 1
        self.n_held = self.n_runs = self.n_pending = self.n_present = self.knows = 0
        for i in range(labels.end + 2):
            weight = labels.entries[i].total.weight if i < labels.end else 0
            # Every label weighs the same, so that a rare one has bins of its own.
            self.class_of[i], self.balance[i] = i, 1 if labels.numeric or weight <= 0 else 1 / weight
        if labels.numeric:
            bin_target(self, labels)
        for i in range(labels.end):
            self.classes[self.class_of[i]].total += labels.entries[i].total.weight
        for i in range(self.n_classes):
            weight = self.classes[i].total
            if weight > 0 < self.total:
                self.n_held += 1
                accumulate(&entropy.high, &entropy.low, weight / self.total * log(self.total / weight))
        self.entropy = max(0.0, entropy.high)
        return 0

    cdef int begin(self, size_t most_lines) except -1:
        cdef size_t i
        reserve_lines(self, most_lines + 1)
        for i in range(self.n_present):
            self.classes[self.present[i]].present = 0
        self.n_lines, self.n_present, self.sum = 0, 0, Sum(0, 0)
        return 0

    cdef void add_line(self, const Line* line) noexcept:
        take(self, NULL, line)
        end_line(self)

    cdef int add_bins(self, Histogram newest, size_t most_buckets) except -1:
        """Begin a feature, with a line for each bin of its histograms."""
        cdef size_t i, j, size = gather(self, newest, most_buckets), n_places = 0
        cdef Source* source
        cdef double mass, first = self.balance[0], second = self.balance[1]
        for i in range(size):
            source = &self.sources[i]
            mass = source.pair[0] * first + source.pair[1] * second
            for j in range(source.line.size if source.line != NULL else 0):
                mass += source.line.cells[j].weight * self.balance[source.line.cells[j].label]
            if i and source.middle == self.sources[i - 1].middle:
                self.masses[n_places - 1] += mass
            else:
                self.masses[n_places] = mass
                n_places += 1
            source.place = n_places - 1
        cut(self.masses, n_places, n_bins(self), self.bins)
        cdef double[2] pair
        i = 0
        while i < size:
            first, second, j = 0, 0, self.bins[self.sources[i].place]
            while i < size and self.bins[self.sources[i].place] == j:
                first, second = first + self.sources[i].pair[0], second + self.sources[i].pair[1]
                take(self, NULL, self.sources[i].line)
                i += 1
            pair[0], pair[1] = first, second
            take(self, pair, NULL)
            end_line(self)
        return 0

    cdef int add_buckets(self, Histogram newest) except -1:
        """Begin a feature, with a line for each bucket. No way of joining them has more information."""
        cdef size_t i
        for i in range(gather(self, newest, <size_t>-1)):
            take(self, self.sources[i].pair, self.sources[i].line)
            end_line(self)
        return 0

    cdef double present_entropy(self) noexcept:
        """The entropy of the labels within a feature's only line."""
        cdef size_t i
        cdef double share
        cdef Sum entropy = Sum(0, 0)
        for i in range(self.n_present):
            share = self.classes[self.present[i]].present / self.margins[0]
            accumulate(&entropy.high, &entropy.low, -share * log(share))
        return entropy.high

    cdef double finish(self) noexcept:
        """Add the line of absence, and give the mutual information. It takes O(the labels present)."""
        cdef size_t i
        cdef Class* entry
        cdef Sum absent = Sum(0, 0), others = Sum(self.total, 0)
        for i in range(self.n_present):
            entry = &self.classes[self.present[i]]
            accumulate(&absent.high, &absent.low, rest(entry.total, entry.present))
            accumulate(&others.high, &others.low, -entry.total)
        # The labels that never have the feature count as one.
        cdef double never = others.high if self.n_present < self.n_held else 0, margin = absent.high + never
        if margin > 0:
            for i in range(self.n_present):
                entry = &self.classes[self.present[i]]
                add_term(self, rest(entry.total, entry.present), margin, entry.total)
            add_term(self, never, margin, never)
            self.margins[self.n_lines] = margin
            self.n_lines += 1
        # Rounding can leave this much of what is really 0.
        return self.sum.high / self.total if self.sum.high > 1e-13 * self.entropy * self.total else 0

    cdef double chance(self) except -1:
        """The mutual information expected of the finished table, were its labels shuffled."""
        cdef size_t i
        cdef Sum total = Sum(0, 0)
        cdef Known* known
        if not self.n_runs:
            find_runs(self)
        if self.n_lines > 64 and not self.knows:
            self.known = <Known*>resized(self.known, 1 << KNOWN_BITS, sizeof(Known))
            memset(self.known, 0, sizeof(Known) << KNOWN_BITS)
            self.knows = True
        for i in range(self.n_lines):
            if not self.knows:
                accumulate(&total.high, &total.low, line_chance(self, self.margins[i]))
                continue
            known = &self.known[(position_of(self.margins[i]) >> 20) * 0x9E3779B97F4A7C15ULL >> 64 - KNOWN_BITS]
            if known.weight != self.margins[i]:
                known[0] = Known(self.margins[i], line_chance(self, self.margins[i]))
            accumulate(&total.high, &total.low, known.chance)
        return max(0.0, total.high * self.unit / self.total)


cdef inline size_t n_bins(Information self) noexcept:
    """A numeric target has bins too, so the cells are many more, and a short table needs fewer."""
    return bins_for(self.total / self.unit, 4 if self.numeric else 16, 32 if self.numeric else 64)


cdef inline void pend(Information self, uint32_t label, double weight) noexcept:
    cdef uint32_t id = self.class_of[label]
    if weight > 0:
        self.pending[self.n_pending] = id
        self.n_pending += self.classes[id].pending == 0
        self.classes[id].pending += weight


cdef inline void take(Information self, const double* pair, const Line* line) noexcept:
    cdef size_t i
    for i in range(2 if pair != NULL else 0):
        pend(self, i, pair[i])
    for i in range(line.size if line != NULL else 0):
        pend(self, line.cells[i].label, line.cells[i].weight)


cdef void end_line(Information self) noexcept:
    cdef size_t i
    cdef Class* entry
    cdef Sum margin = Sum(0, 0)
    for i in range(self.n_pending):
        accumulate(&margin.high, &margin.low, self.classes[self.pending[i]].pending)
    for i in range(self.n_pending):
        entry = &self.classes[self.pending[i]]
        add_term(self, entry.pending, margin.high, entry.total)
        self.present[self.n_present] = self.pending[i]
        self.n_present += entry.present == 0
        entry.present, entry.pending = entry.present + entry.pending, 0
    if self.n_pending:
        self.margins[self.n_lines] = margin.high
        self.n_lines, self.n_pending = self.n_lines + 1, 0


cdef inline void add_term(Information self, double cell, double line, double column) noexcept:
    if cell > 0 and column > 0:
        accumulate(&self.sum.high, &self.sum.low, cell * log(cell * self.total / (line * column)))


cdef Py_ssize_t gather(Information self, Histogram newest, size_t most_buckets) except -1:
    """Begin a feature, and list the buckets of all its eras in ascending order."""
    cdef size_t size = 0, merged, own, i
    cdef int shift
    cdef uint64_t middle
    cdef Source* source
    cdef Histogram histogram = newest
    while histogram is not None:
        size, histogram = size + histogram.size, histogram.older
    self.begin(size)
    size, histogram = 0, newest
    while histogram is not None:
        shift = least_shift(histogram.buckets, histogram.size, histogram.shift, most_buckets)
        merged, size = size, size + histogram.size
        for own in range(histogram.size, 0, -1):
            i = own - 1
            middle = middle_of(histogram.buckets[i], shift)
            while merged and self.sources[merged - 1].middle > middle:
                merged -= 1
                self.sources[merged + own] = self.sources[merged]
            source = &self.sources[merged + i]
            source.middle, source.pair, source.line = middle, histogram.pairs[i].weights, NULL
            if histogram.lines != NULL:
                source.line = &histogram.lines[i]
        histogram = histogram.older
    return size


cdef int bin_target(Information self, Labels labels) except -1:
    """Make the classes bins of the target's buckets. Each source's `place` is a label's id."""
    cdef size_t i, size = 0, n_places = 0
    cdef Label* label
    cdef int shift = 0
    reserve_lines(self, labels.end)
    for i in range(labels.end):
        label, self.class_of[i] = &labels.entries[i], 0
        if label.total.rows:
            self.sources[size] = Source(middle_of(label.bucket, label.shift), NULL, NULL, i)
            size, shift = size + 1, label.shift
    qsort(self.sources, size, sizeof(Source), by_middle)
    if labels.most > TARGET_BUCKETS:  # a window, which has one era and holds spare buckets
        for i in range(size):
            (<uint64_t*>self.masses)[i] = self.sources[i].middle
        shift = least_shift(<uint64_t*>self.masses, size, shift, TARGET_BUCKETS)
    else:
        shift = 0
    for i in range(size):
        if not i or (self.sources[i].middle ^ self.sources[i - 1].middle) >> shift:
            self.masses[n_places] = 0
            n_places += 1
        self.masses[n_places - 1] += labels.entries[self.sources[i].place].total.weight
        self.class_of[self.sources[i].place] = n_places - 1
    cut(self.masses, n_places, n_bins(self), self.bins)
    for i in range(size):
        self.class_of[self.sources[i].place] = self.bins[self.class_of[self.sources[i].place]]
    self.n_classes = self.bins[n_places - 1] + 1 if size else 0
    return 0


cdef int by_middle(const void* a, const void* b) noexcept nogil:
    return ((<Source*>a).middle > (<Source*>b).middle) - ((<Source*>a).middle < (<Source*>b).middle)


cdef int by_rows(const void* a, const void* b) noexcept nogil:
    return ((<Run*>a).n_rows > (<Run*>b).n_rows) - ((<Run*>a).n_rows < (<Run*>b).n_rows)


cdef void find_runs(Information self) noexcept:
    cdef size_t i
    for i in range(self.n_classes):
        self.runs[i] = Run(self.classes[i].total / self.unit, 1)
    qsort(self.runs, self.n_classes, sizeof(Run), by_rows)
    for i in range(self.n_classes):
        if self.n_runs and self.runs[i].n_rows == self.runs[self.n_runs - 1].n_rows:
            self.runs[self.n_runs - 1].count += 1
        elif self.runs[i].n_rows > 0:
            self.runs[self.n_runs] = self.runs[i]
            self.n_runs += 1


cdef double line_chance(Information self, double weight) noexcept:
    cdef size_t i
    cdef double chance = 0
    for i in range(self.n_runs):
        chance += self.runs[i].count * expected(weight / self.unit, self.runs[i].n_rows, self.total / self.unit)
    return chance


cdef int reserve_labels(Information self, size_t size) except -1:
    if size > self.label_room:
        size = roomier(self.label_room, size)
        self.class_of = <uint32_t*>resized(self.class_of, size, sizeof(uint32_t))
        self.balance = <double*>resized(self.balance, size, sizeof(double))
        self.classes = <Class*>resized(self.classes, size, sizeof(Class))
        self.runs = <Run*>resized(self.runs, size, sizeof(Run))
        self.pending = <uint32_t*>resized(self.pending, size, sizeof(uint32_t))
        self.present = <uint32_t*>resized(self.present, size, sizeof(uint32_t))
        self.label_room = size
    return 0


cdef int reserve_lines(Information self, size_t size) except -1:
    if size > self.line_room:
        size = roomier(self.line_room, size)
        self.margins = <double*>resized(self.margins, size, sizeof(double))
        self.sources = <Source*>resized(self.sources, size, sizeof(Source))
        self.masses = <double*>resized(self.masses, size, sizeof(double))
        self.bins = <uint32_t*>resized(self.bins, size, sizeof(uint32_t))
        self.line_room = size
    return 0
