"""A feature whose values are numbers, under `method="neighbors"`: a reservoir of them, or a whole window."""

cimport cython
from libc.stdlib cimport qsort

from streamfeat._kernels.base cimport NONE, log_mean_exp
from streamfeat._kernels.stats cimport Reservoir


@cython.final
cdef class Sampled(Feature):
    cdef Reservoir reservoir
    cdef Line present  # the labels of all its rows

    def __cinit__(self):
        self.reservoir = new_reservoir(self.rules)

    def __dealloc__(self):
        clear_line(&self.present)

    def __sizeof__(self):
        return sizeof(Sampled) + self.present.capacity * sizeof(Cell) + self.reservoir.__sizeof__()

    cdef int claim(self, const Entry* entry, const Row* row, double era) except -1:
        self.reservoir.reserve(1)
        claim_cell(&self.present, row.label)
        return 0

    cdef void add(self, Entry* entry, const Row* row) noexcept:
        self.rows += 1
        add_to_cell(cell_for(&self.present, row.label), one_row(row.label, row.weight))
        entry.content.ticket = self.reservoir.add(entry.content.number, row.label)

    cdef void abandon(self, const Entry* entry) noexcept:
        prune_line(&self.present, 0)

    cdef bint remove(self, const Entry* entry, const Row* row) noexcept:
        self.rows -= 1
        self.reservoir.remove(entry.content.ticket)
        remove_from_line(&self.present, row.label, row.weight)
        return False

    cdef double score(self, Query query, double bar) except -1:
        add_presence(self, query)
        return with_estimate(query, self.reservoir.estimate())

    cdef double ceiling(self, Query query) except -1:
        add_presence(self, query)
        return share_unexplained(query) + query.table.finish()

    cdef double evidence(self, Query query) except? -1:
        cdef Inside inside = Inside(0, 0, 0)
        cdef double[2] logs
        add_presence(self, query)
        query.table.finish()
        logs[0] = evidence_of(query.table, query.heaviest)
        add_draws(query, draw_reservoir(self, query), True, &inside)
        logs[1] = inside.evidence
        return log_mean_exp(logs, 2)

    cdef int split(self, Query query, Split split) except -1:
        cdef size_t i
        cdef Draws draws = draw_reservoir(self, query)
        split.add_draws(draws)
        for i in range(self.present.size):  # a label that the sample missed is not absent, but has no range
            if not query.inner.classes.entries[self.present.cells[i].label].total:
                if self.present.cells[i].label == split.label:
                    split.own_total -= self.present.cells[i].weight
                else:
                    split.rest_total -= self.present.cells[i].weight
        return 0


cdef Reservoir new_reservoir(Rules rules):
    return Reservoir(n_neighbors=rules.n_neighbors, capacity=rules.capacity, seed=rules.seed)


cdef int add_presence(Sampled self, Query query) except -1:
    query.table.begin(1)
    query.table.pend_cells(&self.present)
    return query.table.end_line(0)


cdef Draws draw_reservoir(Sampled self, Query query) except *:
    """Each sample as one row, fitted to the weights of the feature's labels."""
    cdef Reservoir reservoir = self.reservoir
    cdef Draws draws = Draws(<Draw*>query.draw_room.room(reservoir.n_slots, sizeof(Draw)), 0)
    cdef size_t i
    for i in range(reservoir.n_slots):
        label = reservoir.slots[i].label
        if label != NONE:
            draws.items[draws.size] = Draw(position_of(reservoir.slots[i].value), label, 1, 1, label)
            draws.size += 1
    qsort(draws.items, draws.size, sizeof(Draw), by_position_and_label)  # it begins as an Observation
    query.inner.classes.begin(query.classes.size)
    for i in range(self.present.size):
        query.inner.classes.entries[self.present.cells[i].label].total = self.present.cells[i].weight
    fit_draws(query, draws)
    return draws
