"""A feature whose values are categories. Unless it is declared so, it may turn out to be an identifier."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport resized, roomier

cdef size_t TRIAL_ROWS = 100
cdef size_t FEW_VALUES = 10  # a window may hold so few rows that over half of any feature's values differ
cdef double SLIGHT = 0.01  # the chance, in nats, up to which "auto" leaves a score as it is counted


@cython.final
cdef class Categorical(Feature):
    cdef dict ids  # by value
    cdef list values  # by id
    cdef Line* lines  # by id; an empty one is of a value that is not held, whose id stays taken
    cdef size_t end, capacity  # ids taken, and allocated
    cdef size_t size  # values held
    cdef uint64_t seen  # rows ever, with those that it has forgotten

    cdef bint declared  # whether the user has said that it is no identifier
    cdef bint dropped  # whether it had too many values, and is no longer counted
    cdef bint reported  # whether the user has been warned of it

    def __cinit__(self, name, rules):
        self.ids, self.values, self.declared = {}, [], self.rules.declares(name)

    def __dealloc__(self):
        free_lines(self)

    def __sizeof__(self):
        cdef size_t id, size = sizeof(Categorical) + self.capacity * sizeof(Line)
        for id in range(self.end):
            size += self.lines[id].capacity * sizeof(Cell) + 64  # about what a short string takes
        return size + self.ids.__sizeof__() + self.values.__sizeof__()

    cdef Py_ssize_t intern(self, value) except -1:
        if self.dropped:
            hash(value)
            return 0
        found = self.ids.get(value)
        if found is not None:
            return found
        cdef size_t capacity, id = self.end
        if id == self.capacity:
            capacity = roomier(self.capacity, 0)
            self.lines = <Line*>resized(self.lines, capacity, sizeof(Line))
            self.capacity = capacity
        self.lines[id] = Line(NULL, 0, 0)
        self.values.append(value)
        self.end += 1
        self.ids[value] = id
        return id

    cdef int claim(self, const Entry* entry, uint32_t label, double era) except -1:
        if not self.dropped:
            claim_cell(&self.lines[entry.content.ticket], label)
        return 0

    cdef void add(self, Entry* entry, uint32_t label, double weight) noexcept:
        self.rows += 1
        self.seen += 1
        if self.dropped:
            return
        cdef Line* line = &self.lines[entry.content.ticket]
        cdef Cell* cell = cell_for(line, label)
        self.size += line.size == 1 and not cell.rows
        add_to_cell(cell, weight, 0, 1)

    cdef void abandon(self, const Entry* entry) noexcept:
        if not self.dropped:
            prune_line(&self.lines[entry.content.ticket], 0)

    cdef bint remove(self, const Entry* entry, uint32_t label, double weight) noexcept:
        cdef Line* line = &self.lines[entry.content.ticket]
        remove_from_line(line, label, weight)
        self.rows -= 1
        self.size -= not line.size
        return not line.size

    cdef int tidy(self) except -1:
        # A window bounds the values already, and must take them back.
        if self.size > MAX_VALUES and not (self.declared or self.rules.windowed):
            self.drop()
        return 0

    cdef int drop(self) except -1:
        """Free an identifier's counts for good."""
        ids, values = {}, []
        free_lines(self)
        self.dropped, self.ids, self.values = True, ids, values
        return 0

    cdef void rescale(self, double factor) noexcept:
        cdef size_t id
        for id in range(self.end):
            rescale_line(&self.lines[id], factor)

    cdef size_t fade(self, double floor) noexcept:
        cdef size_t id, before = self.size
        for id in range(self.end):
            if self.lines[id].size:
                self.rows -= min(self.rows - 1, prune_line(&self.lines[id], floor))
                self.size -= not self.lines[id].size
        if not (self.size or self.dropped):
            self.rows = 0
        return before - self.size

    cdef bint is_identifier(self) noexcept:
        return looks_unique(self, self.size, 0)

    cdef bint would_be_identifier(self, size_t id) noexcept:
        """Whether it is one after a row with this value."""
        return self.dropped or looks_unique(self, self.size + (not self.lines[id].size), 1)

    cdef double score(self, Information information, double bar) except -1:
        cdef double chance, counted = self.ceiling(information)
        if not self.rules.bins or counted < bar or not counted:
            return counted
        if self.rules.neighbors and (self.declared or self.size <= FEW_VALUES):
            return counted
        chance = information.chance()
        return counted if self.rules.neighbors and chance <= SLIGHT else max(0.0, counted - chance)

    cdef double ceiling(self, Information information) except -1:
        cdef size_t id
        information.begin(self.end)
        for id in range(self.end):
            information.add_line(&self.lines[id])
        return information.finish()


cdef inline bint looks_unique(Categorical self, size_t n_values, size_t more_rows) noexcept:
    if self.declared or n_values <= FEW_VALUES:
        return self.dropped
    if n_values > MAX_VALUES:
        return True
    return self.seen + more_rows >= TRIAL_ROWS and 2 * n_values > self.rows + more_rows


cdef void free_lines(Categorical self) noexcept:
    cdef size_t id
    for id in range(self.end):
        clear_line(&self.lines[id])
    PyMem_Free(self.lines)
    self.lines, self.end, self.capacity, self.size = NULL, 0, 0, 0
