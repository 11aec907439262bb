"""A feature whose values are numbers, held in a histogram for each era."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport uint8_t, uint64_t

from streamfeat._kernels.base cimport log_mean_exp

# The share of a feature's weight under which it lets go of the eras before the last two, and its rows of
# then count as absent. In a steady stream they have 2**-ERA, so two histograms are all that it keeps.
cdef double NEGLIGIBLE = 0.0015
cdef size_t FEW_BINS = 4  # in which a weak, smooth signal has more evidence than in many


@cython.final
cdef class Numeric(Feature):
    cdef Histogram newest  # the first of a chain, with one for each era; None without rows
    cdef Histogram claimed  # that of the row that is being learned
    cdef double estimate  # by neighbours, or −1 if there is none; NaN after a change
    cdef bint was_estimated
    cdef ShortEstimate short  # kept from the second estimate on, so that one ranking costs no memory

    def __cinit__(self):
        self.estimate = NAN

    def __sizeof__(self):
        size = sizeof(Numeric)
        for part in (self.newest, self.short):
            size += 0 if part is None else part.__sizeof__()
        return size

    cdef Histogram histogram(self, double era):
        """That of an era, which may be a new and empty one."""
        cdef Histogram new, newer = None, found = self.newest
        while found is not None and found.era > era:
            newer, found = found, found.older
        if found is not None and found.era == era:
            return found
        new = Histogram(self.rules, era)
        new.older = found
        if newer is None:
            self.newest = new
        else:
            newer.older = new
        return new

    cdef int claim(self, const Entry* entry, const Row* row, double era) except -1:
        if self.claimed is None or self.claimed.era != era:
            self.claimed = self.histogram(era)
        self.claimed.claim(position_of(entry.content.number), row.label)
        return 0 if self.claimed.sample is None else self.claimed.sample.claim(row.label)

    cdef void add(self, Entry* entry, const Row* row) noexcept:
        self.rows, self.estimate = self.rows + 1, NAN
        self.claimed.add(one_row(row.label, row.weight))
        if self.claimed.sample is not None:
            self.claimed.sample.add(observation_of(self.rules, position_of(entry.content.number), row))

    cdef void abandon(self, const Entry* entry) noexcept:
        prune_eras(self, 0)

    cdef bint remove(self, const Entry* entry, const Row* row) noexcept:
        cdef uint64_t position = position_of(entry.content.number)
        self.rows, self.estimate = self.rows - 1, NAN
        if self.rows == SHORT:  # neighbours may find more than the buckets' ceiling
            self.doubt = 0
        self.newest.remove(position, row.label, row.weight)
        if self.newest.sample is not None:
            self.newest.sample.remove(observation_of(self.rules, position, row))
        return False

    cdef int tidy(self) except -1:
        if self.claimed is not None and self.claimed.size > self.claimed.most:
            self.doubt = 0  # buckets may become crowded
            self.claimed.coarsen(0)
        if self.rules.decays and self.newest is not None and self.newest.older is not None:
            drop_old_eras(self)
        if self.rows == 2 * SHORT:
            self.short = None
        return 0

    cdef void rescale(self, double factor) noexcept:
        cdef Histogram histogram = self.newest
        while histogram is not None:
            histogram.rescale(factor)
            histogram = histogram.older

    cdef size_t fade(self, double floor) noexcept:
        prune_eras(self, floor)
        if self.newest is None:
            self.rows = 0
        return 0

    cdef bint is_coarse(self) noexcept:
        return self.newest.shift and self.newest.size <= self.rules.most_buckets

    cdef double score(self, Query query, double bar) except -1:
        if is_short(self) and estimated(self, query) >= 0:
            add_bins(query, self.newest, query.blind, 1)
            return with_estimate(query, self.estimate)
        cdef Buckets buckets = gathered(query, self.newest, True)
        cdef double* masses = masses_of(query, buckets, query.balanced)
        cdef bint looks_inside = may_be_crowded(query, self.newest, buckets, masses)
        add_weighed_bins(query, buckets, masses, query.classes.n_bins())
        cdef Inside inside = look_inside(self, query, 1) if looks_inside else Inside(0, 0, 0)
        cdef double binned = query.table.finish()
        if binned + inside.information < bar:
            return binned
        binned = max(0.0, binned - query.table.chance()) if binned else 0
        return binned + gain_of(inside, binned)

    cdef double ceiling(self, Query query) except -1:
        if is_short(self):
            add_bins(query, self.newest, query.blind, 1)
            return share_unexplained(query) + query.table.finish()
        cdef Inside inside = look_inside(self, query, 2)  # also the buckets that may soon be crowded
        add_buckets(query, self.newest)
        return query.table.finish() + inside.information

    cdef double evidence(self, Query query) except? -1:
        cdef double[3] logs
        cdef size_t i
        for i in range(2):
            add_bins(query, self.newest, query.blind, query.classes.n_bins() if i else FEW_BINS)
            query.table.finish()
            logs[i] = evidence_of(query.table, query.heaviest)
        logs[2] = look_inside(self, query, 1).evidence
        return log_mean_exp(logs, 3)

    cdef int split(self, Query query, Split split) except -1:
        add_bins(query, self.newest, query.balanced, query.classes.n_bins())
        cdef bint looks_inside = gain_of(look_inside(self, query, 1), query.table.finish()) > 0
        cdef Histogram histogram = self.newest
        while histogram is not None:
            split_histogram(query, histogram, looks_inside, split)
            histogram = histogram.older
        return 0


cdef inline bint is_short(Numeric self) noexcept:
    return self.rows <= SHORT and self.rules.auto and not (self.rules.numeric_target or self.rules.decays)


cdef double estimated(Numeric self, Query query) except -2:
    cdef ShortEstimate short
    if self.estimate != self.estimate:
        short = ShortEstimate() if self.short is None else self.short
        self.estimate = short.of(self.newest, self.rows, query.labels)
        self.short, self.was_estimated = short if self.was_estimated else None, True
    return self.estimate


cdef double with_estimate(Query query, double estimate) noexcept:
    """The score, from a table whose one line is all the feature's rows, and MI(value; label | present)."""
    cdef double share = query.table.weight / query.classes.total
    # The samples are unweighted and may be a subset, so their labels' entropy can be the higher one.
    cdef double most = share_unexplained(query)
    return query.table.finish() + min(share * estimate, most)


