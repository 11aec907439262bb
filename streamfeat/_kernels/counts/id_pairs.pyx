"""Counts keyed by two ids: word pairs, or the cells of terms against labels.

`chains` lists the pairs of each left id and `other_chains` those of each right id, where they exist.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, IdLists, prefetch, resized

cdef enum:
    PAIRS_AT_ONCE = 64


@cython.final
@cython.no_gc_clear
cdef class Pairs(Counts):
    def __dealloc__(self):
        PyMem_Free(self.keys)

    def __sizeof__(self):
        return Counts.__sizeof__(self) + self.capacity * sizeof(Pair)

    cdef uint32_t hash_of(self, uint32_t id) noexcept:
        return hash_pair(self.keys[id])

    cdef int grow_keys(self, size_t capacity) except -1:
        self.keys = <Pair*>resized(self.keys, capacity, sizeof(Pair))
        return 0

    cdef uint32_t find(self, uint32_t left, uint32_t right) noexcept:
        cdef Pair key = pair(self, left, right)
        return self.slots[probe_pair(self, key, hash_pair(key))].entry - 1 if self.size else NONE

    cdef double count_of(self, uint32_t left, uint32_t right) noexcept:
        cdef uint32_t id = self.find(left, right)
        return 0 if id == NONE else self.count.values[id]

    cdef int intern(
        self, const uint32_t* left, const uint32_t* right, size_t step, size_t size, uint32_t* ids
    ) except -1 nogil:
        """Set `ids[i]` to that of `(left[i], right[i × step])`, claiming one for a new pair.

        The table outgrows the caches, so each chunk's slots, and then its entries, are fetched together.
        """
        cdef Pair[PAIRS_AT_ONCE] keys
        cdef uint32_t[PAIRS_AT_ONCE] hashes
        cdef size_t i, at, chunk
        while size:
            chunk = min(size, <size_t>PAIRS_AT_ONCE)
            self.reserve(chunk)
            for i in range(chunk):
                keys[i] = pair(self, left[i], right[i * step])
                hashes[i] = hash_pair(keys[i])
                prefetch(&self.slots[home(self, hashes[i])])
            for i in range(chunk):
                at = home(self, hashes[i])
                while self.slots[at].entry and self.slots[at].hash != hashes[i]:
                    at = next_slot(self, at)
                if self.slots[at].entry:
                    prefetch(&self.keys[self.slots[at].entry - 1])
                    prefetch(&self.count.values[self.slots[at].entry - 1])
                ids[i] = at
            for i in range(chunk):
                at = probe_from(self, keys[i], hashes[i], ids[i])
                ids[i] = self.slots[at].entry - 1
                if ids[i] == NONE:
                    insert_pair(self, keys[i], hashes[i], at, &ids[i])
            left, right, ids, size = left + chunk, right + chunk * step, ids + chunk, size - chunk
        return 0

    cdef int chain_both_sides(self) except -1:
        cdef IdLists by_left, by_right
        cdef size_t id
        if self.other_chains is not None:
            return 0
        by_left, by_right = IdLists(), IdLists()
        by_left.reserve_members(self.capacity)
        by_right.reserve_members(self.capacity)
        for id in range(self.end):
            if self.held[id]:
                by_left.reserve_owners(self.keys[id].left + 1)
                by_right.reserve_owners(self.keys[id].right + 1)
                by_left.link(self.keys[id].left, id)
                by_right.link(self.keys[id].right, id)
        self.chains, self.other_chains = by_left, by_right
        return 0


cdef inline Pair pair(Pairs self, uint32_t left, uint32_t right) noexcept nogil:
    return Pair(min(left, right), max(left, right)) if self.unordered else Pair(left, right)


cdef inline uint32_t hash_pair(Pair key) noexcept nogil:
    return mix(<uint64_t>key.left << 32 | key.right)


cdef inline size_t probe_pair(Pairs self, Pair key, uint32_t hash) noexcept nogil:
    return probe_from(self, key, hash, home(self, hash))


cdef inline size_t probe_from(Pairs self, Pair key, uint32_t hash, size_t at) noexcept nogil:
    cdef const Pair* found
    while self.slots[at].entry:
        if self.slots[at].hash == hash:
            found = &self.keys[self.slots[at].entry - 1]
            if found.left == key.left and found.right == key.right:
                break
        at = next_slot(self, at)
    return at


cdef inline int insert_pair(Pairs self, Pair key, uint32_t hash, size_t at, uint32_t* id) except -1 nogil:
    if self.chains is not None:
        self.chains.reserve_owners(key.left + 1)
    if self.other_chains is not None:
        self.other_chains.reserve_owners(key.right + 1)
    id[0] = claim(self, at, hash)
    self.keys[id[0]] = key
    if self.chains is not None:
        self.chains.link(key.left, id[0])
    if self.other_chains is not None:
        self.other_chains.link(key.right, id[0])
    return 0
