"""The weight of each label in each bucket of one feature's numbers.

While the shift is 0, each bucket is one number. Just before buckets may have to be joined, the histogram
begins a sample of its numbers, from which a query can look inside a bucket.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memmove, memset

from streamfeat._kernels.base cimport resized, roomier, zeroed


cdef struct TwoWeights:
    double[2] weights  # of the labels 0 and 1


@cython.final
@cython.no_gc
cdef class Histogram:
    cdef Rules rules
    cdef uint64_t* buckets  # ascending; none is empty, but between `claim` and `add`
    cdef TwoWeights* pairs  # by bucket: the usual two labels, in a fraction of the room that cells take
    cdef Line* lines  # by bucket: the labels that `pairs` lacks; NULL until there is one
    cdef size_t size, capacity  # in buckets
    cdef size_t most  # the buckets past which it coarsens
    cdef int shift  # the low bits of a position that its bucket ignores, from 0 to 63
    cdef int known_shift, has_chasm  # what queries have found of the buckets; −1 once those have changed
    cdef uint32_t n_paired  # the labels in `pairs` alone: 2; or 0 in a window, where `pairs` copies exact cells
    cdef DistinctSample sample  # None for as long as the buckets say all that it would

    cdef size_t place  # of the bucket that was last claimed
    cdef Cell* cell  # that was claimed with it, unless the label is paired

    cdef double era  # which rows it takes under decay; else 0
    cdef double weight  # of all its rows; kept up under decay only
    cdef Histogram older  # that of an earlier era, or None

    def __cinit__(self, Rules rules not None, double era):
        self.rules, self.era, self.n_paired = rules, era, 0 if rules.windowed else 2
        self.most = with_spares(rules.most_buckets, rules.windowed)
        if rules.numeric_target:  # the buckets do not hold the target's exact values, so it begins at once
            self.sample = DistinctSample(rules)

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.size if self.lines != NULL else 0):
            clear_line(&self.lines[i])
        PyMem_Free(self.buckets)
        PyMem_Free(self.pairs)
        PyMem_Free(self.lines)

    def __sizeof__(self):
        cdef size_t i, size = sizeof(Histogram) + self.capacity * (sizeof(uint64_t) + sizeof(TwoWeights))
        if self.lines != NULL:
            size += self.capacity * sizeof(Line)
            for i in range(self.size):
                size += self.lines[i].capacity * sizeof(Cell)
        for part in (self.sample, self.older):
            size += 0 if part is None else part.__sizeof__()
        return size

    cdef int claim(self, uint64_t position, uint32_t label) except -1:
        """Make room for the label in the position's bucket. Follow it with `add`, or else `prune`."""
        cdef uint64_t bucket = bucket_of(position, self.shift)
        if self.place >= self.size or self.buckets[self.place] != bucket:
            self.place = bucket_place(self, bucket)
            if self.place == self.size or self.buckets[self.place] != bucket:
                if self.size >= self.rules.most_buckets:
                    self.begin_sample()
                insert_bucket(self, self.place, bucket)
        if label >= self.n_paired:
            if self.lines == NULL:
                self.lines = <Line*>zeroed(self.capacity, sizeof(Line))
            self.cell = claim_cell(&self.lines[self.place], label)
        return 0

    cdef inline void add(self, Cell cell) noexcept:
        self.weight += cell.weight
        if cell.label < self.n_paired:
            self.pairs[self.place].weights[cell.label] += cell.weight
        else:
            add_to_cell(self.cell, cell)
            if cell.label < 2:
                self.pairs[self.place].weights[cell.label] = self.cell.weight

    cdef int put(self, uint64_t position, Cell cell, bint is_exact) except -1:
        """Add a cell in one step, for a table that is thrown away if this fails.

        If its rows have exactly this position, they are offered to the sample too.
        """
        self.claim(position, cell.label)
        self.add(cell)
        if is_exact and self.sample is not None:
            self.sample.put(Observation(position, cell.label, cell.weight))
        return self.coarsen(0) if self.size > self.most else 0

    cdef int begin_sample(self) except -1:
        cdef size_t i, j
        cdef Cell cell
        if self.sample is not None:
            return 0
        cdef DistinctSample sample = DistinctSample(self.rules)
        for i in range(self.size):
            for j in range(self.n_cells(i)):
                cell = self.cell_at(i, j)
                if cell.weight:
                    sample.put(Observation(self.buckets[i], cell.label, cell.weight))
        self.sample = sample
        return 0

    cdef inline size_t n_cells(self, size_t place) noexcept:
        return self.n_paired + (self.lines[place].size if self.lines != NULL else 0)

    cdef inline Cell cell_at(self, size_t place, size_t i) noexcept:
        """A bucket's cells, by ascending label. That of a paired label has only a weight, which may be 0."""
        if i < self.n_paired:
            return Cell(self.pairs[place].weights[i], 0, 0, i, 1)
        return self.lines[place].cells[i - self.n_paired]

    cdef inline void resize(self, size_t size) noexcept:
        self.size, self.known_shift, self.has_chasm = size, -1, -1

    cdef int query_shift(self) noexcept:
        """The shift that these rows would have had by themselves. A window's own may be smaller."""
        if self.known_shift < 0:
            self.known_shift = least_shift(self.buckets, self.size, self.shift, self.rules.most_buckets)
        return self.known_shift

    cdef void remove(self, uint64_t position, uint32_t label, double weight) noexcept:
        """Take back a row that was added. No label may be paired."""
        cdef size_t at = bucket_place(self, bucket_of(position, self.shift))
        weight = remove_from_line(&self.lines[at], label, weight)
        if label < 2:
            self.pairs[at].weights[label] = weight
        if not self.lines[at].size:
            clear_line(&self.lines[at])
            move(self, at + 1, at, self.size - at - 1)
            self.resize(self.size - 1)

    cdef void rescale(self, double factor) noexcept:
        cdef size_t i
        self.weight *= factor
        if self.sample is not None:
            self.sample.rescale(factor)
        for i in range(self.size):
            self.pairs[i].weights[0] *= factor
            self.pairs[i].weights[1] *= factor
            if self.lines != NULL:
                rescale_line(&self.lines[i], factor)

    cdef void prune(self, double floor) noexcept:
        """Let go of what is empty or under `floor`."""
        cdef size_t i, label, kept = 0
        cdef double* weights
        if self.sample is not None and floor:
            self.sample.prune(floor)
        for i in range(self.size):
            weights = self.pairs[i].weights
            for label in range(2):
                weights[label] = weights[label] if weights[label] >= floor else 0
            if self.lines != NULL:
                prune_line(&self.lines[i], floor)
            if weights[0] or weights[1] or (self.lines != NULL and self.lines[i].size):
                move(self, i, kept, 1)
                kept += 1
        self.resize(kept)

    cdef int coarsen(self, int shift) except -1:
        """Join buckets until the shift is at least this, and they are few enough. It fails or is whole."""
        cdef size_t i, first = 0, kept = 0, n_cells = 0
        shift = least_shift(self.buckets, self.size, max(shift, self.shift), self.most)
        for i in range(self.size if self.lines != NULL else 0):
            if (self.buckets[i] ^ self.buckets[first]) >> shift:
                first, n_cells = i, 0
            n_cells += self.lines[i].size if i == first else n_new(&self.lines[first], &self.lines[i])
            reserve_cells(&self.lines[first], n_cells)
        for i in range(self.size):
            self.buckets[i] = bucket_of(self.buckets[i], shift)
            if kept and self.buckets[i] == self.buckets[kept - 1]:
                join_buckets(self, kept - 1, i)
            else:
                move(self, i, kept, 1)
                kept += 1
        self.shift = shift
        self.resize(kept)
        return 0


