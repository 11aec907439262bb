"""How a document changes counts under a window, where its removal must undo its addition.

Small whole numbers add up exactly, so the shadows that hold rounding errors are cast only once a document
needs them.

An entry that no other document holds needs none of that arithmetic: it is set when the document comes, and
released when it goes. In a small window that is every other entry, in no order that a branch could predict,
so the two kinds are sorted apart first.
"""

from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport accumulate

cdef enum:
    PLACES_AT_ONCE = 256


cdef struct Places:  # in a part
    size_t size
    size_t[PLACES_AT_ONCE] items


cdef inline size_t change(Counts counts, const Part* part, double weight, Step step) noexcept nogil:
    """Returns how many ids no document holds any more. They wait on the stack, where `release` will put them."""
    cdef Places lone, shared
    cdef size_t i, start, end = 0, n_left = 0
    if counts.count.shadows == NULL:
        if step != PLAN and (step == DROP or is_whole(part, weight)):
            return change_exactly(counts, part, weight, step == ADD)
        cast_shadows(&counts.count, counts.end)
        cast_shadows(&counts.second, counts.end if counts.has_second else 0)
    while end < part.size:
        start, end = end, min(part.size, end + PLACES_AT_ONCE)
        sort_out(counts, part.ids, start, end, step, &lone, &shared)
        if step == ADD:
            begin(counts.count, part.ids, part.first, &lone, weight)
            if counts.has_second:
                begin(counts.second, part.ids, part.second, &lone, weight)
        else:
            for i in range(lone.size):
                counts.free[counts.n_free + n_left + i] = part.ids[lone.items[i]]
            n_left += lone.size
        update(counts.count, part.ids, part.first, &shared, weight, step)
        if counts.has_second:
            update(counts.second, part.ids, part.second, &shared, weight, step)
    return n_left


cdef inline bint is_small_and_whole(double amount) noexcept nogil:
    return amount <= 65536 and amount == <uint32_t>amount


cdef inline bint is_whole(const Part* part, double weight) noexcept nogil:
    """Whether all that the part adds is so small that no window which fits in memory can round its sum."""
    cdef bint whole = is_small_and_whole(weight)
    cdef size_t i
    for i in range(part.size if part.first != NULL else 0):
        whole &= is_small_and_whole(weight * part.first[i])
    for i in range(part.size if part.second != NULL else 0):
        whole &= is_small_and_whole(weight * part.second[i])
    return whole


cdef inline size_t change_exactly(Counts counts, const Part* part, double weight, bint adds) noexcept nogil:
    cdef uint32_t* left = counts.free + counts.n_free
    cdef uint32_t id
    cdef size_t i, n_left = 0
    if not adds:
        weight = -weight
        for i in range(part.size):
            fetch(counts, part.ids[i])
    for i in range(part.size):
        id = part.ids[i]
        counts.count.values[id] += amount_at(part.first, i, weight)
        if counts.has_second:
            counts.second.values[id] += amount_at(part.second, i, weight)
        counts.references[id] += 1 if adds else -1
        if not adds:  # this id is still in use, so the stack has room for it
            left[n_left] = id
            n_left += counts.references[id] == 0
    return n_left


cdef inline void cast_shadows(CountArray* column, size_t end) noexcept nogil:
    cdef size_t id
    column.shadows = column.shadow_room
    for id in range(end):
        column.shadows[id] = Shadow(0, column.values[id], 0)


cdef inline void sort_out(
    Counts counts, const uint32_t* ids, size_t start, size_t end, Step step, Places* lone, Places* shared
) noexcept nogil:
    """Count the references. A place is lone if it brings its entry's first, or takes the last."""
    cdef uint64_t* references = counts.references
    cdef uint64_t move = 1 if step == ADD else 0 if step == PLAN else -1
    cdef uint64_t before, lone_at = step != ADD and step != PLAN
    cdef size_t i, n_lone = 0, n_shared = 0
    for i in range(start, end):
        if step != ADD:  # a new document's entries were fetched as it was interned
            fetch(counts, ids[i])
        before = references[ids[i]]
        references[ids[i]] = before + move
        lone.items[n_lone] = shared.items[n_shared] = i
        n_lone += before == lone_at
        n_shared += before != lone_at
    lone.size, shared.size = n_lone, n_shared


cdef inline void begin(
    CountArray column, const uint32_t* ids, const double* amounts, const Places* places, double weight
) noexcept nogil:
    cdef size_t i, id
    for i in range(places.size):
        id = ids[places.items[i]]
        column.values[id] = column.shadows[id].lasting = amount_at(amounts, places.items[i], weight)


cdef inline void update(
    CountArray column, const uint32_t* ids, const double* amounts, const Places* places, double weight, Step step
) noexcept nogil:
    cdef size_t i, id
    cdef double amount
    if step != ADD:
        weight = -weight
    for i in range(places.size):
        id, amount = ids[places.items[i]], amount_at(amounts, places.items[i], weight)
        if step != PLAN:
            shift(&column.values[id], &column.shadows[id].low, amount)
        if step != REMOVE:
            shift(&column.shadows[id].lasting, &column.shadows[id].lasting_low, amount)


cdef inline void shift(double* high, double* low, double amount) noexcept nogil:
    accumulate(high, low, amount)
    if high[0] < 1e-200:
        high[0] = low[0] = 0
