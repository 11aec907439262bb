"""One feature's weights, split into those of one label and those of the rest, for `explain`."""

cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport entropy


@cython.final
cdef class Split:
    """Lists with an item for each value of a category, or each range of a number. Ranges may repeat."""

    cdef uint32_t label  # its id
    cdef readonly list keys  # a value, or None for one whose name is lost; or a range's least number
    cdef readonly list highs  # a range's greatest number; empty for a category
    cdef readonly list own, rest  # the weight of the label, and of all others
    cdef readonly double own_total, rest_total  # the same in all rows, with or without the feature
    cdef readonly double n_rows  # that all that weight is worth

    def __cinit__(self):
        self.keys, self.highs, self.own, self.rest = [], [], [], []

    def ceiling(self):
        """The information of all its lines and of absence, which no single condition can pass."""
        cdef double own, rest, doubt = 0, own_absent = self.own_total, rest_absent = self.rest_total
        cdef double total = self.own_total + self.rest_total
        for own, rest in zip(self.own, self.rest):
            doubt, own_absent, rest_absent = doubt + entropy(own, rest), own_absent - own, rest_absent - rest
        doubt += entropy(own_absent, rest_absent)
        return (entropy(self.own_total, self.rest_total) - doubt) / total

    cdef int begin(self, key) except -1:
        self.keys.append(key)
        self.own.append(0.0)
        self.rest.append(0.0)
        return 0

    cdef int begin_range(self, Range positions) except -1:
        self.highs.append(number_at(positions.last))
        return self.begin(number_at(positions.first))

    cdef int add(self, uint32_t label, double weight) except -1:
        """To the item that was begun last."""
        cdef list side = self.own if label == self.label else self.rest
        side[len(side) - 1] += weight
        return 0

    cdef int add_draws(self, Draws draws) except -1:
        cdef size_t i
        for i in range(draws.size):
            self.begin_range(Range(draws.items[i].position, draws.items[i].position))
            self.add(draws.items[i].id, draws.items[i].weight)
        return 0