cdef inline size_t bucket_place(Histogram self, uint64_t bucket) noexcept:
    """Binary search without a branch on the data, which no processor could predict."""
    cdef size_t half, low = 0, size = self.size
    while size > 1:
        half = size // 2
        low += half & -<size_t>(self.buckets[low + half - 1] < bucket)
        size -= half
    return low + (size > 0 and self.buckets[low] < bucket)


cdef int insert_bucket(Histogram self, size_t at, uint64_t bucket) except -1:
    cdef size_t capacity
    if self.size == self.capacity:
        capacity = max(self.size + 1, min(roomier(self.capacity, 0), self.most + 1))
        self.buckets = <uint64_t*>resized(self.buckets, capacity, sizeof(uint64_t))
        self.pairs = <TwoWeights*>resized(self.pairs, capacity, sizeof(TwoWeights))
        if self.lines != NULL:
            self.lines = <Line*>resized(self.lines, capacity, sizeof(Line))
        self.capacity = capacity
    move(self, at, at + 1, self.size - at)
    self.resize(self.size + 1)
    self.buckets[at] = bucket
    memset(&self.pairs[at], 0, sizeof(TwoWeights))
    if self.lines != NULL:
        self.lines[at] = Line(NULL, 0, 0)
    return 0


cdef inline void move(Histogram self, size_t source, size_t target, size_t count) noexcept:
    memmove(self.buckets + target, self.buckets + source, count * sizeof(uint64_t))
    memmove(self.pairs + target, self.pairs + source, count * sizeof(TwoWeights))
    if self.lines != NULL:
        memmove(self.lines + target, self.lines + source, count * sizeof(Line))


cdef size_t n_new(const Line* line, const Line* other) noexcept:
    """How many of the other line's labels this one lacks."""
    cdef size_t i, count = 0
    cdef const Cell* cell
    for i in range(other.size):
        cell = cell_for(line, other.cells[i].label)
        count += cell == line.cells + line.size or cell.label != other.cells[i].label
    return count


cdef void join_buckets(Histogram self, size_t target, size_t source) noexcept:
    cdef size_t i
    cdef Cell cell
    for i in range(2):
        self.pairs[target].weights[i] += self.pairs[source].weights[i]
    if self.lines != NULL:
        for i in range(self.lines[source].size):
            cell = self.lines[source].cells[i]
            add_to_cell(enter_cell(&self.lines[target], cell.label), cell)
        clear_line(&self.lines[source])
