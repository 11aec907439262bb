"""A table's labels, and the weight of each. A numeric target's labels are its buckets."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport Sum, accumulate, resized, roomier

cpdef enum:
    TARGET_BUCKETS = 96  # the most that a query has of a numeric target, in each era


cdef struct Label:
    Cell total  # of all its rows; without any, the label is not held, though its id stays taken
    uint64_t bucket  # of a numeric target
    double era  # likewise
    int shift  # likewise; the same throughout an era


@cython.final
cdef class Labels:
    cdef bint numeric  # whether each label is a bucket of a numeric target
    cdef size_t most  # the buckets of one era past which the table is rebuilt with fewer
    cdef bint crowded  # whether an era has passed that

    cdef dict ids  # by label, or by (era, bucket)
    cdef list keys  # by id
    cdef dict shifts  # by era
    cdef Label* entries  # by id
    cdef size_t end, capacity  # ids taken, and allocated
    cdef size_t size  # labels held
    cdef Sum total  # the weight of all rows
    cdef Sum square  # the sum of squared weights, where a row heavier than 1 is that many rows of weight 1

    def __cinit__(self, *, bint numeric, bint windowed):
        self.numeric, self.most = numeric, with_spares(TARGET_BUCKETS, windowed)
        self.ids, self.keys, self.shifts = {}, [], {}

    def __dealloc__(self):
        PyMem_Free(self.entries)

    def __sizeof__(self):
        return sizeof(Labels) + self.capacity * sizeof(Label) + self.ids.__sizeof__() + self.keys.__sizeof__()

    cdef Py_ssize_t intern(self, key) except -1:
        found = self.ids.get(key)
        if found is not None:
            return found
        cdef size_t capacity, id = self.end
        if id == self.capacity:
            capacity = roomier(self.capacity, 0)
            self.entries = <Label*>resized(self.entries, capacity, sizeof(Label))
            self.capacity = capacity
        self.entries[id] = Label(Cell(0, 0, id, 0), 0, 0, 0)
        self.keys.append(key)
        self.end += 1
        self.ids[key] = id
        return id

    cdef Py_ssize_t intern_position(self, uint64_t position, double era) except -1:
        cdef int shift = self.shifts.get(era, 0)
        cdef uint64_t bucket = bucket_of(position, shift)
        cdef size_t id = self.intern((era, bucket))
        self.entries[id].bucket, self.entries[id].era, self.entries[id].shift = bucket, era, shift
        return id

    cdef void add(self, uint32_t id, double weight, double low) noexcept:
        cdef Label* label = &self.entries[id]
        cdef size_t i, n_others = 0
        if not label.total.rows:
            self.size += 1
            for i in range(self.end if self.numeric else 0):
                n_others += self.entries[i].total.rows > 0 and self.entries[i].era == label.era
            self.crowded |= n_others >= self.most
        add_to_cell(&label.total, weight, low, 1)
        accumulate(&self.total.high, &self.total.low, weight)
        accumulate(&self.total.high, &self.total.low, low)

    cdef void remove(self, uint32_t id, double weight) noexcept:
        subtract_from_cell(&self.entries[id].total, weight)
        self.size -= not self.entries[id].total.rows
        accumulate(&self.total.high, &self.total.low, -weight)
        accumulate(&self.square.high, &self.square.low, -squared(weight))
        if not self.size:
            self.total = self.square = Sum(0, 0)

    cdef void rescale(self, double factor) noexcept:
        cdef size_t id
        self.total = Sum(self.total.high * factor, self.total.low * factor)
        self.square = Sum(self.square.high * factor * factor, 0)
        for id in range(self.end):
            self.entries[id].total.weight *= factor
            self.entries[id].total.low *= factor

    cdef size_t fade(self, double floor) noexcept:
        """Let go of the labels under `floor`, and count them."""
        cdef size_t id, before = self.size
        cdef Cell* cell
        self.total = Sum(0, 0)
        for id in range(self.end):
            cell = &self.entries[id].total
            if cell.rows and cell.weight < floor:
                cell[0] = Cell(0, 0, id, 0)
                self.size -= 1
            accumulate(&self.total.high, &self.total.low, cell.weight)
            accumulate(&self.total.high, &self.total.low, cell.low)
        return before - self.size


cdef inline double squared(double weight) noexcept:
    """A row's part of `square`, before decay."""
    return weight * min(weight, 1.0)
