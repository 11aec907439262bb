"""A feature whose values are categories.

Past `MAX_VALUES` it is *hashed*: it has a line for each of `HASH_BUCKETS`, and knows only its commonest
values by name. A window has to take its rows back, so it keeps every value, and hashes them for each query.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from streamfeat._kernels.base cimport NONE, resized, roomier, zeroed

cdef size_t MAX_NAMES = 16_384  # that a hashed feature knows
cdef size_t TRIAL_ROWS = 100  # from which a feature can be an identifier
cdef double FEW_PAIRS = 0.025  # of equal values, for each row; nine times what collisions can feign


@cython.final
cdef class Categorical(Feature):
    cdef dict ids  # by value; once hashed, about how many rows each of the commonest values has
    cdef list values  # by id; empty once hashed
    cdef Line* lines  # by id; an empty one is of a value that is not held, whose id stays taken
    cdef uint16_t* hashes  # by id: the value's bucket, as far as any has been needed
    cdef size_t end, capacity, n_hashes  # ids taken, allocated, and with a bucket
    cdef size_t size  # lines held
    cdef bint is_hashed
    cdef bint is_plain  # whether it is scored as scikit-learn does, whatever its values
    cdef double n_pairs  # once hashed: of rows that share a line
    cdef DistinctSample sample  # under a numeric target: of the values' buckets, with their exact targets

    cdef double excess, churn  # N × its score when that was last computed, and the labels' churn then
    cdef size_t regime  # the rules by which it was scored then

    def __cinit__(self):
        cdef Rules rules = self.rules
        self.ids, self.values, self.excess = {}, [], INFINITY
        if rules.numeric_target:
            self.sample = DistinctSample(rules)
        elif rules.neighbors:
            self.is_plain = rules.declares(self.name)
        else:
            self.is_plain = rules.auto and rules.declared is True

    def __dealloc__(self):
        free_lines(self.lines, self.end)
        PyMem_Free(self.hashes)

    def __sizeof__(self):
        cdef size_t id, size = sizeof(Categorical) + self.capacity * sizeof(Line) + 2 * self.n_hashes
        for id in range(self.end):
            size += self.lines[id].capacity * sizeof(Cell)
        size += 64 * len(self.ids)  # about what a short string takes
        size += 0 if self.sample is None else self.sample.__sizeof__()
        return size + self.ids.__sizeof__() + self.values.__sizeof__()

    cdef Py_ssize_t intern(self, value, size_t n_rows) except -1:
        """The id of a value that is about to come in so many rows."""
        if self.is_hashed:
            self.ids = with_mention(self.ids, value, n_rows)
            return bucket_for(value)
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

    cdef int hash_values(self) except -1:
        """Give every id its bucket."""
        if self.n_hashes < self.end and not self.is_hashed:
            self.hashes = <uint16_t*>resized(self.hashes, self.capacity, sizeof(uint16_t))
            while self.n_hashes < self.end:
                self.hashes[self.n_hashes] = bucket_for(self.values[self.n_hashes])
                self.n_hashes += 1
        return 0

    cdef inline uint16_t bucket_of(self, size_t id) noexcept:
        """After `hash_values`."""
        return id if self.is_hashed else self.hashes[id]

    cdef int expect(self, size_t n_values) except -1:
        """Become hashed if it is to have this many values."""
        if n_values > MAX_VALUES and not (self.is_hashed or self.is_plain or self.rules.windowed):
            become_hashed(self)
        return 0

    cdef inline void add_cell(self, size_t id, Cell more) noexcept:
        """The cell must have been claimed."""
        cdef Line* line = &self.lines[id]
        cdef Cell* cell = cell_for(line, more.label)
        self.size += line.size == 1 and not cell.rows
        if self.is_hashed:
            self.n_pairs += more.rows * (rows_of(line) + (more.rows - 1.0) / 2)
        add_to_cell(cell, more)

    cdef int put(self, size_t id, Cell cell) except -1:
        """Add a cell in one step, for a table that is thrown away if this fails."""
        claim_cell(&self.lines[id], cell.label)
        self.add_cell(id, cell)
        return 0

    cdef int claim(self, const Entry* entry, const Row* row, double era) except -1:
        claim_cell(&self.lines[entry.content.ticket], row.label)
        if self.sample is not None:
            self.hash_values()
            self.sample.claim(row.label)
        return 0

    cdef void add(self, Entry* entry, const Row* row) noexcept:
        self.rows += 1
        self.add_cell(entry.content.ticket, one_row(row.label, row.weight))
        if self.sample is not None:
            self.sample.add(observation_of(self.rules, self.bucket_of(entry.content.ticket), row))

    cdef void abandon(self, const Entry* entry) noexcept:
        prune_line(&self.lines[entry.content.ticket], 0)

    cdef bint remove(self, const Entry* entry, const Row* row) noexcept:
        cdef Line* line = &self.lines[entry.content.ticket]
        remove_from_line(line, row.label, row.weight)
        if self.sample is not None:
            self.sample.remove(observation_of(self.rules, self.bucket_of(entry.content.ticket), row))
        self.rows -= 1
        self.size -= not line.size
        return not line.size

    cdef int tidy(self) except -1:
        return self.expect(self.size) if self.size > MAX_VALUES else 0

    cdef void rescale(self, double factor) noexcept:
        cdef size_t id
        self.excess = INFINITY
        for id in range(self.end):
            rescale_line(&self.lines[id], factor)
        if self.sample is not None:
            self.sample.rescale(factor)

    cdef size_t fade(self, double floor) noexcept:
        cdef size_t id, before = self.size
        self.excess, self.n_pairs = INFINITY, 0
        for id in range(self.end):
            if self.lines[id].size:
                self.rows -= min(self.rows - 1, prune_line(&self.lines[id], floor))
                self.size -= not self.lines[id].size
                self.n_pairs += n_pairs_of(rows_of(&self.lines[id]))
        if self.sample is not None:
            self.sample.prune(floor)
        if not self.size:
            self.rows = 0
        return 0 if self.is_hashed else before - self.size

    cdef double score(self, Query query, double bar) except -1:
        if is_identifier(self) and self.rows >= query.labels.rows:
            return 0
        if is_known_to_be_under(self, query, bar):
            return 0
        cdef Inside inside = look_inside_categories(self, query)
        add_values(self, query)
        cdef double score = query.table.finish()
        if not takes_chance_off(self):
            return score
        if score + inside.information < bar and self.size <= MANY_LINES:
            return score
        score -= query.table.chance()
        if self.size > MANY_LINES:
            self.excess, self.churn = score * query.classes.total, query.labels.churn
            self.regime = regime_of(self, query)
        return max(0.0, score) + gain_of(inside, max(0.0, score))

    cdef double ceiling(self, Query query) except -1:
        cdef size_t id
        if self.size > MANY_LINES and takes_chance_off(self):  # it would be high, so `excess` serves
            return query.classes.entropy
        query.table.begin(self.end)
        for id in range(self.end):
            query.table.pend_cells(&self.lines[id])
            query.table.end_line(0)
        return query.table.finish()

    cdef double evidence(self, Query query) except? -1:
        if is_identifier(self) and self.rows >= query.labels.rows:
            return 0
        cdef double inside = look_inside_categories(self, query).evidence
        add_values(self, query)
        query.table.finish()
        return evidence_of(query.table, query.heaviest) + inside

    cdef int split(self, Query query, Split split) except -1:
        cdef size_t i, id
        cdef dict names = {}
        for value in sorted(self.ids, key=self.ids.get) if self.is_hashed else ():
            names[bucket_for(value)] = value
        for id in range(self.end):
            if self.lines[id].size:
                split.begin(names.get(id) if self.is_hashed else self.values[id])
                for i in range(self.lines[id].size):
                    split.add(self.lines[id].cells[i].label, self.lines[id].cells[i].weight)
        return 0

    cdef list held(self):
        """The values that it holds and knows by name."""
        cdef list found = []
        for value, id in self.ids.items():
            if self.lines[bucket_for(value) if self.is_hashed else <size_t>id].size:
                found.append(value)
        return found


cdef inline Py_ssize_t bucket_for(value) except -1:
    return stable_hash(value) % HASH_BUCKETS


cdef inline double n_pairs_of(double n_rows) noexcept:
    return n_rows * (n_rows - 1) / 2


cdef inline bint has_too_many(Categorical self) noexcept:
    return self.is_hashed or (self.size > MAX_VALUES and not self.is_plain)


cdef inline bint takes_chance_off(Categorical self) noexcept:
    if self.is_plain or self.rules.neighbors:
        return has_too_many(self)
    return not self.rules.auto or self.rules.numeric_target or self.size > FEW_VALUES or self.is_hashed


cdef inline bint has_unique_values(Categorical self, double n_pairs) noexcept:
    """Whether a hashed feature's rows share their lines no more often than those of distinct values do."""
    return n_pairs - n_pairs_of(self.rows) / HASH_BUCKETS < FEW_PAIRS * self.rows


