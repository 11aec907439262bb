"""What a sample shows inside crowded buckets.

By the chain rule, a feature's information is that of its buckets, plus each bucket's share times the
information inside it. The same holds for the buckets of a numeric target. The buckets' part is exact. The
rest is estimated from the sample, and counts only where it is both large and beyond doubt, so that a feature
that its buckets serve well keeps its exact score.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

cdef double LEAST_GAIN = 0.01  # in nats, or else...
cdef double LEAST_RELATIVE_GAIN = 0.1  # ...as a share of the buckets' score
cdef double LEAST_EVIDENCE = 5


cdef struct Inside:  # summed over buckets
    double information, chance  # in nats of the whole table
    double evidence


cdef struct Draw:  # an observation of the sample
    uint64_t position, label
    double weight  # that it stands for
    double unit  # how much of that counts as one row
    uint32_t id  # of its class


cdef struct Draws:  # in the order of their positions
    Draw* items
    size_t size


cdef inline double gain_of(Inside inside, double score) noexcept:
    """What it adds to the buckets' score."""
    cdef double gain = inside.information - inside.chance
    cdef bint is_large = gain > min(LEAST_GAIN, LEAST_RELATIVE_GAIN * score)
    return gain if is_large and inside.evidence > LEAST_EVIDENCE else 0


cdef int look_inside_numbers(Query query, Histogram histogram, double leniency, Inside* inside) except -1:
    """The crowded buckets of one histogram."""
    cdef Range* crowded
    cdef const uint8_t* levels = NULL
    cdef Py_ssize_t i
    for i in range(find_crowded_numbers(query, histogram, leniency, &crowded)):
        add_draws(query, draw_bucket(query, histogram, crowded[i], &levels), True, inside)
    return 0


cdef Draws draw_bucket(Query query, Histogram histogram, Range bucket, const uint8_t** levels) except *:
    """A bucket's draws, fitted to its exact weights; none if it is all one number. `levels` is a cache."""
    cdef DistinctSample sample = histogram.sample
    cdef Classes classes = query.inner.classes
    cdef size_t i, j
    cdef Cell cell
    sample.sort()
    cdef size_t start = sample.place_of(bucket.first, 0), stop = sample.place_of(bucket.last, <uint64_t>-1)
    cdef bint is_one = stop - start < 2 or sample.items[start].position == sample.items[stop - 1].position
    if is_one and not sample.may_be_stale():
        return Draws(NULL, 0)
    if levels[0] == NULL:
        levels[0] = levels_of(query, sample)
    cdef Draws draws = drawn(query, sample, levels[0], start, stop, Range(0, <uint64_t>-1))
    classes.begin(query.classes.size)
    i = bucket_place(histogram, bucket.first)
    while i < histogram.size and histogram.buckets[i] <= bucket.last:
        for j in range(histogram.n_cells(i)):
            cell = histogram.cell_at(i, j)
            classes.entries[query.classes.class_of[cell.label]].total += cell.weight
        i += 1
    fit_draws(query, draws)
    return draws


cdef int look_inside_targets(Query query, DistinctSample sample, bint is_ordered, Inside* inside) except -1:
    """The crowded buckets of a numeric target, against one feature's sample."""
    cdef size_t i, j
    cdef Draws draws
    if not query.n_crowded_targets:
        return 0
    sample.sort()
    cdef const uint8_t* levels = levels_of(query, sample)
    for i in range(query.n_crowded_targets):
        draws = drawn(query, sample, levels, 0, sample.size, query.crowded_targets[i])
        query.inner.classes.begin(bin_targets(query, draws))
        for j in range(draws.size):
            query.inner.classes.entries[draws.items[j].id].total += draws.items[j].weight
        fit_draws(query, draws)
        add_draws(query, draws, is_ordered, inside)
    return 0


cdef const uint8_t* levels_of(Query query, DistinctSample sample) except NULL:
    cdef uint8_t* levels = <uint8_t*>query.level_room.room(sample.n_strata, 1)
    query.is_stale |= not sample.find_levels(levels)
    return levels


