"""A table's labels, and the weight of each. A numeric target's labels are its buckets."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from streamfeat._kernels.base cimport Sum, accumulate, is_row_count, resized, roomier


cdef struct Label:
    Sum weight  # of all its rows
    # These tell how many rows that weight is worth. In each, a row counts as the square of its decay.
    Sum count, first, second  # Σ 1, Σ w and Σ w²
    Sum fractional  # the count of the rows whose w cannot be a number of rows
    uint64_t rows  # without any, the label is not held, though its id stays taken
    uint64_t key  # a numeric target's bucket; or else a hash that no other label has
    double era  # of that bucket
    uint64_t shift  # likewise; the same throughout an era


@cython.final
cdef class Labels:
    cdef bint numeric  # whether each label is a bucket of a numeric target
    cdef size_t most  # the buckets of one era past which the table is rebuilt with fewer
    cdef bint overfull  # whether an era has passed that

    cdef dict ids  # by label, or by (era, bucket)
    cdef list keys  # by id
    cdef set hashes
    cdef dict shifts  # by era
    cdef Label* entries  # by id
    cdef size_t end, capacity  # ids taken, and allocated
    cdef size_t size  # labels held
    cdef uint64_t rows  # of all labels
    cdef Sum total  # their weight

    # The most by which all rows so far can have changed any N × H(label | feature): those that came or left,
    cdef double churn
    cdef double slack  # and those that left

    def __cinit__(self, Rules rules not None):
        self.numeric, self.most = rules.numeric_target, with_spares(TARGET_BUCKETS, rules.windowed)
        self.ids, self.keys, self.hashes, self.shifts = {}, [], set(), {}

    def __dealloc__(self):
        PyMem_Free(self.entries)

    def __sizeof__(self):
        size = sizeof(Labels) + self.capacity * sizeof(Label)
        return size + self.ids.__sizeof__() + self.keys.__sizeof__() + self.hashes.__sizeof__()

    cdef Py_ssize_t intern(self, key) except -1:
        found = self.ids.get(key)
        if found is not None:
            return found
        cdef size_t capacity, id = self.end
        if id == self.capacity:
            capacity = roomier(self.capacity, 0)
            self.entries = <Label*>resized(self.entries, capacity, sizeof(Label))
            self.capacity = capacity
        memset(&self.entries[id], 0, sizeof(Label))
        cdef uint64_t hashed = 0 if self.numeric else stable_hash(key)
        while not self.numeric and hashed in self.hashes:
            hashed += 1
        self.keys.append(key)
        self.entries[id].key, self.end = hashed, id + 1
        self.ids[key] = id
        self.hashes.add(hashed)
        return id

    cdef Py_ssize_t intern_position(self, uint64_t position, double era) except -1:
        cdef int shift = self.shifts.get(era, 0)
        cdef uint64_t bucket = bucket_of(position, shift)
        cdef size_t id = self.intern((era, bucket))
        self.entries[id].key, self.entries[id].era, self.entries[id].shift = bucket, era, shift
        return id

    cdef void add(self, uint32_t id, double weight, double gain, uint64_t n_rows) noexcept:
        """Count rows that each have this weight, before decay multiplies it by `gain`."""
        note_label(self, id, n_rows)
        weigh_label(self, id, weight, gain, n_rows)
        self.churn += reach_of(self, weight * gain * n_rows)

    cdef void remove(self, uint32_t id, double weight) noexcept:
        """Take back a row of a window."""
        cdef double reach = reach_of(self, weight)
        self.churn, self.slack = self.churn + reach, self.slack + reach
        weigh_label(self, id, weight, 1, -1)
        self.entries[id].rows -= 1
        self.rows -= 1
        if not self.entries[id].rows or self.entries[id].weight.high <= 0:
            scale_label(&self.entries[id], 0)
        self.size -= not self.entries[id].rows
        if not self.size:
            self.total = Sum(0, 0)

    cdef inline double share_of(self, double weight) noexcept:
        """That a row of this weight has: of the rows held or of their weight, whichever is more."""
        return max(1.0 / self.rows, weight / self.total.high)

    cdef void absorb(self, uint32_t id, Label other, double factor) noexcept:
        """Add another table's label, with its weights scaled by `factor`."""
        cdef Label* label = &self.entries[id]
        scale_label(&other, factor)
        note_label(self, id, other.rows)
        add_sum(&self.total, other.weight)
        add_sum(&label.weight, other.weight)
        add_sum(&label.count, other.count)
        add_sum(&label.first, other.first)
        add_sum(&label.second, other.second)
        add_sum(&label.fractional, other.fractional)

    cdef void rescale(self, double factor) noexcept:
        cdef size_t id
        self.total, self.churn = scaled(self.total, factor), self.churn * factor
        for id in range(self.end):
            scale_label(&self.entries[id], factor)

    cdef size_t fade(self, double floor) noexcept:
        """Let go of the labels under `floor`, and count them."""
        cdef size_t id, before = self.size
        cdef Label* label
        self.total = Sum(0, 0)
        for id in range(self.end):
            label = &self.entries[id]
            if label.rows and label.weight.high < floor:
                scale_label(label, 0)
                self.size, self.rows, label.rows = self.size - 1, self.rows - label.rows, 0
            add_sum(&self.total, label.weight)
        return before - self.size


cdef inline double reach_of(Labels self, double weight) noexcept:
    """A row of weight w adds at most w (1 + ln(N / w)) to N × H(label | anything)."""
    return weight * (1 + log(max(1.0, self.total.high / weight)))


cdef inline void note_label(Labels self, uint32_t id, uint64_t n_rows) noexcept:
    cdef size_t i, n_others = 0
    if not self.entries[id].rows:
        self.size += 1
        for i in range(self.end if self.numeric else 0):
            n_others += self.entries[i].rows > 0 and self.entries[i].era == self.entries[id].era
        self.overfull |= n_others >= self.most
    self.entries[id].rows += n_rows
    self.rows += n_rows


cdef inline void weigh_label(Labels self, uint32_t id, double weight, double gain, double n_rows) noexcept:
    cdef Label* label = &self.entries[id]
    cdef double count = gain * gain * n_rows
    accumulate(&self.total.high, &self.total.low, weight * gain * n_rows)
    accumulate(&label.weight.high, &label.weight.low, weight * gain * n_rows)
    accumulate(&label.count.high, &label.count.low, count)
    accumulate(&label.first.high, &label.first.low, count * weight)
    accumulate(&label.second.high, &label.second.low, count * weight * weight)
    if not is_row_count(weight):
        accumulate(&label.fractional.high, &label.fractional.low, count)


cdef inline void scale_label(Label* label, double factor) noexcept:
    cdef double square = factor * factor
    label.weight, label.count = scaled(label.weight, factor), scaled(label.count, square)
    label.first, label.second = scaled(label.first, square), scaled(label.second, square)
    label.fractional = scaled(label.fractional, square)


cdef inline Sum scaled(Sum total, double factor) noexcept:
    return Sum(total.high * factor, total.low * factor)


cdef inline void add_sum(Sum* total, Sum more) noexcept:
    accumulate(&total.high, &total.low, more.high)
    accumulate(&total.high, &total.low, more.low)
