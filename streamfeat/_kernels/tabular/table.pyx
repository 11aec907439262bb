"""A table's labels, features and window, and how a row enters and leaves them.

A row is read (`begin`, then `read` for each cell), and then taken or skipped. Reading may give ids to new
names and values, but nothing counts as held until it has a row. Ids are never given back: once enough are
unused, the table `is_worn`, and its owner builds a new one.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.base cimport (
    MAX_LABELS, Heap, free_heap, is_due, is_missing, pop, push, reserve_heap, resized, roomier,
)

import numpy as np

# These go straight to a double. Any other type takes the slower way through the rules.
cdef frozenset NUMPY_NUMBERS = frozenset([np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8])


@cython.final
cdef class Table:
    cdef Rules rules
    cdef dict features  # by name
    cdef size_t n_features  # those of them that have rows
    cdef Labels labels
    cdef uint64_t turn  # counts the rows and queries that were begun

    cdef Entry* entries  # of the row that is being read
    cdef size_t size, capacity  # in entries
    cdef size_t n_new_features, n_new_values  # among them
    cdef frozenset categories  # the names of those that are categories even if they begin with a number

    cdef Heap window  # of Rows
    cdef size_t n_entries  # in those
    cdef double heaviest  # of all rows that the window ever held
    cdef bint coarse  # whether some feature's rows may fit finer buckets

    cdef size_t n_keys, n_unused  # how often a name, value or label has come into use, and gone out of it
    cdef list leaders  # the features of the last ranking

    def __cinit__(self, *, Rules rules not None):
        self.rules, self.features, self.leaders = rules, {}, []
        self.labels = Labels(rules)

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.window.size):
            PyMem_Free(self.window.records[i])
        free_heap(&self.window)
        PyMem_Free(self.entries)

    def __sizeof__(self):
        size = sizeof(Table) + (self.n_entries + self.capacity) * sizeof(Entry)
        size += self.window.size * sizeof(Row) + self.window.capacity * sizeof(void*)
        for part in (self.features, self.labels, *self.features.values()):
            size += part.__sizeof__()
        return size

    cdef int begin(self, size_t n_cells, frozenset categories) except -1:
        self.size = self.n_new_features = self.n_new_values = 0
        self.turn, self.categories = self.turn + 1, categories
        if n_cells > MAX_FEATURES:
            raise ValueError(f"a row of {n_cells:,} features passes the limit of {<int>MAX_FEATURES:,}")
        return 0

    cdef int read(self, name, value) except -1:
        """Check a cell, and add it to the row unless it is missing."""
        if isinstance(value, float):
            return self.read_number(name, value)
        cdef bint is_numpy = type(value) is not str and type(value) in NUMPY_NUMBERS
        if value != value if is_numpy else is_missing(value):
            return 0
        cdef Feature feature = held(self, name)
        if feature is None:
            feature = created(self, name, self.rules.is_number(value))
        if type(feature) is Categorical:
            return add_value(self, <Categorical>feature, value)
        if is_numpy or (type(value) is int and value.bit_length() < 1000):
            return add_number(self, feature, value)
        return add_number(self, feature, self.rules.as_number(name, value))

    cdef int read_number(self, name, double number) except -1:
        if number != number:
            return 0
        cdef Feature feature = held(self, name)
        if feature is None:
            feature = created(self, name, True)
        if type(feature) is Categorical:
            return add_value(self, <Categorical>feature, number)
        return add_number(self, feature, number)

    cdef void skip(self) noexcept:
        """Leave the row that was read."""
        self.n_unused += self.n_new_features + self.n_new_values
        self.size = self.n_new_features = self.n_new_values = 0

    cdef int take(self, y, Row row, double gain, double era, double factor) except -1:
        """Count the row that was read, after scaling all others by `factor`; or fail, and do neither.

        Decay multiplies its weight by `gain`.
        """
        cdef size_t i
        cdef Row* kept = NULL
        cdef Labels labels = self.labels
        cdef double weight = row.weight
        if labels.numeric:
            row.label = labels.intern_position(position_of(row.target), era)
        else:
            row.label = labels.intern(y)
        row.size, row.weight = self.size, weight * gain
        cdef bint is_new = not labels.entries[row.label].rows
        try:
            if is_new or self.n_new_features:
                self.check_limits(is_new, self.n_new_features)
            for i in range(self.size):
                (<Feature>self.entries[i].feature).claim(&self.entries[i], &row, era)
            if self.rules.windowed:
                kept = self.hold(row)
        except BaseException:
            self.n_unused += is_new
            for i in range(self.size):
                (<Feature>self.entries[i].feature).abandon(&self.entries[i])
            raise
        # Nothing fails from here on.
        if factor != 1:
            self.rescale(factor)
        for i in range(self.size):
            (<Feature>self.entries[i].feature).add(&self.entries[i], &row)
        if kept != NULL and self.size:
            memcpy(entries_of(kept), self.entries, self.size * sizeof(Entry))
        labels.add(row.label, weight, gain, 1)
        self.n_features += self.n_new_features
        self.n_keys += self.n_new_features + self.n_new_values + is_new
        self.n_new_features = self.n_new_values = 0
        try:
            for i in range(self.size):
                (<Feature>self.entries[i].feature).tidy()
        except MemoryError:  # the counts are whole, and the next row tries again
            pass
        return 0

    cdef Row* hold(self, Row row) except NULL:
        """A copy in the window, with room for its entries, which the caller fills in."""
        reserve_heap(&self.window, 1)
        cdef Row* kept = <Row*>resized(NULL, sizeof(Row) + row.size * sizeof(Entry), 1)
        kept[0] = row
        push(&self.window, kept)
        self.n_entries += row.size
        self.heaviest = max(self.heaviest, row.weight)
        return kept

    cdef void expire(self, double cutoff, double* turnover) noexcept:
        """Take back the window's rows of `cutoff` or before, and add each one's share to `turnover`."""
        cdef size_t i
        cdef Row* row
        cdef Entry* entry
        while is_due(&self.window, cutoff):
            row = <Row*>pop(&self.window)
            turnover[0] += self.labels.share_of(row.weight)
            for i in range(row.size):
                entry = entries_of(row) + i
                self.n_unused += (<Feature>entry.feature).remove(entry, row)
                self.coarse |= (<Feature>entry.feature).is_coarse()
                if not (<Feature>entry.feature).rows:
                    self.n_features, self.n_unused = self.n_features - 1, self.n_unused + 1
            self.labels.remove(row.label, row.weight)
            self.n_unused += not self.labels.entries[row.label].rows
            self.n_entries -= row.size
            PyMem_Free(row)

    cdef void rescale(self, double factor) noexcept:
        cdef Feature feature
        for feature in self.features.values():
            feature.rescale(factor)
        self.labels.rescale(factor)

    cdef void fade(self, double floor) noexcept:
        # A cell weighs no more than its label, up to rounding, so no cell outlives its label.
        cdef Feature feature
        for feature in self.features.values():
            if feature.rows:
                feature.doubt = 0
                self.n_unused += feature.fade(floor) + (not feature.rows)
                self.n_features -= not feature.rows
        self.n_unused += self.labels.fade(floor / 2)

    cdef int check_limits(self, size_t more_labels, size_t more_features) except -1:
        if self.labels.size + more_labels > MAX_LABELS:
            raise ValueError(
                f"there would be more than {<int>MAX_LABELS:,} labels; labels are categories, so for a "
                'numeric one pass target="number"'
            )
        if self.n_features + more_features > MAX_FEATURES:
            raise ValueError(
                f"there would be {self.n_features + more_features:,} features, over the limit of "
                f"{<int>MAX_FEATURES:,}; for so many sparse ones, use TermSelector"
            )
        return 0

    cdef bint is_worn(self) noexcept:
        """Whether a table built anew from the same counts would be much smaller, or more precise."""
        cdef size_t effort = 1024 + self.n_keys // 2 + self.n_entries + 32 * self.n_features
        return (
            self.n_unused > effort
            or self.labels.overfull
            or self.window.capacity > 4 * self.window.size + 1024
            or self.heaviest > 16 * self.labels.total.high  # its square has left rounding errors behind
        )


cdef inline Feature held(Table self, name):
    """The feature of this name, or None if it has no rows, in which case even its kind is forgotten."""
    cdef Feature feature = <Feature>self.features.get(name)
    if feature is not None and feature.turn == self.turn:
        raise ValueError(f"feature {name!r} comes twice in one row")
    return feature if feature is not None and feature.rows else None


cdef Feature created(Table self, name, bint is_number):
    is_number = is_number and not (self.rules.declares(name) or name in self.categories)
    feature = self.features[name] = new_feature(name, self.rules, is_number)
    self.n_new_features += 1
    return feature


cdef Feature new_feature(name, Rules rules, bint is_numeric):
    kind = Categorical if not is_numeric else Sampled if rules.neighbors else Numeric
    return kind(name, rules)


cdef inline Entry* new_entry(Table self, Feature feature) except NULL:
    cdef size_t capacity
    if self.size == self.capacity:
        capacity = roomier(self.capacity, 0)
        self.entries = <Entry*>resized(self.entries, capacity, sizeof(Entry))
        self.capacity = capacity
    feature.turn = self.turn
    self.entries[self.size].feature = <PyObject*>feature
    self.size += 1
    return &self.entries[self.size - 1]


cdef inline int add_number(Table self, Feature feature, double number) except -1:
    if not isfinite(number):
        self.rules.as_number(feature.name, number)
        raise ValueError(f"feature {feature.name!r} must be finite")
    new_entry(self, feature).content.number = number
    return 0


cdef int add_value(Table self, Categorical feature, value) except -1:
    cdef size_t id
    try:
        id = feature.intern(value, 1)
    except TypeError:
        raise TypeError(f"feature {feature.name!r} must be hashable, got {value!r:.60}") from None
    return add_id(self, feature, id)


cdef inline int add_id(Table self, Categorical feature, size_t id) except -1:
    new_entry(self, feature).content.ticket = id
    self.n_new_values += not feature.is_hashed and not feature.lines[id].size
    return 0


cdef inline Entry* entries_of(Row* row) noexcept:
    return <Entry*>(row + 1)