cdef Inside look_inside(Numeric self, Query query, double leniency) except *:
    cdef Inside inside = Inside(0, 0, 0)
    cdef Histogram histogram = self.newest
    while histogram is not None:
        if histogram.sample is not None:
            look_inside_numbers(query, histogram, leniency, &inside)
            look_inside_targets(query, histogram.sample, True, &inside)
        histogram = histogram.older
    return inside


cdef int split_histogram(Query query, Histogram histogram, bint looks_inside, Split split) except -1:
    cdef Range* crowded
    cdef const uint8_t* levels = NULL
    cdef size_t i, j, passed = 0
    cdef size_t n_crowded = find_crowded_numbers(query, histogram, 1, &crowded) if looks_inside else 0
    cdef int shift = histogram.query_shift()
    cdef Range bucket
    cdef bint is_drawn = False
    for i in range(histogram.size):
        if i == 0 or histogram.buckets[i] > bucket.last:
            bucket = Range(bucket_of(histogram.buckets[i], shift), last_of(histogram.buckets[i], shift))
            is_drawn = False
            if passed < n_crowded and crowded[passed].first == bucket.first:
                draws, passed = draw_bucket(query, histogram, bucket, &levels), passed + 1
                is_drawn = draws.size > 0
                split.add_draws(draws)
        for j in range(histogram.n_cells(i)):
            cell = histogram.cell_at(i, j)
            if not is_drawn and j == 0:
                split.begin_range(bucket)
            if not is_drawn:
                split.add(cell.label, cell.weight)
            elif cell.weight and not query.inner.classes.entries[cell.label].total:  # it has no draw there
                split.begin_range(Range(bucket.first, bucket.first))
                split.add(cell.label, cell.weight)
    return 0


cdef void prune_eras(Numeric self, double floor) noexcept:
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
