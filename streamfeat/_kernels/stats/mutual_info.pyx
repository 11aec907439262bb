"""The joint weights of two categorical variables, with their mutual information in O(1).

Weights are held as integers, in a unit so fine that no weight is rounded. So taking a weight away leaves
nothing behind, and every result depends only on what is held, not on the order in which it came.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, Guard
from streamfeat._kernels.counts cimport Counts, Document, Pairs, Vocabulary, listed, single

BITS = 385  # the least weight, 1e-100, is a multiple of 2**-385
cdef double UNIT = 2.0**BITS
cdef double NOISE = 1e-13  # what rounding can leave of a difference of entropies that is really 0


cdef object x_log_x(weight):
    cdef double x = weight
    return int(x * log(x / UNIT)) if x else 0


@cython.final
cdef class Tally:
    """The weight of each key. A change is planned, which may fail, and then made, which cannot."""

    cdef Counts keys  # a key goes when its weight returns to 0
    cdef list weights  # by id, in units of 2**-BITS
    cdef object spread  # the sum of weight × ln(weight), in that unit
    cdef dict planned  # the new weight of each id that is to change
    cdef object planned_spread  # what `spread` will be

    def __cinit__(self, *, Counts keys not None):
        self.keys, self.weights, self.spread, self.planned = keys, [], 0, {}

    def __sizeof__(self):
        return self.keys.__sizeof__() + self.weights.__sizeof__() + self.keys.size * int(UNIT).__sizeof__()

    cdef object weight(self, uint32_t id):
        return self.weights[id] if id < len(self.weights) else 0

    cdef void begin(self) noexcept:
        self.keys.mark()
        self.planned.clear()
        self.planned_spread = self.spread

    cdef int plan(self, uint32_t id, change) except -1:
        while len(self.weights) <= id:
            self.weights.append(0)
        old = self.planned.get(id, self.weights[id])
        new = self.planned[id] = old + change
        self.planned_spread += x_log_x(new) - x_log_x(old)
        return 0

    cdef void commit(self) noexcept:
        cdef uint32_t id
        self.spread = self.planned_spread
        for id, weight in self.planned.items():
            self.weights[id] = weight
            if not weight:
                self.keys.release(id)
        self.planned.clear()

    cdef double entropy(self, total) except -1:
        cdef double value = (x_log_x(total) - self.spread) / total if total else 0
        return max(0.0, value)


@cython.final
cdef class Joint:
    cdef Guard guard
    cdef Vocabulary xs, ys  # the values that either variable has
    cdef Pairs pairs  # of their ids
    cdef Tally rows, columns, cells  # the weights of `xs`, `ys` and `pairs`
    cdef object total  # the sum of any one of those

    def __cinit__(self):
        self.guard, self.xs, self.ys, self.pairs, self.total = Guard(), Vocabulary(), Vocabulary(), Pairs(), 0
        self.rows, self.columns = Tally(keys=self.xs), Tally(keys=self.ys)
        self.cells = Tally(keys=self.pairs)

    def __sizeof__(self):
        return sizeof(Joint) + self.rows.__sizeof__() + self.columns.__sizeof__() + self.cells.__sizeof__()

    @property
    def weight(self):
        return self.total / UNIT

    def update(self, x, y, double w):
        """Count a pair with a positive weight that `amount` has checked."""
        self.add((x,), (y,), (int(w * UNIT),))

    def add(self, xs, ys, weights):
        """Count pairs with weights in units of 2**-BITS: all of them, or none."""
        cdef Document lefts = listed(xs), rights = listed(ys)
        cdef tuple changes = tuple(weights)
        if not lefts.size == rights.size == len(changes):
            raise ValueError("the values and weights differ in number")
        for weight in changes:
            if type(weight) is not int or weight <= 0:
                raise ValueError("a weight is not a positive number of units")
        self.guard.enter()
        try:
            change(self, lefts, rights, changes)
        finally:
            self.guard.leave()

    def revert(self, x, y, double w):
        cdef Document left = single(x), right = single(y)
        weight = int(w * UNIT)
        self.guard.enter()
        try:
            held = together(self, left, right)
            if not 0 < weight <= held * (1 + 1e-12):  # the caller's sum of weights may have been rounded up
                raise ValueError(f"cannot revert w={w!r} of {(x, y)!r}: it weighs {held / UNIT!r}")
            change(self, left, right, (-min(weight, held),))
        finally:
            self.guard.leave()

    def mutual_info(self):
        """H(x) + H(y) − H(x, y)."""
        cdef double of_x, of_y, shared
        self.guard.enter()
        try:
            of_x, of_y = self.rows.entropy(self.total), self.columns.entropy(self.total)
            shared = of_x + of_y - self.cells.entropy(self.total)
            return min(shared, of_x, of_y) if shared > NOISE else 0.0
        finally:
            self.guard.leave()

    def pmi(self, x, y):
        cdef Document left = single(x), right = single(y)
        self.guard.enter()
        try:
            both = together(self, left, right)
            if not both:
                return -INFINITY
            margins = self.rows.weight(left.tokens[0].id) * self.columns.weight(right.tokens[0].id)
            return log(both * self.total / margins)
        finally:
            self.guard.leave()

    def export(self):
        """What `add` takes."""
        cdef list xs = [], ys = [], weights = []
        cdef size_t id
        self.guard.enter()
        try:
            for id in range(self.pairs.end):
                if self.pairs.held[id]:
                    xs.append(self.xs.name(self.pairs.keys[id].left))
                    ys.append(self.ys.name(self.pairs.keys[id].right))
                    weights.append(self.cells.weight(id))
            return xs, ys, weights
        finally:
            self.guard.leave()


cdef object together(Joint self, Document x, Document y):
    self.xs.find(x)
    self.ys.find(y)
    return self.cells.weight(self.pairs.find(x.tokens[0].id, y.tokens[0].id))


cdef int change(Joint self, Document xs, Document ys, tuple weights) except -1:
    cdef tuple tallies = (self.cells, self.rows, self.columns)
    cdef Tally tally
    cdef size_t i
    cdef uint32_t cell = NONE
    total = self.total
    for tally in tallies:
        tally.begin()
    try:
        self.xs.intern(xs)
        self.ys.intern(ys)
        for i in range(xs.size):
            self.pairs.intern(&xs.tokens[i].id, &ys.tokens[i].id, 1, 1, &cell)
            self.cells.plan(cell, weights[i])
            self.rows.plan(xs.tokens[i].id, weights[i])
            self.columns.plan(ys.tokens[i].id, weights[i])
            total += weights[i]
    except BaseException:
        for tally in tallies:
            tally.keys.roll_back()
        raise
    self.total = total
    for tally in tallies:
        tally.commit()
    return 0