cdef bint is_identifier(Categorical self) noexcept:
    """Whether its values say nothing beyond being there. Chance would show that, but only roughly."""
    if self.is_plain or self.rows < TRIAL_ROWS:
        return False
    if self.is_hashed:
        return has_unique_values(self, self.n_pairs)
    if not takes_chance_off(self):  # under "neighbors", so it has to be enough that most values are unique
        return 2 * self.size > self.rows
    return self.size == self.rows


cdef inline size_t regime_of(Categorical self, Query query) noexcept:
    """It changes whenever a single row may have made the score jump."""
    return 4 * query.classes.n_counting + 2 * has_too_many(self) + is_identifier(self)


cdef inline bint is_known_to_be_under(Categorical self, Query query, double bar) noexcept:
    """Since its last score, N × MI and N × chance have each changed by no more than the labels' churn."""
    cdef double most = self.excess + 2 * (query.labels.churn - self.churn)
    if self.size <= MANY_LINES or query.classes.numeric or self.regime != regime_of(self, query):
        return False
    return bar > 0 and most < bar * query.classes.total and takes_chance_off(self)


cdef Inside look_inside_categories(Categorical self, Query query) except *:
    cdef Inside inside = Inside(0, 0, 0)
    if self.sample is not None and not is_identifier(self):
        look_inside_targets(query, self.sample, False, &inside)
    return inside


