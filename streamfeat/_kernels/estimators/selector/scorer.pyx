"""What the scores of a term against labels share."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.base cimport NONE, entropy, first_member, least_informative, resized, rest
from streamfeat._kernels.counts cimport Counts, lasting
from streamfeat._kernels.corpus cimport weight_of
from streamfeat._kernels.topk cimport Scorer, is_steady, signed_with

cdef enum:  # places in TERM_MEASURES
    MI = 0
    CHI2 = 1
    PMI = 2


cdef struct LabelCount:  # one column of a term's table, as the term's chain is walked
    uint32_t id  # among the corpus's pairs; NONE before the first step
    uint32_t label  # its id
    double present  # the weight of the label's documents that hold the term
    double total  # the weight of all the label's documents


TERM_MEASURES = ("mi", "chi2", "pmi")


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
    cdef int measure
    cdef double* anchors  # by label: its lasting count when the period of `least` began
    cdef double* limits  # by label: the most that its lasting count may reach in that period
    cdef size_t n_limits  # labels with a higher id were not there

    def __cinit__(self, epoch, min_count, min_share, int measure, *settings):
        self.measure = measure

    def __dealloc__(self):
        PyMem_Free(self.anchors)
        PyMem_Free(self.limits)

    cdef int prepare(self) except -1:
        self.unit = 1
        if self.measure != PMI and weight_of(self.corpus) > 0:
            self.unit /= weight_of(self.corpus) if self.measure == MI else self.corpus.scale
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

    cdef double listed(self, uint32_t id) except? -1:
        """As `report`, but −inf for a term that this scorer's ranking leaves out."""
        return self.report(id)

    cdef uint64_t signature(self, uint32_t id) noexcept:
        """The cells' hashes are added up, since the order of a chain is arbitrary."""
        cdef LabelCount cell = LabelCount(NONE, 0, 0, 0)
        cdef uint64_t cells = 0
        if not is_steady(self.corpus.terms, id):
            return 0
        while next_cell(self, id, &cell):
            cells += signed_with(signed_with(0, cell.label), cell.present)
        return signed_with(cells, self.corpus.terms.count.values[id])

    cdef bint keeps_signature(self, uint32_t id) noexcept:
        return self.label == NONE and lasting(&self.corpus.terms.count, id) == self.corpus.terms.count.values[id]

    cdef int anchor(self) except -1:
        """An untouched term's score falls as its labels grow, so each label gets a limit.

        It leaves room for twice the label's share of an epoch, or for twice what it last grew by.
        """
        cdef Counts labels = self.corpus.labels
        cdef size_t label
        cdef double count, grown, few = min(2 * self.corpus.scale, self.epoch.slack * self.epoch.limit)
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
            if lasting(&self.corpus.labels.count, label) > self.limits[label]:
                return False
        return True

    cdef double most_absent(self, const LabelCount* cell) noexcept:
        """The most that the label's documents without the term can weigh, while the scorer is anchored."""
        cdef double room = self.epoch.budget
        if cell.label < self.n_limits:
            room = min(room, rest(self.limits[cell.label], lasting(&self.corpus.labels.count, cell.label)))
        return rest(cell.total, cell.present) + room


cdef inline bint next_cell(Scorer scorer, uint32_t term, LabelCount* cell) noexcept:
    """Step to the term's next cell, or with `cell.id` at NONE to its first."""
    cell.id = (
        first_member(scorer.corpus.pairs.chains, term)
        if cell.id == NONE
        else scorer.corpus.pairs.chains.links[cell.id].next
    )
    if cell.id == NONE:
        return False
    cell.label = scorer.corpus.pairs.keys[cell.id].right
    cell.present = scorer.corpus.pairs.count.values[cell.id]
    cell.total = scorer.corpus.labels.count.values[cell.label]
    scorer.work += 1
    return True
