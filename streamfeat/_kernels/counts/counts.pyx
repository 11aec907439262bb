"""Weighted counts under dense, reusable ids. Subclasses supply the keys: terms, or pairs of ids.

Whatever can fail (allocating, comparing Python keys) happens while ids are claimed, and `roll_back`
undoes that. Changing the counts cannot fail.
"""

from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport (
    NONE, IdLists, Item, first_member, prefetch, resized, roomier, select, zeroed,
)

cdef size_t MAX_IDS = 0x7FFFFFFF
cdef size_t SMALL = 1024  # entries; below this, growing costs more than the room that smaller steps would save


cdef class Counts:
    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.held)
        PyMem_Free(self.free)
        PyMem_Free(self.count.values)
        PyMem_Free(self.count.shadow_room)
        PyMem_Free(self.second.values)
        PyMem_Free(self.second.shadow_room)
        PyMem_Free(self.untouched)
        PyMem_Free(self.references)
        PyMem_Free(self.missed)
        PyMem_Free(self.priorities)

    def __sizeof__(self):
        cdef size_t column = sizeof(double) + self.windowed * sizeof(Shadow)
        cdef size_t row = 5 + self.watched + (1 + self.has_second) * column + self.windowed * sizeof(uint64_t)
        if self.cap:
            row += sizeof(double) + sizeof(Item)
        return sizeof(Counts) + self.n_slots * sizeof(Slot) + self.capacity * row

    cdef uint32_t hash_of(self, uint32_t id) noexcept:
        return 0

    cdef int grow_keys(self, size_t capacity) except -1:
        return 0

    cdef void forget_key(self, uint32_t id) noexcept:
        pass

    cdef int reserve(self, size_t extra) except -1 nogil:
        """Make room to claim `extra` ids."""
        cdef size_t needed = self.size + extra
        return make_room(self, extra) if needed > self.capacity or 4 * needed >= 3 * self.n_slots else 0

    cdef void release(self, uint32_t id) noexcept:
        cdef size_t hole = home(self, self.hash_of(id)), at, wanted
        while self.slots[hole].entry != id + 1:
            hole = next_slot(self, hole)
        # Later slots shift back into the hole, so that an endless stream leaves no tombstones.
        at = next_slot(self, hole)
        while self.slots[at].entry:
            wanted = home(self, self.slots[at].hash)
            if (wanted <= hole or wanted > at) if hole < at else (at < wanted <= hole):
                self.slots[hole] = self.slots[at]
                hole = at
            at = next_slot(self, at)
        self.slots[hole] = Slot(0, 0)
        if self.chains is not None:
            self.chains.unlink(id)
        if self.other_chains is not None:
            self.other_chains.unlink(id)
        clear(&self.count, id)
        clear(&self.second, id)
        self.held[id] = False
        self.free[self.n_free] = id
        self.n_free += 1
        self.size -= 1
        self.forget_key(id)

    cdef void release_chains(self, Counts owners, size_t since) noexcept:
        """Release the entries chained to what `owners` has released since its `n_free` was `since`."""
        cdef size_t i
        for i in range(since, owners.n_free):
            while first_member(self.chains, owners.free[i]) != NONE:
                self.release(first_member(self.chains, owners.free[i]))

    cdef void mark(self) noexcept:
        self.marked_free, self.marked_end = self.n_free, self.end

    cdef void roll_back(self) noexcept:
        """Release the ids claimed since `mark`."""
        cdef size_t id
        while self.n_free < self.marked_free:
            self.release(self.free[self.n_free])
        for id in range(self.marked_end, self.end):
            self.release(id)
        self.mark()

    cdef void add(self, const Part* part, double weight) noexcept nogil:
        cdef const uint32_t* ids = part.ids
        cdef double* counts = self.count.values
        cdef double* seconds = self.second.values
        cdef size_t i
        if self.windowed:
            change(self, part, weight, ADD)
        else:
            for i in range(part.size):
                counts[ids[i]] += amount_at(part.first, i, weight)
                if seconds != NULL:
                    seconds[ids[i]] += amount_at(part.second, i, weight)
        touch(self, part)

    cdef void apply(self, const Part* part, double weight, Step step) noexcept:
        if part.size == 0:
            return
        if step == ADD:
            Counts.add(self, part, weight)
            return
        cdef size_t i, end = self.n_free + change(self, part, weight, step)
        if step != PLAN:
            touch(self, part)
        for i in range(self.n_free, end):
            prefetch(&self.slots[home(self, self.hash_of(self.free[i]))])
        for i in range(self.n_free, end):
            self.release(self.free[i])

    cdef void rescale(self, double factor) noexcept:
        cdef size_t id
        self.error *= factor
        for id in range(self.end):
            self.count.values[id] *= factor
            if self.has_second:
                self.second.values[id] *= factor
            if self.cap:
                self.missed[id] *= factor

    cdef void drop_below(self, double floor) noexcept:
        cdef size_t id
        for id in range(self.end):
            if self.held[id] and self.count.values[id] < floor:
                if not self.has_second or self.second.values[id] < floor:
                    self.release(id)

    cdef void prioritize(self) noexcept:
        """Rate each entry by the most that its count can be. The owner sets ties, and inf to spare one."""
        cdef size_t id
        for id in range(self.end):
            self.priorities[id] = Item(self.count.values[id] + self.missed[id], 0, id)
            if not self.held[id]:
                self.priorities[id].score = -INFINITY

    cdef void evict(self) noexcept:
        """Lossy counting, in batches: shrink to 7/8 of the cap, so that each eviction is amortised O(1).

        A newcomer inherits `error` as what it may have missed, which lets a late, frequent key get in.
        """
        cdef size_t i, keep = self.cap - self.cap // 8
        if self.size <= keep:
            return
        select(self.priorities, self.end, keep + 1)
        # All that equal the best loser go too, so that the outcome does not depend on the order of ids.
        cdef Item loser = self.priorities[keep], item
        for i in range(self.end):
            item = self.priorities[i]
            if item.score < loser.score or (item.score == loser.score and item.tie <= loser.tie):
                if self.held[item.id] and item.score < INFINITY:
                    self.error = max(self.error, item.score)
                    self.release(item.id)

    cdef int check(self) except -1:
        cdef size_t i, at
        held = {i for i in range(self.end) if self.held[i]}
        free = {self.free[i] for i in range(self.n_free)}
        assert len(held) == self.size and len(free) == self.n_free, "ids are miscounted"
        assert sorted([*held, *free]) == list(range(self.end)), "ids are lost"
        assert len({at for at in range(self.n_slots) if self.slots[at].entry}) == self.size, "stray slots"
        assert not self.cap or self.size <= self.cap, "the cap is exceeded"
        for i in free:
            assert is_clear(&self.count, i) and is_clear(&self.second, i), "a free id has a count"
            assert not self.windowed or not self.references[i], "a document holds a free id"
        for i in held:
            at = home(self, self.hash_of(i))
            while self.slots[at].entry != i + 1:
                assert self.slots[at].entry, "an entry cannot be found"
                at = next_slot(self, at)
            assert 0 <= lasting(&self.count, i) <= self.count.values[i] * (1 + 1e-12) < INFINITY, "bad count"
            assert not self.windowed or self.references[i], "an entry outlives its documents"
        for chains in (self.chains, self.other_chains):
            assert chains is None or (<IdLists>chains).check() == self.size, "an entry is not chained"
        return 0


