from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport IdLists, Item, prefetch


cdef struct Slot:
    uint32_t hash  # the key's, so that a probe seldom reads a key that is not the one
    uint32_t entry  # the id plus one; 0 is an empty slot


cdef struct Shadow:  # what a window keeps beside each count
    double low  # the count's rounding error, so that removal undoes addition
    double lasting, lasting_low  # the count without the documents that are planned to expire, and its error


cdef struct CountArray:
    double* values  # by id, in the table's unit; 0 for a free id
    Shadow* shadows  # by id; NULL without a window, and with one until `cast_shadows`
    Shadow* shadow_room  # their allocation, so that casting them cannot fail


cdef struct Part:  # one document's entries in one table, and what a unit of weight adds to each
    size_t size  # of each array
    uint32_t* ids  # they may repeat
    double* first  # for `count`; NULL for all ones
    double* second  # likewise for `second`


cdef enum Step:
    ADD
    PLAN  # take out of the lasting counts
    REMOVE  # take a planned document out of the counts
    DROP  # PLAN and REMOVE at once


cdef class Counts:
    cdef bint has_second, windowed, watched  # which of the arrays below exist; fixed before the first id
    cdef size_t cap  # the most entries between documents; 0 for no limit

    cdef Slot* slots  # open addressing with linear probing, under three quarters full
    cdef size_t n_slots

    cdef size_t size, end, capacity  # ids in use, ever used, and allocated
    cdef unsigned char* held  # by id: whether it is in use
    cdef uint32_t* free  # a stack of the ids below `end` that are not
    cdef size_t n_free
    cdef size_t marked_free, marked_end  # `n_free` and `end` at the last `mark`

    cdef CountArray count, second  # their meaning is the table's; caps and rankings go by `count`
    cdef unsigned char* untouched  # if watched: a reader sets it, and a document that comes or goes clears it
    cdef uint64_t* references  # under a window: how often the documents that are held name each id
    cdef double* missed  # under a cap: the most that was evicted of each entry before it came back
    cdef double error  # the most that was evicted of any entry
    cdef Item* priorities  # under a cap: room for an eviction to work in
    cdef IdLists chains, other_chains  # lists that a released id must leave, or None

    cdef uint32_t hash_of(self, uint32_t id) noexcept
    cdef int grow_keys(self, size_t capacity) except -1
    cdef void forget_key(self, uint32_t id) noexcept

    cdef int reserve(self, size_t extra) except -1 nogil
    cdef void release(self, uint32_t id) noexcept
    cdef void release_chains(self, Counts owners, size_t since) noexcept
    cdef void mark(self) noexcept
    cdef void roll_back(self) noexcept
    cdef void add(self, const Part* part, double weight) noexcept nogil
    cdef void apply(self, const Part* part, double weight, Step step) noexcept
    cdef void rescale(self, double factor) noexcept
    cdef void drop_below(self, double floor) noexcept
    cdef void prioritize(self) noexcept
    cdef void evict(self) noexcept
    cdef int check(self) except -1


cdef inline double amount_at(const double* amounts, size_t i, double weight) noexcept nogil:
    """What a document adds at one place of a part's `first` or `second`."""
    return weight if amounts == NULL else weight * amounts[i]


cdef inline size_t home(Counts counts, uint32_t hash) noexcept nogil:
    return (<uint64_t>hash * counts.n_slots) >> 32


cdef inline size_t next_slot(Counts counts, size_t at) noexcept nogil:
    return at + 1 if at + 1 < counts.n_slots else 0


cdef inline void fetch(Counts counts, uint32_t id) noexcept nogil:
    """Start to load what a document will change of an entry."""
    prefetch(&counts.count.values[id])
    if counts.has_second:
        prefetch(&counts.second.values[id])
    if counts.windowed:
        prefetch(&counts.references[id])
    if counts.count.shadows != NULL:
        prefetch(&counts.count.shadows[id])
        if counts.has_second:
            prefetch(&counts.second.shadows[id])


cdef inline void clear(CountArray* column, uint32_t id) noexcept nogil:
    if column.values != NULL:
        column.values[id] = 0
    if column.shadows != NULL:
        column.shadows[id] = Shadow(0, 0, 0)


cdef inline uint32_t next_id(Counts counts, size_t later) noexcept nogil:
    """The id that `claim` will give after so many others."""
    return counts.free[counts.n_free - 1 - later] if later < counts.n_free else counts.end + later - counts.n_free


cdef inline uint32_t claim(Counts counts, size_t at, uint32_t hash) noexcept nogil:
    """A new id with zero counts, entered in the empty slot `at`. Room must be reserved."""
    cdef uint32_t id = next_id(counts, 0)
    if counts.n_free:  # an id that was released is clear already
        counts.n_free -= 1
    else:
        counts.end += 1
        clear(&counts.count, id)
        clear(&counts.second, id)
        if counts.windowed:
            counts.references[id] = 0
    counts.size += 1
    counts.held[id] = True
    counts.slots[at] = Slot(hash, id + 1)
    if counts.cap:
        counts.missed[id] = counts.error
    return id


cdef inline double lasting(const CountArray* column, uint32_t id) noexcept:
    """The least that this count can be until the epoch ends."""
    return column.values[id] if column.shadows == NULL else column.shadows[id].lasting