cdef int add_values(Categorical self, Query query) except -1:
    """Begin a table, with a line for each value or bucket; or for an identifier, with one for all."""
    cdef Contingency table = query.table
    cdef size_t id
    cdef bint as_one = is_identifier(self)
    if not (as_one or self.is_hashed) and has_too_many(self):
        if not has_unique_values(self, add_by_hash(self, table)):
            return 0
        as_one = True
    table.begin(self.end)
    for id in range(self.end):
        table.pend_cells(&self.lines[id])
        if not as_one:
            table.end_line(table.square_of(&self.lines[id]))
    return table.end_line(0)


cdef double add_by_hash(Categorical self, Contingency table) except -1:
    """The lines that a window's feature would have if it were hashed. Gives the pairs of rows in them."""
    cdef size_t bucket, n_rows
    cdef uint32_t id
    cdef double square, n_pairs = 0
    cdef Scratch room = Scratch()
    cdef uint32_t* first = <uint32_t*>room.room(HASH_BUCKETS + self.end, sizeof(uint32_t))  # id, by bucket
    cdef uint32_t* following = first + HASH_BUCKETS  # id in the same bucket, by id
    self.hash_values()
    memset(first, 0xFF, HASH_BUCKETS * sizeof(uint32_t))
    for id in range(self.end):
        following[id], first[self.hashes[id]] = first[self.hashes[id]], id
    table.begin(HASH_BUCKETS)
    for bucket in range(HASH_BUCKETS):
        id, square, n_rows = first[bucket], 0, 0
        while id != NONE:
            table.pend_cells(&self.lines[id])
            square, n_rows = square + table.square_of(&self.lines[id]), n_rows + rows_of(&self.lines[id])
            id = following[id]
        table.end_line(square)
        n_pairs += n_pairs_of(n_rows)
    return n_pairs


cdef int become_hashed(Categorical self) except -1:
    """It fails or is whole."""
    cdef size_t i, id
    cdef Categorical new = Categorical(self.name, self.rules)
    new.lines = <Line*>zeroed(HASH_BUCKETS, sizeof(Line))
    new.is_hashed, new.end = True, HASH_BUCKETS
    for id in range(self.end):
        if self.lines[id].size:
            bucket = new.intern(self.values[id], rows_of(&self.lines[id]))
            for i in range(self.lines[id].size):
                new.put(bucket, self.lines[id].cells[i])
    self.lines, new.lines, new.end = new.lines, self.lines, self.end
    self.ids, self.values, self.size, self.n_pairs = new.ids, new.values, new.size, new.n_pairs
    self.is_hashed, self.end, self.capacity, self.excess = True, HASH_BUCKETS, HASH_BUCKETS, INFINITY
    return 0


cdef dict with_mention(dict counts, value, size_t n_rows):
    """Misra and Gries's summary: when it is full, all lose the median count, and the rarer half goes."""
    cdef dict kept = {}
    counts[value] = counts.get(value, 0) + n_rows
    if len(counts) <= MAX_NAMES:
        return counts
    median = sorted(counts.values())[len(counts) // 2]
    for value, count in counts.items():
        if count > median:
            kept[value] = count - median
    return kept


cdef void free_lines(Line* lines, size_t size) noexcept:
    cdef size_t id
    for id in range(size):
        clear_line(&lines[id])
    PyMem_Free(lines)
