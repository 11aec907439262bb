"""What the questions about one state of a table share: its classes, and room to work in."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t


cdef struct Range:  # of positions
    uint64_t first, last


@cython.final
cdef class Query:
    cdef Labels labels
    cdef Classes classes
    cdef Contingency table
    cdef double most  # that a score can be: the classes' entropy, unless a sample looks inside them
    cdef double heaviest  # the most that one row adds to the classes' `decayed`

    # By label id, what a unit of its weight counts when bins are cut:
    cdef double* balanced  # for a score, so that a rare label has bins of its own
    cdef double* blind  # for evidence, whose bins must not depend on the labels

    cdef Range* crowded_targets  # the buckets of a numeric target that a sample is to look inside
    cdef size_t n_crowded_targets
    cdef Contingency inner  # the table of a sample, with classes of its own
    cdef bint is_stale  # whether a window's sample was found to be too thin, so that the answer is void

    cdef Scratch balanced_room, blind_room, crowded_room, range_room, level_room, draw_room, target_room
    cdef Scratch middles, pairs, lines, masses, bins  # by bucket
    cdef Scratch cut_masses, cut_bins  # by distinct number of a sample

    def __cinit__(self):
        self.classes = Classes()
        self.table, self.inner = Contingency(self.classes), Contingency(Classes())
        self.balanced_room, self.blind_room, self.crowded_room = Scratch(), Scratch(), Scratch()
        self.range_room, self.level_room = Scratch(), Scratch()
        self.draw_room, self.target_room = Scratch(), Scratch()
        self.middles, self.pairs, self.lines = Scratch(), Scratch(), Scratch()
        self.masses, self.bins, self.cut_masses, self.cut_bins = Scratch(), Scratch(), Scratch(), Scratch()

    cdef int prepare(self, Labels labels, double gain) except -1:
        """`gain` is what a row of weight 1 would add now."""
        cdef Classes classes = self.classes
        cdef size_t i
        cdef const Class* entry
        cdef bint balances = not labels.numeric
        self.labels = labels
        classes.read(labels)
        self.table.prepare()
        # In a steady stream the newest row weighs twice the unit. After a pause, no row weighs `gain`.
        self.heaviest = min(gain, 2 * classes.unit)
        for i in range(classes.size):  # a numeric target's classes are alike, unless it is mostly one value
            balances |= classes.entries[i].total > classes.total / 2
        self.balanced = <double*>self.balanced_room.room(labels.end + 2, sizeof(double))
        self.blind = <double*>self.blind_room.room(labels.end + 2, sizeof(double))
        for i in range(labels.end + 2):
            entry = &classes.entries[classes.class_of[i]]
            self.balanced[i] = 1 / entry.total if balances and entry.total > 0 else 1
            self.blind[i] = entry.per_weight
        self.n_crowded_targets = find_crowded_targets(self) if labels.numeric else 0
        self.most = INFINITY if self.n_crowded_targets else classes.entropy
        return 0

    cdef inline double row_weight(self, uint32_t id) noexcept:
        """The weight that counts as one row of this class."""
        return self.classes.unit / self.classes.entries[id].per_weight