cdef bint is_clear(const CountArray* column, size_t id) noexcept:
    cdef Shadow shadow = Shadow(0, 0, 0)
    if column.shadows != NULL:
        shadow = column.shadows[id]
    return not (shadow.low or shadow.lasting or shadow.lasting_low or (column.values != NULL and column.values[id]))


cdef inline void touch(Counts self, const Part* part) noexcept nogil:
    cdef unsigned char* untouched = self.untouched
    cdef const uint32_t* ids = part.ids
    cdef size_t i
    for i in range(part.size if self.watched else 0):
        untouched[ids[i]] = False


cdef int make_room(Counts self, size_t extra) except -1 with gil:
    cdef size_t needed = self.size + extra
    if needed > MAX_IDS:
        raise MemoryError("a table holds at most 2**31 - 1 entries")
    cdef bint is_small = needed < SMALL
    if is_small:
        # A table that fills fast gets room for a few more such documents.
        needed += needed // 2 + 6 * min(extra, <size_t>128)
    if needed > self.capacity:
        grow(self, min(roomier(self.capacity, needed), MAX_IDS))
    if 4 * needed >= 3 * self.n_slots:
        rehash(self, 7 * needed // 4 + 8 if is_small else min(2 * needed + 8, <size_t>NONE))
    return 0


cdef int grow_column(CountArray* column, size_t capacity, bint windowed) except -1:
    column.values = <double*>resized(column.values, capacity, sizeof(double))
    if windowed:
        column.shadow_room = <Shadow*>resized(column.shadow_room, capacity, sizeof(Shadow))
    if column.shadows != NULL:
        column.shadows = column.shadow_room
    return 0


cdef int grow(Counts self, size_t capacity) except -1:
    self.held = <unsigned char*>resized(self.held, capacity, 1)
    self.free = <uint32_t*>resized(self.free, capacity, sizeof(uint32_t))
    grow_column(&self.count, capacity, self.windowed)
    if self.has_second:
        grow_column(&self.second, capacity, self.windowed)
    if self.watched:
        self.untouched = <unsigned char*>resized(self.untouched, capacity, 1)
    if self.windowed:
        self.references = <uint64_t*>resized(self.references, capacity, sizeof(uint64_t))
    if self.cap:
        self.missed = <double*>resized(self.missed, capacity, sizeof(double))
        self.priorities = <Item*>resized(self.priorities, capacity, sizeof(Item))
    if self.chains is not None:
        self.chains.reserve_members(capacity)
    if self.other_chains is not None:
        self.other_chains.reserve_members(capacity)
    self.grow_keys(capacity)
    self.capacity = capacity
    return 0


cdef int rehash(Counts self, size_t n_slots) except -1:
    """Slots lie in the order of their hashes, so this reads and writes memory from front to back."""
    cdef Slot* old = self.slots
    cdef size_t i, at, n_used = 0
    self.slots = <Slot*>zeroed(n_slots, sizeof(Slot))
    for i in range(self.n_slots):  # first without a branch, since which slots are used cannot be predicted
        old[n_used] = old[i]
        n_used += old[i].entry != 0
    self.n_slots = n_slots
    for i in range(n_used):
        at = home(self, old[i].hash)
        while self.slots[at].entry:
            at = next_slot(self, at)
        self.slots[at] = old[i]
    PyMem_Free(old)
    return 0
