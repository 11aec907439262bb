"""A few flags for each of some ids, in memory proportional to their number and not to the table's."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t
from libc.string cimport memset


cdef struct Flagged:
    uint32_t key  # the id plus one; 0 is an empty slot
    uint32_t bits  # 0 in an empty slot


cdef struct Flags:
    Flagged* slots  # open addressing, at most a quarter full, since most lookups are of absent ids
    size_t n_slots  # a power of two, or 0
    size_t size  # slots in use; an id keeps its slot until all are cleared


cdef inline Flagged* slot_of(const Flags* flags, uint32_t id) noexcept nogil:
    """The id's slot, or the empty one that it would take. There must be slots."""
    cdef size_t at = (id * 0x9E3779B97F4A7C15ULL >> 32) & (flags.n_slots - 1)
    while flags.slots[at].key and flags.slots[at].key != id + 1:
        at = (at + 1) & (flags.n_slots - 1)
    return &flags.slots[at]


cdef inline uint32_t flags_of(const Flags* flags, uint32_t id) noexcept nogil:
    return slot_of(flags, id).bits if flags.size else 0


cdef inline void set_flags(Flags* flags, uint32_t id, uint32_t bits) noexcept:
    """For a new id, room must be reserved."""
    cdef Flagged* slot = slot_of(flags, id)
    flags.size += not slot.key
    slot[0] = Flagged(id + 1, bits)


cdef inline int reserve_flags(Flags* flags, size_t extra) except -1:
    cdef Flags old = flags[0]
    cdef size_t at, n_slots = 16
    if 4 * (old.size + extra) > old.n_slots:
        while n_slots < 4 * (old.size + extra):
            n_slots *= 2
        flags[0] = Flags(<Flagged*>zeroed(n_slots, sizeof(Flagged)), n_slots, old.size)
        for at in range(old.n_slots):
            if old.slots[at].key:
                slot_of(flags, old.slots[at].key - 1)[0] = old.slots[at]
        PyMem_Free(old.slots)
    return 0


cdef inline int clear_flags(Flags* flags, size_t room) except -1:
    """Forget all ids, and reserve room for this many."""
    if flags.n_slots > 16 * room + 16:
        PyMem_Free(flags.slots)
        flags[0] = Flags(NULL, 0, 0)
    elif flags.size:
        memset(flags.slots, 0, flags.n_slots * sizeof(Flagged))
        flags.size = 0
    return reserve_flags(flags, room)
