"""Doubly linked lists of ids: a term's cells, a word's pairs, a bucket's terms. All operations are O(1)."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t
from libc.string cimport memset

cdef uint32_t OWNER = 0x80000000U  # flags the `previous` of a first member, which names the owner


@cython.final
cdef class IdLists:
    def __dealloc__(self):
        PyMem_Free(self.heads)
        PyMem_Free(self.links)

    def __sizeof__(self):
        return sizeof(IdLists) + self.n_owners * sizeof(uint32_t) + self.n_members * sizeof(Link)

    cdef int reserve_owners(self, size_t count) except -1 nogil:
        return grow_owners(self, roomier(self.n_owners, count)) if count > self.n_owners else 0

    cdef int reserve_members(self, size_t count) except -1:
        if count > self.n_members:
            self.links = <Link*>resized(self.links, count, sizeof(Link))
            memset(self.links + self.n_members, 0xFF, (count - self.n_members) * sizeof(Link))
            self.n_members = count
        return 0

    cdef void link(self, uint32_t owner, uint32_t member) noexcept nogil:
        cdef uint32_t head = self.heads[owner]
        self.links[member] = Link(head, OWNER | owner)
        if head != NONE:
            self.links[head].previous = member
        self.heads[owner] = member

    cdef void unlink(self, uint32_t member) noexcept:
        cdef Link link = self.links[member]
        if link.previous == NONE:
            return
        if link.previous & OWNER:
            self.heads[link.previous ^ OWNER] = link.next
        else:
            self.links[link.previous].next = link.next
        if link.next != NONE:
            self.links[link.next].previous = link.previous
        self.links[member] = Link(NONE, NONE)

    cdef size_t check(self) except? 0:
        """Verify the links, and count the members."""
        cdef uint32_t owner, member, previous
        cdef size_t members = 0
        for owner in range(self.n_owners):
            previous, member = OWNER | owner, self.heads[owner]
            while member != NONE:
                assert self.links[member].previous == previous, "a chain is broken"
                previous, member = member, self.links[member].next
                members += 1
        return members


cdef int grow_owners(IdLists self, size_t count) except -1 with gil:
    self.heads = <uint32_t*>resized(self.heads, count, sizeof(uint32_t))
    memset(self.heads + self.n_owners, 0xFF, (count - self.n_owners) * sizeof(uint32_t))
    self.n_owners = count
    return 0
