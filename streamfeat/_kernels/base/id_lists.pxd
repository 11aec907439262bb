cimport cython
from libc.stdint cimport uint32_t


cdef struct Link:
    uint32_t next  # a member, or NONE after the last
    uint32_t previous  # a member; before the first, its owner with a flag; NONE if not linked


@cython.final
cdef class IdLists:
    cdef uint32_t* heads  # by owner: its first member, or NONE
    cdef Link* links  # by member
    cdef size_t n_owners, n_members  # allocated

    cdef int reserve_owners(self, size_t count) except -1 nogil
    cdef int reserve_members(self, size_t count) except -1
    cdef void link(self, uint32_t owner, uint32_t member) noexcept nogil
    cdef void unlink(self, uint32_t member) noexcept
    cdef size_t check(self) except? 0


cdef inline uint32_t first_member(IdLists chains, uint32_t owner) noexcept:
    return chains.heads[owner] if owner < chains.n_owners else NONE