cdef Draws drawn(
    Query query, DistinctSample sample, const uint8_t* levels, size_t start, size_t stop, Range labels
) except *:
    """A run of the sample's observations: those that pass these levels, and have one of these labels."""
    cdef Draws draws = Draws(<Draw*>query.draw_room.room(stop - start, sizeof(Draw)), 0)
    cdef size_t i
    cdef uint32_t id
    cdef int level, least = 0 if sample.numeric else TOP_LEVEL
    cdef double unit, rate, shared
    cdef const Observation* item
    for i in range(0 if sample.numeric else min(sample.n_strata, query.labels.end)):
        least = min(least, levels[i]) if query.labels.entries[i].rows else least
    for i in range(start, stop):
        item = &sample.items[i]
        if item.weight > 0 and labels.first <= item.label <= labels.last and sample.is_under(item, levels):
            id = query.classes.class_at(item.label) if sample.numeric else item.label
            if query.classes.entries[id].total > 0:
                # Where all strata keep the same numbers, the rows vary as rows do. As far as one keeps
                # fewer, the rows of a number come or go together, and count as one.
                level, unit = levels[sample.stratum_of(item.label)], query.row_weight(id)
                rate, shared = rate_of(level), rate_of(max(0, level - least))
                unit = max(unit, shared * unit + (1 - shared) * item.weight) / rate
                draws.items[draws.size] = Draw(item.position, item.label, item.weight / rate, unit, id)
                draws.size += 1
    return draws


cdef int fit_draws(Query query, Draws draws) except -1:
    """Scale each class's draws to the `total` that the inner classes were given, and finish those."""
    cdef Classes classes = query.inner.classes
    cdef Class* entry
    cdef size_t i
    for i in range(draws.size):
        entry = &classes.entries[draws.items[i].id]
        entry.first += draws.items[i].weight
        entry.second += draws.items[i].weight * draws.items[i].unit
    for i in range(draws.size):
        entry = &classes.entries[draws.items[i].id]
        draws.items[i].weight *= entry.total / entry.first
    for i in range(classes.size):
        entry = &classes.entries[i]
        if entry.second > 0 < entry.total:
            entry.per_weight = entry.first / entry.second * (entry.first / entry.total)
        else:
            entry.total, entry.per_weight = 0, 1
    classes.finish()
    return query.inner.prepare()


cdef int add_draws(Query query, Draws draws, bint is_ordered, Inside* inside) except -1:
    """Add what fitted draws show: in bins if their positions are ordered, else with a line for each."""
    cdef Contingency inner = query.inner
    cdef size_t i, n_positions = 0
    if not draws.size or inner.classes.n_held < 2:
        return 0
    cdef double* masses = <double*>query.cut_masses.room(draws.size, sizeof(double))
    cdef uint32_t* bins = <uint32_t*>query.cut_bins.room(draws.size, sizeof(uint32_t))
    for i in range(draws.size):
        if i == 0 or draws.items[i].position != draws.items[i - 1].position:
            masses[n_positions], n_positions = 0, n_positions + 1
        masses[n_positions - 1] += draws.items[i].weight * inner.classes.entries[draws.items[i].id].per_weight
    cut(masses, n_positions, n_inner_bins(query, inner.classes.n_rows()) if is_ordered else n_positions, bins)
    inner.begin(n_positions)
    n_positions = 0
    for i in range(draws.size):
        if i and draws.items[i].position != draws.items[i - 1].position:
            n_positions += 1
            if bins[n_positions] != bins[n_positions - 1]:
                inner.end_line(0)
        inner.pend(draws.items[i].id, draws.items[i].weight)
    inner.end_line(0)
    cdef double share = inner.classes.total / query.classes.total
    inside.information += share * inner.finish()
    inside.chance += share * inner.chance()
    inside.evidence += evidence_of(inner, query.heaviest / query.classes.unit)
    return 0


cdef inline size_t n_inner_bins(Query query, double n_rows) noexcept:
    """Against a few labels there is room for half as many again as the usual cube root."""
    return bins_for(n_rows if query.classes.numeric else 3.4 * n_rows, 2, 32)


cdef Py_ssize_t bin_targets(Query query, Draws draws) except -1:
    """Make the draws' classes bins of their exact targets, and count those."""
    cdef Placed* placed = <Placed*>query.target_room.room(draws.size, sizeof(Placed))
    cdef uint64_t* targets = <uint64_t*>query.middles.room(draws.size, sizeof(uint64_t))
    cdef double* masses = <double*>query.cut_masses.room(draws.size, sizeof(double))
    cdef uint32_t* bins = <uint32_t*>query.cut_bins.room(draws.size, sizeof(uint32_t))
    cdef size_t i
    cdef double n_rows = 0
    for i in range(draws.size):
        placed[i] = Placed(draws.items[i].label, i)
    qsort(placed, draws.size, sizeof(Placed), by_middle)
    for i in range(draws.size):
        targets[i] = placed[i].middle
        masses[i] = draws.items[placed[i].label].weight / draws.items[placed[i].label].unit
        n_rows += masses[i]
    cut_at_middles(masses, targets, draws.size, n_inner_bins(query, n_rows), bins)
    for i in range(draws.size):
        draws.items[placed[i].label].id = bins[i]
    return bins[draws.size - 1] + 1 if draws.size else 0
