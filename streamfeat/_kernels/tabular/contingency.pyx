"""One feature's contingency table, and its mutual information: H(class) − H(class | line).

Call `begin`, add the lines, and `finish`. The rows that lack the feature make one more line, so the result is
MI(present; label) + share present × MI(value; label | present).
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

from streamfeat._kernels.base cimport Sum, add_to, ln, rest, value_of

cdef double NOISE = 1e-13  # what rounding can leave of a difference of entropies that is really 0
cdef size_t MANY_LINES = 64  # from which a feature is costly enough to score that caches pay


cdef struct ClassWeights:  # of one class
    double present  # its weight in the finished lines
    double pending  # and in the line that is being added up


cdef struct Weighed:  # a cell that is not empty
    double weight
    uint32_t id  # of its class


cdef struct Margin:  # of a finished line
    double decayed  # its part of the classes' `decayed`
    double unit  # how much of that makes one of its effective rows; 0 if only the classes' own is known
    size_t end  # of its cells among all


@cython.final
@cython.no_gc
cdef class Contingency:
    cdef Classes classes
    cdef ClassWeights* tallies  # by class
    cdef uint32_t* present  # the classes that a finished line has
    cdef Weighed* cells  # line by line; the unfinished line's are last, and have no weight yet
    cdef Margin* margins  # by line; that of absence is last, and has no cells
    cdef size_t n_present, n_cells, n_lines
    cdef size_t n_pending  # the cells of the unfinished line
    cdef double weight  # of the lines that were added
    cdef Sum doubt  # weight × H(class | line), summed over the finished lines
    cdef Scratch tally_room, present_room, cell_room, margin_room

    def __cinit__(self, Classes classes not None):
        self.classes, self.tally_room, self.present_room = classes, Scratch(), Scratch()
        self.cell_room, self.margin_room = Scratch(), Scratch()

    cdef int prepare(self) except -1:
        """After the classes have changed."""
        cdef size_t size = self.classes.size + 2
        self.present = <uint32_t*>self.present_room.room(size, sizeof(uint32_t))
        self.tallies = <ClassWeights*>self.tally_room.room(size, sizeof(ClassWeights))
        memset(self.tallies, 0, size * sizeof(ClassWeights))
        self.n_present = 0
        return 0

    cdef int begin(self, size_t most_lines) except -1:
        cdef size_t i
        for i in range(self.n_present):
            self.tallies[self.present[i]].present = 0
        self.n_lines = self.n_present = self.n_cells = self.n_pending = 0
        self.weight, self.doubt = 0, Sum(0, 0)
        self.margins = <Margin*>self.margin_room.room(most_lines + 1, sizeof(Margin))
        self.cells = <Weighed*>self.cell_room.room(self.classes.size + 2, sizeof(Weighed))
        return 0

    cdef inline void pend(self, uint32_t id, double weight) noexcept:
        """Add to a class in the unfinished line."""
        if weight > 0:
            self.cells[self.n_cells + self.n_pending].id = id
            self.n_pending += self.tallies[id].pending == 0
            self.tallies[id].pending += weight

    cdef inline void pend_cells(self, const Line* line) noexcept:
        cdef size_t i
        for i in range(line.size):
            self.pend(self.classes.class_of[line.cells[i].label], line.cells[i].weight)

    cdef inline double square_of(self, const Line* line) noexcept:
        """The sum of the squares of what each row adds to `decayed`."""
        cdef size_t i
        cdef double square = 0
        cdef const Class* entry
        for i in range(line.size):
            entry = &self.classes.entries[self.classes.class_of[line.cells[i].label]]
            if entry.has_counts:
                square += line.cells[i].weight * self.classes.unit
            else:
                square += line.cells[i].square * entry.per_weight * entry.per_weight
        return square

    cdef inline int end_line(self, double square) except -1:
        """With its `square`, a line counts as the rows it has; with 0, as those its weight suggests.

        The difference matters for a rare value: one row that weighs twice the usual is not two that agree.
        """
        cdef size_t i, size = self.n_pending
        cdef Weighed* cells = self.cells + self.n_cells
        cdef ClassWeights* tally
        cdef Sum total = Sum(0, 0), doubt = Sum(0, 0)
        cdef double weight, decayed = 0
        if not size:
            return 0
        for i in range(size):
            tally = &self.tallies[cells[i].id]
            weight = cells[i].weight = tally.pending
            add_to(&total, weight)
            decayed += weight * self.classes.entries[cells[i].id].per_weight
            self.present[self.n_present] = cells[i].id
            self.n_present += tally.present == 0
            tally.present += weight
            tally.pending = 0
        cdef double margin = value_of(total)
        cdef double log_margin = ln(margin) if size > 1 else 0
        for i in range(size if size > 1 else 0):
            add_to(&doubt, cells[i].weight * (log_margin - ln(cells[i].weight)))
        add_to(&self.doubt, value_of(doubt))
        self.weight += margin
        self.n_cells, self.n_pending = self.n_cells + size, 0
        self.margins[self.n_lines] = Margin(decayed, square / decayed if square > 0 else 0, self.n_cells)
        self.n_lines += 1
        self.cells = <Weighed*>self.cell_room.room(self.n_cells + self.classes.size + 2, sizeof(Weighed))
        return 0

    cdef inline double absent(self, uint32_t id) noexcept:
        return rest(self.classes.entries[id].total, self.tallies[id].present)

    cdef double finish(self) noexcept:
        """Add the line of absence, and give the mutual information. It takes O(the labels present)."""
        cdef Classes classes = self.classes
        cdef size_t i
        cdef const Class* entry
        cdef double absent, decayed = 0
        # Over the classes that never have the feature: Σ weight × ln(N / weight), their weight and rows.
        cdef Sum never = Sum(classes.entropy * classes.total, 0), others = Sum(classes.total, 0)
        cdef Sum other_rows = Sum(classes.decayed, 0), line = Sum(0, 0)
        cdef bint has_others = self.n_present < classes.n_held
        for i in range(self.n_present):
            entry, absent = &classes.entries[self.present[i]], self.absent(self.present[i])
            add_to(&line, absent)
            decayed += absent * entry.per_weight
            if has_others and entry.total > 0:
                add_to(&others, -entry.total)
                add_to(&other_rows, -entry.total * entry.per_weight)
                add_to(&never, -entry.total * ln(classes.total / entry.total))
        cdef double margin = value_of(line) + (max(0.0, value_of(others)) if has_others else 0)
        if margin > 0:
            for i in range(self.n_present):
                absent = self.absent(self.present[i])
                add_to(&self.doubt, absent * ln(margin / absent) if absent else 0)
            if has_others:
                add_to(&self.doubt, value_of(never) + value_of(others) * ln(margin / classes.total))
                decayed += max(0.0, value_of(other_rows))
            self.margins[self.n_lines] = Margin(decayed, 0, self.n_cells)
            self.n_lines += 1
        cdef double shared = classes.entropy - value_of(self.doubt) / classes.total
        return shared if shared > NOISE else 0

    cdef double chance(self) except -1:
        """The mutual information expected of the finished table, were its labels shuffled."""
        cdef Chance chance = self.classes.chance()
        cdef size_t i
        cdef double unit
        cdef Sum total = Sum(0, 0)
        if self.n_lines > MANY_LINES:
            chance.remember()
        for i in range(self.n_lines):
            unit = self.margins[i].unit or self.classes.unit
            add_to(&total, unit * chance.of_line(self.margins[i].decayed / unit))
        return max(0.0, value_of(total) / self.classes.total)
