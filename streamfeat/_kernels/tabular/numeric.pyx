"""A feature whose values are numbers: a histogram of them, a sample of them, or at first both."""

cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport value_of
from streamfeat._kernels.stats cimport Reservoir

# The share of a feature's weight under which it lets go of the eras before the last two, and its rows of
# then count as absent. In a steady stream they have 2**-ERA, so two histograms are all that it keeps.
cdef double NEGLIGIBLE = 0.0015


@cython.final
cdef class Numeric(Feature):
    cdef Histogram newest  # the first of a chain, with one for each era; None if bins play no part
    cdef Reservoir samples  # None unless it is scored by neighbours
    cdef Line present  # the labels of its rows, for as long as it has samples

    cdef Histogram claimed  # the histogram of the row that is being learned

    def __cinit__(self, name, rules):
        if self.rules.neighbors:
            self.samples = Reservoir(**self.rules.sampling)

    def __dealloc__(self):
        clear_line(&self.present)

    def __sizeof__(self):
        size = sizeof(Numeric) + self.present.capacity * sizeof(Cell)
        for part in (self.newest, self.samples):
            size += 0 if part is None else part.__sizeof__()
        return size

    cdef Histogram histogram(self, double era):
        """That of an era, which may be a new and empty one."""
        cdef Histogram new, newer = None, found = self.newest
        while found is not None and found.era > era:
            newer, found = found, found.older
        if found is not None and found.era == era:
            return found
        new = Histogram()
        new.most = with_spares(self.rules.most_buckets, self.rules.windowed)
        new.era, new.older, new.n_paired = era, found, 0 if self.rules.windowed else 2
        if newer is None:
            self.newest = new
        else:
            newer.older = new
        return new

    cdef void drop_samples(self) noexcept:
        self.samples = None
        clear_line(&self.present)

    cdef int claim(self, const Entry* entry, uint32_t label, double era) except -1:
        if self.rules.bins:
            if self.claimed is None or self.claimed.era != era:
                self.claimed = self.histogram(era)
            self.claimed.claim(position_of(entry.content.number), label)
        if self.samples is not None:
            self.samples.reserve(1)
            claim_cell(&self.present, label)
        return 0

    cdef void add(self, Entry* entry, uint32_t label, double weight) noexcept:
        self.rows += 1
        if self.rules.bins:
            self.claimed.add(label, weight, 0)
        if self.samples is None:
            return
        if self.rules.bins and self.rows > SHORT:
            self.drop_samples()
        else:
            add_to_cell(cell_for(&self.present, label), weight, 0, 1)
            entry.content.ticket = self.samples.add(entry.content.number, label)

    cdef void abandon(self, const Entry* entry) noexcept:
        prune_line(&self.present, 0)
        prune_histograms(self, 0)

    cdef bint remove(self, const Entry* entry, uint32_t label, double weight) noexcept:
        self.rows -= 1
        if self.rules.bins:
            self.newest.remove(position_of(entry.content.number), label, weight)
        else:
            self.samples.remove(entry.content.ticket)
            remove_from_line(&self.present, label, weight)
        return False

    cdef int tidy(self) except -1:
        if self.claimed is not None and self.claimed.size > self.claimed.most:
            self.claimed.coarsen(0)
        if self.newest is not None and self.newest.older is not None:
            drop_old_eras(self)
        return 0

    cdef void rescale(self, double factor) noexcept:
        cdef Histogram histogram = self.newest
        while histogram is not None:
            histogram.rescale(factor)
            histogram = histogram.older

    cdef size_t fade(self, double floor) noexcept:
        prune_histograms(self, floor)
        if self.newest is None:
            self.rows = 0
        return 0

    cdef bint is_coarse(self) noexcept:
        return self.newest is not None and self.newest.shift and self.newest.size <= self.rules.most_buckets

    cdef double score(self, Information information, double bar) except -1:
        cdef double binned, share, most
        if self.samples is None:
            add_bins(information, self.newest, self.rules.most_buckets)
            binned = information.finish()
            return binned if binned < bar or not binned else max(0.0, binned - information.chance())
        information.begin(1)
        information.add_line(&self.present)
        share = information.margins[0] / information.total if information.n_lines else 0
        # The samples are unweighted and may be a subset, so their labels' entropy can be the higher one.
        most = value_of(information.doubt) / information.total
        return information.finish() + min(share * self.samples.estimate(), most)

    cdef double ceiling(self, Information information) except -1:
        if self.samples is not None:
            return information.entropy
        add_buckets(information, self.newest)
        return information.finish()


cdef void prune_histograms(Numeric self, double floor) noexcept:
    cdef Histogram newer = None, histogram = self.newest
    self.claimed = None
    while histogram is not None:
        histogram.prune(floor)
        if histogram.size:
            newer = histogram
        elif newer is None:
            self.newest = histogram.older
        else:
            newer.older = histogram.older
        histogram = histogram.older


cdef void drop_old_eras(Numeric self) noexcept:
    cdef Histogram last = self.newest, histogram = self.newest
    cdef double recent = 0, old = 0
    while histogram is not None:
        if histogram.era >= self.newest.era - 1:
            last, recent = histogram, recent + histogram.weight
        else:
            old += histogram.weight
        histogram = histogram.older
    if last.older is not None and old < NEGLIGIBLE * recent:
        last.older = self.claimed = None
