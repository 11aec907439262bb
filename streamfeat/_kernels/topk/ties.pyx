"""Masses of equal scores, of which only the first few names can make a ranking.

Entries with one signature are alike. Of a large number, an index keeps the first names as candidates and
witnesses, and sets the others aside until they are touched. While a witness that is still alike fails to be
chosen, so would all that are set aside, since they score no more and come later by name.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport Flags, Item, by_name, drop_unscored, flags_of, sort

from heapq import nsmallest

cdef uint32_t ASIDE = 1  # in an item's `tie`, while it is being thinned


@cython.final
cdef class Ties:
    def __cinit__(self, Scorer scorer not None):
        self.scorer, self.witnesses = scorer, {}

    cdef Py_ssize_t thin(self, Item* items, size_t size, size_t room) except -1:
        """Keep `room` of the scored items of each signature. Those kept come first, and are counted."""
        cdef size_t i, end, start = 0, kept = 0, scored = drop_unscored(items, size)
        cdef double near
        sort(items, scored)
        try:
            while start < scored:
                end, near = start + 1, items[start].score - 1e-12 * fabs(items[start].score)
                while end < scored and items[end].score >= near:
                    end += 1
                if end - start > room:
                    set_aside(self, items + start, end - start, room)
                start = end
        finally:
            for i in range(size):
                if items[i].tie != ASIDE:
                    items[kept], items[i] = items[i], items[kept]
                    kept += 1
            for i in range(kept, size):
                items[i].tie = 0
        return kept

    cdef bint lose(self, const Flags* flags, unsigned chosen) except -1:
        """Whether witnesses show that nothing which is set aside belongs among those flagged as chosen."""
        cdef list witnesses
        for signature, witnesses in self.witnesses.items():
            while witnesses and not is_alike(self, witnesses[len(witnesses) - 1], signature):
                witnesses.pop()
            if not witnesses or flags_of(flags, witnesses[len(witnesses) - 1][1]) & chosen:
                return False
        return True


cdef bint is_alike(Ties self, tuple witness, uint64_t signature) except -1:
    """Its id may have been let go, and have passed to another feature."""
    cdef uint32_t id = witness[1]
    if not self.scorer.corpus.ranked.held[id] or self.scorer.signature(id) != signature:
        return False
    return not self.scorer.corpus.ranked.windowed or by_name(self.scorer.corpus.feature(id)) == witness[0]


cdef int set_aside(Ties self, Item* items, size_t size, size_t room) except -1:
    cdef dict alike = {}
    cdef list places, named, witnesses
    cdef size_t i
    for i in range(size):
        signature = self.scorer.signature(items[i].id)
        if signature:
            alike.setdefault(signature, []).append(i)
    for signature, places in alike.items():
        if <size_t>len(places) <= room:
            continue
        named, witnesses, earlier = [], [], self.witnesses.get(signature)
        for i in places:
            named.append((by_name(self.scorer.corpus.feature(items[i].id)), i))
            items[i].tie = ASIDE
        for name, i in nsmallest(room, named):
            items[i].tie = 0
            # A witness must also come before those that were set aside earlier.
            if earlier is None or (earlier and name <= earlier[len(earlier) - 1][0]):
                witnesses.append((name, items[i].id))
        self.witnesses[signature] = witnesses
    return 0
