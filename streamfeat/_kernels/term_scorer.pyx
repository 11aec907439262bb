# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""What the scores of a term against labels share."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .counts cimport Counts, lasting
from .epoch cimport is_steady, signed_with
from .formulas cimport entropy, least_informative, rest
from .memory cimport resized
from .table cimport weight_of

MEASURES = ("mi", "chi2", "pmi")


cdef struct Remembered:
    double present, total  # the arguments of `entropy_of`
    double entropy  # its result


cdef Remembered[1024] remembered


cdef double entropy_of(double present, double total) noexcept:
    """Rare terms share their counts, and a patch takes out what the last put in, so results are kept."""
    cdef double key = present * 1.6180339887 + total * 1.4142135623
    cdef uint64_t bits
    memcpy(&bits, &key, 8)
    cdef Remembered* slot = &remembered[bits * 0x9E3779B97F4A7C15ULL >> 54]
    if slot.present != present or slot.total != total:
        slot[0] = Remembered(present, total, entropy(present, rest(total, present)))
    return slot.entropy


cdef class TermScorer(Scorer):
    def __cinit__(self, epoch, min_count, min_share, int measure, *settings):
        self.measure = measure

    def __dealloc__(self):
        PyMem_Free(self.anchors)
        PyMem_Free(self.limits)

    cdef int prepare(self) except -1:
        self.unit = 1
        if self.measure != PMI and weight_of(self.table) > 0:
            self.unit /= weight_of(self.table) if self.measure == MI else self.table.scale
        return 0

    cdef double least_count(self, double bar) noexcept:
        return least_informative(bar, self.epoch.limit) if self.measure == MI else 0

    cdef double unfiltered(self, uint32_t id) noexcept:
        """The raw score, without a ranking's filters or memory."""
        return self.score(id)

    cdef double report(self, uint32_t id) except? -1:
        """One term's score as users see it."""
        TermScorer.prepare(self)
        return self.unfiltered(id) * self.unit

    cdef uint64_t signature(self, uint32_t id) noexcept:
        """The cells' hashes are added up, since the order of a chain is arbitrary."""
        cdef Cell cell = Cell(NONE, 0, 0, 0)
        cdef uint64_t cells = 0
        if not is_steady(self.table.terms, id):
            return 0
        while next_cell(self, id, &cell):
            cells += signed_with(signed_with(0, cell.label), cell.present)
        return signed_with(cells, self.table.terms.count.values[id])

    cdef int anchor(self) except -1:
        """An untouched term's score falls as its labels grow, so each label gets a limit.

        It leaves room for twice the label's share of an epoch, or for twice what it last grew by.
        """
        cdef Counts labels = self.table.labels
        cdef size_t label
        cdef double count, grown, few = min(2 * self.table.scale, self.epoch.slack * self.epoch.limit)
        if labels.end > self.n_limits:
            self.anchors = <double*>resized(self.anchors, labels.end, sizeof(double))
            self.limits = <double*>resized(self.limits, labels.end, sizeof(double))
        for label in range(labels.end):
            count = lasting(&labels.count, label)
            grown = count - self.anchors[label] if label < self.n_limits else 0
            self.anchors[label] = count
            self.limits[label] = count + 2 * max(self.epoch.slack * labels.count.values[label], grown) + few
        self.n_limits = labels.end
        return 0

    cdef bint is_anchored(self) noexcept:
        cdef size_t label
        for label in range(self.n_limits):
            if lasting(&self.table.labels.count, label) > self.limits[label]:
                return False
        return True

    cdef double most_absent(self, const Cell* cell) noexcept:
        """The most that the label's documents without the term can weigh, while the scorer is anchored."""
        cdef double room = self.epoch.budget
        if cell.label < self.n_limits:
            room = min(room, rest(self.limits[cell.label], lasting(&self.table.labels.count, cell.label)))
        return rest(cell.total, cell.present) + room
